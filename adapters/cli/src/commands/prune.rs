//! `prune`.

use std::path::Path;

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use kb_sol_diesel::Store;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, Expiring, Pipeline, PruneAction, Pruned, Stage, Tables, expire, read,
};
use kb_sol_rpc::{ReadOptions, Reader};
use kb_sol_runtime::Pruner;
use serde::Serialize;

use super::{export, stages, tally};
use crate::args::{Global, Prune};
use crate::output::{Problems, plural};
use crate::{Exit, export_file, interrupt, output};

#[derive(Default, Serialize)]
struct Summary {
    dry_run: bool,
    archived: u64,
    purged: u64,
    deleted: u64,
    /// Selected transactions that stay because they could not be put in the archive, or another program has work to do on them.
    skipped: u64,
    observations: u64,
    quarantine: u64,
    /// The change log's former rows.
    changes: u64,
}

pub(super) fn run(global: &Global, args: &Prune) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    if !args.dry_run {
        store.migrate()?;
    }
    let now = Timestamp::now().as_second();
    let ago = |age: SignedDuration| now.saturating_sub(age.as_secs());
    let mut filter = CoreExtractionSelectionFilter::default();
    (filter.slots, filter.older_than) = (args.slots.clone(), args.older_than.map(ago));

    let mut summary = Summary { dry_run: args.dry_run, ..Summary::default() };
    interrupt::install()?;
    let may_do_work =
        !args.dry_run && (args.delete || read::tables(&store)? != Tables::ALL || read::has_unfilled(&store)?);
    let pipeline =
        if may_do_work { stages::pipeline(&store, Some(Stage::Materialization))? } else { Pipeline::new() };
    let (problems, progress) = (Problems::new("the summary counts them"), output::progress("pruning"));
    let mut unfinished = 0;
    let mut watch = |pruned: Pruned| {
        for signature in &pruned.unfinished {
            let cause = "its pending work has failed, or is for a venue, a dataset or an extractor that this program lacks";
            problems.report("skipped", format_args!("{signature}: {cause}"));
            unfinished += 1;
        }
        progress.inc(pruned.count);
        !interrupt::is_requested()
    };
    let mut pruner = Pruner::new(&pipeline, &store, &mut watch);
    if let Some(path) = &args.archive {
        (summary.archived, summary.skipped) = archive(&store, &mut pruner, &filter, path, args)?;
        summary.deleted = if args.delete { summary.archived } else { 0 };
    } else if args.purge {
        summary.purged =
            if args.dry_run { pruner.count(filter, PruneAction::Purge) } else { pruner.purge(filter) }?;
    } else if args.delete {
        summary.deleted =
            if args.dry_run { pruner.count(filter, PruneAction::Delete) } else { pruner.delete(filter) }?;
    }
    if may_do_work {
        stages::refresh(&store, &pipeline)?;
    }
    drop(progress);
    let expired =
        |table, age: Option<_>| age.map_or(Ok(0), |age| expire(&store, table, ago(age), args.dry_run));
    summary.skipped += unfinished;
    summary.observations = expired(Expiring::Observations, args.delete_observations)?;
    summary.quarantine = expired(Expiring::Quarantine, args.delete_quarantine)?;
    summary.changes = expired(Expiring::Changes, args.delete_changes)?;

    let text = tally(&[
        (summary.archived, "archived"),
        (summary.purged, "purged"),
        (summary.deleted, "deleted"),
        (summary.skipped, "skipped"),
        (summary.observations, &format!("{} deleted", plural(summary.observations, "observation"))),
        (summary.quarantine, &format!("{} deleted", plural(summary.quarantine, "quarantined input"))),
        (summary.changes, &format!("{} deleted", plural(summary.changes, "former row"))),
    ]);
    let heading = if args.dry_run { "Dry run, so nothing changed" } else { "Pruning" };
    output::result(global.json, &summary, format_args!("{heading}: {text}."))?;
    interrupt::say_how_to_go_on("run it again, with a new name for an archive");
    Ok(Exit::after(summary.skipped))
}

/// Gives how many transactions were archived, and how many could not be.
fn archive(
    store: &Store<'_>,
    pruner: &mut Pruner<'_>,
    filter: &CoreExtractionSelectionFilter,
    path: &Path,
    args: &Prune,
) -> Result<(u64, u64)> {
    let location = std::path::absolute(path)?.display().to_string();
    let archiving = PruneAction::Archive(&location);
    let count = pruner.count(filter.clone(), archiving)?;
    if args.dry_run || count == 0 {
        return Ok((count, 0));
    }
    ensure!(
        !path.exists(),
        "{location} exists, and may hold the only copy of what was archived; keep it, and give a new name"
    );
    let written = export_file::create(path, |out| {
        export::write_lines(store, filter, |raw| archiving.applies_to(raw), |line| writeln!(out, "{line}"))
    })?;
    let action = if args.delete { PruneAction::DeleteArchived } else { archiving };
    Ok((pruner.prune_archived(Reader::open(path, ReadOptions::default())?, action)?, written.skipped))
}
