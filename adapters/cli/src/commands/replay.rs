//! `replay`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use kb_sol_diesel::Store;
use kb_sol_engine::StageStore;
use kb_sol_engine::internal::{EXTRACTOR_NAME, Replay, ReplayReport, Stage};
use serde::Serialize;

use super::stages::command_of;
use super::tally;
use crate::args::{self, Global};
use crate::{Exit, output};

#[derive(Serialize)]
struct Summary {
    dry_run: bool,
    #[serde(flatten)]
    report: ReplayReport,
}

pub(super) fn run(global: &Global, args: args::Replay) -> Result<Exit> {
    let args::Replay { stage, dry_run, scope, module, version, surface, discriminator, state } = args;
    let store = Store::open_existing(&global.database)?;
    if !dry_run {
        store.migrate()?;
    }
    let (stage, filter, discriminator) = (stage.into(), scope.filter(), discriminator.map(Vec::from));
    check_names(&store, stage, [&module, &surface])?;
    let replay = Replay { stage, filter, module, version, surface, discriminator, status: state, dry_run };
    let report = replay.request(&store)?;

    let text = tally(&[
        (report.requested, &format!("requested in {}", output::counted(report.transactions, "transaction"))),
        (report.already_requested, "requested before"),
        (report.unavailable, "skipped for an archived or purged document"),
    ]);
    let heading = if dry_run { "Dry run, so nothing changed" } else { "Replay" };
    output::result(global.json, &Summary { dry_run, report }, format_args!("{heading}: {text}."))?;
    if !dry_run && report.requested > 0 {
        output::message("note", format_args!("`kb-sol {}` does the work", command_of(stage)));
    }
    Ok(Exit::Done)
}

/// A misspelt name must not pass for one with nothing to do.
fn check_names(store: &Store<'_>, stage: Stage, [module, surface]: [&Option<String>; 2]) -> Result<()> {
    let processors = store.processors()?;
    let of_stage = processors.iter().filter(|processor| processor.stage == stage);
    let extractor = (stage == Stage::CoreExtraction).then_some(EXTRACTOR_NAME);
    let modules: BTreeSet<_> = of_stage.map(|processor| &*processor.name).chain(extractor).collect();
    let surfaces = processors.iter().map(|processor| &*processor.surface).collect();
    for (kind, wanted, known) in [("module", module, modules), ("surface", surface, surfaces)] {
        if let Some(name) = wanted.as_deref().filter(|name| !known.contains(name)) {
            let known = if known.is_empty() { "none yet".into() } else { Vec::from_iter(known).join(", ") };
            bail!("there is no {kind} named {name}; the database has {known}");
        }
    }
    Ok(())
}
