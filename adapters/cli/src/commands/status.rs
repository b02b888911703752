//! `status`.

use std::collections::BTreeMap;

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{SchemaHealth, StoreStatus};
use kb_sol_views::StatusReport;

use crate::args::Global;
use crate::render::{BAD, DIM, GOOD};
use crate::{Exit, output};

const GAPS_SHOWN: usize = 20;

pub(super) fn run(global: &Global) -> Result<Exit> {
    let report = StatusReport::read(&Store::open_unchecked(&global.database)?)?;
    output::result(global.json, &report, text(&report))?;
    Ok(Exit::after((!report.is_healthy).into()))
}

fn text(StatusReport { counts, schema, .. }: &StatusReport) -> String {
    let place = schema.schema.as_ref().map(|name| format!(", schema {name}")).unwrap_or_default();
    let mut rows = vec![
        ("database", output::escaped(format_args!("{} {}{place}", schema.backend, schema.server_version))),
        ("schema", health(schema)),
    ];
    if let Some(counts) = counts {
        rows.push((
            "transactions",
            format!("{}{}", counts.transactions, in_brackets(&counts.processing_states)),
        ));
        let slots = counts.first_slot.zip(counts.last_slot);
        rows.extend(slots.map(|(first, last)| ("slots", format!("{first}..{last}"))));
        rows.extend((counts.provisional > 0).then(|| ("provisional", counts.provisional.to_string())));
        let unfilled = format!(
            " ({} transactions lack some; `kb-sol extract` fills in those that have their document)",
            counts.unfilled
        );
        rows.push((
            "tables",
            format!("{}{}", counts.tables, if counts.unfilled > 0 { &unfilled } else { "" }),
        ));
        let lists = [
            ("documents", &counts.retention_states),
            ("failures", &counts.failures),
            ("observations", &counts.observations),
            ("quarantine", &counts.quarantine),
        ];
        rows.extend(
            lists
                .map(|(label, counts)| (label, if counts.is_empty() { "none".into() } else { list(counts) })),
        );
        rows.extend((!counts.queued.is_empty()).then(|| ("queued", list(&counts.queued))));
        let failures = counts.stage_failures.iter();
        rows.extend(
            failures
                .map(|(stage, codes)| ("failures", format!("{}: {}", output::escaped(stage), list(codes)))),
        );
        rows.extend(acquisition(counts));
    }
    rows.iter()
        .map(|(label, value)| format!("{DIM}{label:<13}{DIM:#} {value}"))
        .collect::<Vec<_>>()
        .join("\n")
}

fn acquisition(counts: &StoreStatus) -> Vec<(&'static str, String)> {
    let cluster = counts.genesis_hash.iter().map(|hash| match hash.as_str() {
        kb_sol_engine::demo::CLUSTER => ("cluster", "none: `kb-sol demo` made these transactions up".into()),
        _ => ("genesis hash", output::escaped(hash)),
    });
    let scopes = counts.coverage.iter().map(|(scope, slots)| {
        ("acquired", format!("{}: {} (in slots)", output::escaped(scope), list(slots)))
    });
    let gaps = counts.gaps.iter().take(GAPS_SHOWN).map(|gap| {
        (
            "gap",
            output::escaped(format_args!(
                "{}: {}..{} ({})",
                gap.scope, gap.first_slot, gap.last_slot, gap.reason
            )),
        )
    });
    let more = counts
        .gaps
        .len()
        .checked_sub(GAPS_SHOWN + 1)
        .map(|more| ("gap", format!("{} more, which --json lists", more + 1)));
    cluster.chain(scopes).chain(gaps).chain(more).collect()
}

fn health(schema: &SchemaHealth) -> String {
    let faults = [
        (&schema.unknown_migrations, "written by a newer release, so upgrade kb-sol"),
        (&schema.pending_migrations, "needs `kb-sol migrate`"),
        (&schema.missing_objects, "has lost objects"),
    ];
    match faults.iter().find(|(names, _)| !names.is_empty()) {
        Some((names, fault)) => format!("{BAD}{fault}{BAD:#}: {}", output::escaped(names.join(", "))),
        None => format!("{GOOD}up to date{GOOD:#}"),
    }
}

fn in_brackets(counts: &BTreeMap<String, u64>) -> String {
    if counts.is_empty() { String::new() } else { format!(" ({})", list(counts)) }
}

fn list(counts: &BTreeMap<String, u64>) -> String {
    output::escaped(
        counts.iter().map(|(name, count)| format!("{count} {name}")).collect::<Vec<_>>().join(", "),
    )
}
