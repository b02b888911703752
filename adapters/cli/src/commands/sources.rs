//! `sources`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{AcquisitionStore, Provider};

use crate::args::Global;
use crate::{Exit, output};

const HEADINGS: [&str; 9] =
    ["provider", "sightings", "first", "conflicts", "rejected", "failed", "p50 ms", "p90 ms", "p99 ms"];

pub(super) fn run(global: &Global) -> Result<Exit> {
    let providers = Store::open_existing(&global.database)?.provider_counts()?.compare();
    let rows: Vec<_> =
        std::iter::once(HEADINGS.map(String::from).to_vec()).chain(providers.iter().map(cells)).collect();
    let width = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        row[1..].iter().fold(format!("{:<width$}", row[0]), |line, cell| format!("{line} {cell:>10}"))
    };
    output::result(global.json, &providers, rows.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    Ok(Exit::Done)
}

fn cells(row: &Provider) -> Vec<String> {
    let counts = [row.sightings, row.first, row.conflicts, row.rejected, row.failed].map(Some);
    let numbers = counts.into_iter().chain([row.latency_ms_p50, row.latency_ms_p90, row.latency_ms_p99]);
    std::iter::once(output::escaped(&row.provider))
        .chain(numbers.map(|number| number.map_or("-".into(), |n| n.to_string())))
        .collect()
}
