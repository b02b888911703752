//! `prune`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use kb_sol_diesel::Store;
use kb_sol_engine::{
    BATCH_ROWS, CoreExtractionSelectionFilter, Digest, Expiring, Pager, Pipeline, PruneAction, Signature,
    Stage, expire,
};
use kb_sol_rpc::{ReadOptions, Reader};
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
    /// Selected transactions that stay because they could not be put in the archive, or their trades are not yet known.
    skipped: u64,
    observations: u64,
    quarantine: u64,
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
    let pipeline = if args.delete && !args.dry_run {
        stages::pipeline(&store, Some(Stage::Materialization))?
    } else {
        Pipeline::new()
    };
    let mut pruner =
        Pruner { store: &store, pipeline, skipped: 0, problems: Problems::new("--json counts them") };
    if let Some(path) = &args.archive {
        summary.archived = pruner.archive(&filter, path, args)?;
        summary.deleted = if args.delete { summary.archived } else { 0 };
    } else if args.purge {
        summary.purged = pruner.prune_all(filter, PruneAction::Purge, args.dry_run)?;
    } else if args.delete {
        summary.deleted = pruner.prune_all(filter, PruneAction::Delete, args.dry_run)?;
    }
    if summary.deleted > 0 && !args.dry_run {
        stages::refresh(&store, &pruner.pipeline)?;
    }
    let expired =
        |table, age: Option<_>| age.map_or(Ok(0), |age| expire(&store, table, ago(age), args.dry_run));
    summary.skipped = pruner.skipped;
    summary.observations = expired(Expiring::Observations, args.delete_observations)?;
    summary.quarantine = expired(Expiring::Quarantine, args.delete_quarantine)?;

    let text = tally(&[
        (summary.archived, "archived"),
        (summary.purged, "purged"),
        (summary.deleted, "deleted"),
        (summary.skipped, "skipped"),
        (summary.observations, &format!("{} deleted", plural(summary.observations, "observation"))),
        (summary.quarantine, &format!("{} deleted", plural(summary.quarantine, "quarantined input"))),
    ]);
    let heading = if args.dry_run { "Dry run, so nothing changed" } else { "Pruning" };
    output::result(global.json, &summary, format_args!("{heading}: {text}."))?;
    interrupt::say_how_to_go_on("run it again, with a new name for an archive");
    Ok(Exit::after(summary.skipped))
}

struct Pruner<'a> {
    store: &'a Store<'static>,
    pipeline: Pipeline,
    skipped: u64,
    problems: Problems,
}

impl Pruner<'_> {
    fn prune(&mut self, batch: &[(Signature, Digest)], action: PruneAction<'_>) -> Result<u64> {
        let pruned = self.pipeline.prune(self.store, batch, action)?;
        for signature in pruned.unfinished {
            let cause = "a venue or an extractor that this program lacks has yet to find its trades";
            self.problems.report("skipped", format_args!("{signature}: {cause}"));
            self.skipped += 1;
        }
        Ok(pruned.count)
    }

    fn prune_all(
        &mut self,
        filter: CoreExtractionSelectionFilter,
        action: PruneAction<'_>,
        dry_run: bool,
    ) -> Result<u64> {
        let (mut pager, progress) = (Pager::new(filter), output::progress("pruning"));
        while !interrupt::is_requested()
            && let Some(batch) = pager.next_batch(self.store)?
        {
            let batch = batch.iter().filter(|raw| action.applies_to(raw));
            let batch: Vec<_> = batch.map(|raw| (raw.signature, raw.canonical_hash)).collect();
            progress.inc(if dry_run { batch.len() as u64 } else { self.prune(&batch, action)? });
        }
        Ok(progress.position())
    }

    /// Gives how many transactions were archived.
    fn archive(&mut self, filter: &CoreExtractionSelectionFilter, path: &Path, args: &Prune) -> Result<u64> {
        let location = std::path::absolute(path)?.display().to_string();
        let archiving = PruneAction::Archive(&location);
        let count = self.prune_all(filter.clone(), archiving, true)?;
        if args.dry_run || count == 0 {
            return Ok(count);
        }
        ensure!(
            !path.exists(),
            "{location} exists, and may hold the only copy of what was archived; keep it, and give a new name"
        );
        let written = export_file::create(path, |out| {
            export::write_lines(
                self.store,
                filter,
                |raw| archiving.applies_to(raw),
                |line| writeln!(out, "{line}"),
            )
        })?;
        self.skipped += written.skipped;

        // A document goes only once it has been read back from the file, with the hash that its row has.
        let (mut lines, progress) =
            (Reader::open(path, ReadOptions::default())?, output::progress("pruning"));
        loop {
            let read_back = lines.by_ref().take(BATCH_ROWS);
            let read_back = read_back
                .map(|input| input.map(|seen| (*seen.transaction.signature(), seen.transaction.hash())));
            let batch =
                read_back.collect::<Result<Vec<_>, _>>().context("the archive cannot be read back")?;
            if batch.is_empty() || interrupt::is_requested() {
                return Ok(progress.position());
            }
            progress
                .inc(self.prune(&batch, if args.delete { PruneAction::DeleteArchived } else { archiving })?);
        }
    }
}
