//! `prune`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{
    BATCH_ROWS, DecodeCatalog, Expiring, Pager, Resolution, RetentionStore, Retirement, Stage,
};
use kb_sol_engine::{CoreExtractionSelectionFilter, StageStore};
use kb_sol_rpc::{ReadOptions, Reader};
use serde::Serialize;

use super::stages::Stages;
use super::{export, tally};
use crate::args::{Global, Prune};
use crate::idls::IdlSet;
use crate::output::plural;
use crate::{Exit, export_file, output};

#[derive(Default, Serialize)]
struct Summary {
    dry_run: bool,
    archived: u64,
    purged: u64,
    deleted: u64,
    /// Selected transactions that stay because they could not be put in the archive.
    skipped: u64,
    observations: u64,
    quarantine: u64,
}

pub(super) fn run(global: &Global, args: &Prune) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    if !args.dry_run {
        store.migrate()?;
    }
    if args.delete && !args.dry_run && are_candles_behind(&store)? {
        // Candles outlive their trades, so they must be complete first.
        Stages::open(&store, Stage::Materialization, IdlSet::default(), &output::Problems::of_stages())?
            .run(&CoreExtractionSelectionFilter::default(), |_| output::progress("completing candles"))?;
    }
    let now = Timestamp::now().as_second();
    let ago = |age: SignedDuration| now.saturating_sub(age.as_secs());
    let mut filter = CoreExtractionSelectionFilter::default();
    // A candle can be computed again only from all the trades of its minute.
    let cut = |age| if args.delete { Resolution::Minute.span_at(ago(age)).start } else { ago(age) };
    (filter.slots, filter.older_than) = (args.slots.clone(), args.older_than.map(cut));

    let mut summary = Summary { dry_run: args.dry_run, ..Summary::default() };
    if let Some(path) = &args.archive {
        (summary.archived, summary.skipped) = archive(&store, &filter, path, args)?;
        summary.deleted = if args.delete { summary.archived } else { 0 };
    } else if args.purge {
        summary.purged = retire(&store, filter, Retirement::Purge, args.dry_run)?;
    } else if args.delete {
        summary.deleted = retire(&store, filter, Retirement::Delete, args.dry_run)?;
    }
    while summary.deleted > 0 && !args.dry_run && store.refresh_aggregates(Stage::Decode)? {}
    let expire = |table, age: Option<_>| age.map_or(Ok(0), |age| store.expire(table, ago(age), args.dry_run));
    summary.observations = expire(Expiring::Observations, args.delete_observations)?;
    summary.quarantine = expire(Expiring::Quarantine, args.delete_quarantine)?;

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
    Ok(Exit::after(summary.skipped))
}

/// A store that has never been materialized has no candles to keep.
fn are_candles_behind(store: &Store<'_>) -> Result<bool> {
    let has_candles = store.processors()?.iter().any(|processor| processor.stage == Stage::Materialization);
    Ok(has_candles && (store.is_behind(Stage::Decode)? || store.is_behind(Stage::Materialization)?))
}

fn retire(
    store: &Store<'_>,
    filter: CoreExtractionSelectionFilter,
    how: Retirement<'_>,
    dry_run: bool,
) -> Result<u64> {
    let (mut pager, progress) = (Pager::new(filter), output::progress("pruning"));
    while let Some(batch) = pager.next(store)? {
        let batch: Vec<_> = batch
            .iter()
            .filter(|raw| how.applies_to(raw))
            .map(|raw| (raw.signature, raw.canonical_hash))
            .collect();
        progress.inc(if dry_run { batch.len() as u64 } else { store.retire(&batch, how)? });
    }
    Ok(progress.position())
}

/// Gives how many transactions were archived, and how many could not be.
fn archive(
    store: &Store<'_>,
    filter: &CoreExtractionSelectionFilter,
    path: &Path,
    args: &Prune,
) -> Result<(u64, u64)> {
    let location = std::path::absolute(path)?.display().to_string();
    let archiving = Retirement::Archive(&location);
    let count = retire(store, filter.clone(), archiving, true)?;
    if args.dry_run || count == 0 {
        return Ok((count, 0));
    }
    ensure!(
        !path.exists(),
        "{location} exists, and may hold the only copy of what was archived; keep it, and give a new name"
    );
    let written = export_file::create(path, |out| {
        export::write_lines(
            store,
            Pager::new(filter.clone()),
            |raw| archiving.applies_to(raw),
            |line| writeln!(out, "{line}"),
        )
    })?;

    // A document goes only once it has been read back from the file, with the hash that its row has.
    let (mut lines, progress) = (Reader::open(path, ReadOptions::default())?, output::progress("pruning"));
    loop {
        let read_back = lines
            .by_ref()
            .take(BATCH_ROWS)
            .map(|input| input.map(|seen| (*seen.transaction.signature(), seen.transaction.hash())));
        let batch = read_back.collect::<Result<Vec<_>, _>>().context("the archive cannot be read back")?;
        if batch.is_empty() {
            return Ok((progress.position(), written.skipped));
        }
        progress.inc(store.retire(&batch, if args.delete { Retirement::DeleteArchived } else { archiving })?);
    }
}
