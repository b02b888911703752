//! `replay`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{Replay, ReplayReport};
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
    let stage = stage.into();
    let mut replay = Replay::of(stage, scope.filter());
    (replay.module, replay.version, replay.surface) = (module, version, surface);
    (replay.discriminator, replay.status, replay.dry_run) = (discriminator.map(Vec::from), state, dry_run);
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
