//! `extract`: one thread lists batches, jobs take them in turn, and each builds its next while it writes one.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{BuiltBatch, Pager};
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter, EXTRACTOR_VERSION, ExtractionReport, ProcessingState,
    RawTransaction, StoreError,
};
use serde::Serialize;

use super::{note_if_any, tally};
use crate::args::{Extract, Global};
use crate::output::{self, Problems};
use crate::{Exit, interrupt};

const WORKER_PANICKED: &str = "a worker panicked";

pub(super) fn run(global: &Global, args: &Extract) -> Result<Exit> {
    let store = Store::open(&global.database)?;
    interrupt::install()?;
    let (mut filter, mut attempt) = (args.selection.filter(), Attempt::default());
    filter.outstanding_for = (!args.force && !args.selection.has_condition()).then_some(EXTRACTOR_VERSION);
    attempt.force = args.force;

    let problems = Problems::of_stages();
    let progress = output::progress("extracting");
    let (mut pager, counts) = (Pager::new(filter.clone()), Mutex::new(Counts::default()));
    // The first worker to meet an error takes the receiver away, which stops the listing and the other workers.
    let (listing, listed) = sync_channel::<Vec<RawTransaction>>(0);
    let listed = Mutex::new(Some(listed));
    let next = || listed.lock().expect(WORKER_PANICKED).as_ref()?.recv().ok();
    let mut list = |listing: SyncSender<_>| -> Result<(), StoreError> {
        while !interrupt::is_requested()
            && let Some(batch) = pager.next(&store)?
            && listing.send(batch).is_ok()
        {}
        Ok(())
    };
    let build = |built: SyncSender<(u64, BuiltBatch)>| -> Result<(), StoreError> {
        while let Some(batch) = next() {
            if built.send((batch.len() as u64, BuiltBatch::of(&store, batch, attempt)?)).is_err() {
                break;
            }
        }
        Ok(())
    };
    let commit = |built: Receiver<(u64, BuiltBatch)>| -> Result<(), StoreError> {
        for (size, batch) in built {
            let report = batch.commit(&store, &filter)?;
            counts.lock().expect(WORKER_PANICKED).add(report, &problems);
            progress.inc(size);
        }
        Ok(())
    };
    let stop = |_: &StoreError| *listed.lock().expect(WORKER_PANICKED) = None;
    std::thread::scope(|scope| {
        let job = |_| {
            let (sender, receiver) = sync_channel(0);
            [
                scope.spawn(|| build(sender).inspect_err(stop)),
                scope.spawn(|| commit(receiver).inspect_err(stop)),
            ]
        };
        let workers: Vec<_> = (0..args.jobs).flat_map(job).collect();
        let listed = list(listing);
        workers.into_iter().try_for_each(|worker| worker.join().expect(WORKER_PANICKED)).and(listed)
    })?;
    drop(progress);

    if filter.outstanding_for.is_some() {
        note_earlier_failures(&store, counts.lock().expect(WORKER_PANICKED).failed)?;
    }
    let counts = counts.into_inner().expect(WORKER_PANICKED);
    output::result(global.json, &counts, format_args!("Extraction: {counts}."))?;
    match pager.last_slot().filter(|_| args.force) {
        Some(slot) => interrupt::say_how_to_go_on(&format!("run it again from that slot: --slots {slot}..")),
        None => interrupt::say_how_to_go_on("run the same command again"),
    }
    Ok(Exit::after(counts.failed))
}

/// A failure is not outstanding work, and "nothing to do" must not hide it.
pub(super) fn note_earlier_failures(store: &Store<'_>, just_failed: u64) -> Result<()> {
    if just_failed > 0 {
        return Ok(());
    }
    let mut failed = CoreExtractionSelectionFilter::default();
    failed.state = Some(ProcessingState::Failed);
    note_if_any(
        store,
        failed,
        "some transactions failed earlier; `kb-sol extract --state failed` tries them again",
    )
}

#[derive(Default, Serialize)]
pub(super) struct Counts {
    extracted: u64,
    current: u64,
    superseded: u64,
    unavailable: u64,
    archives: BTreeSet<String>,
    pub(super) failed: u64,
}

impl Counts {
    pub(super) fn add(&mut self, report: ExtractionReport, problems: &Problems) {
        self.extracted += report.extracted;
        self.current += report.current;
        self.superseded += report.superseded;
        self.unavailable += report.unavailable;
        self.archives.extend(report.archives);
        self.failed += report.failures.len() as u64;
        for (signature, failure) in report.failures {
            problems.report("failed", format_args!("{signature}: {} ({})", failure.message, failure.code));
        }
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&tally(&[
            (self.extracted, "extracted"),
            (self.current, "already current"),
            (self.superseded, "left to a newer version"),
            (self.unavailable, "skipped for an archived or purged document"),
            (self.failed, "failed"),
        ]))?;
        self.archives.iter().try_for_each(|file| {
            write!(f, "; `kb-sol ingest {}` restores those archived there", output::escaped(file))
        })
    }
}
