//! `sources`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::read::{self, Provider};

use crate::args::Global;
use crate::render::table;
use crate::{Exit, output};

const HEADINGS: [&str; 9] =
    ["provider", "sightings", "first", "conflicts", "rejected", "failed", "p50 ms", "p90 ms", "p99 ms"];

pub(super) fn run(global: &Global) -> Result<Exit> {
    let providers = read::providers(&Store::open_existing(&global.database)?)?;
    output::result(global.json, &providers, table(&HEADINGS, providers.iter().map(cells)))?;
    Ok(Exit::Done)
}

fn cells(row: &Provider) -> Vec<String> {
    let counts = [row.sightings, row.first, row.conflicts, row.rejected, row.failed].map(Some);
    let numbers = counts.into_iter().chain([row.latency_ms_p50, row.latency_ms_p90, row.latency_ms_p99]);
    std::iter::once(row.provider.clone())
        .chain(numbers.map(|number| number.map_or("-".into(), |n| n.to_string())))
        .collect()
}
