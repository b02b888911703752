//! `ingest`: one thread reads, one stores batches, and one extracts the batch before.

use std::fmt;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{BATCH_BYTES, BATCH_ROWS};
use kb_sol_engine::{
    Attempt, CanonicalTransaction, CoreExtractionSelectionFilter, IngestOptions, Input, ObservationStatus,
    Signature, StoreError, ingest, run_core_extraction,
};
use serde::Serialize;

use super::{extract, tally};
use crate::args::{Global, Ingest, Keep};
use crate::output::{self, Problems};
use crate::{Exit, inputs, interrupt};

/// Input from a slow pipe waits no longer than this for its batch to fill.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

pub(super) fn run(global: &Global, args: Ingest) -> Result<Exit> {
    let inputs = inputs::read(&args.files.paths, args.files.options().with_commitment(args.commitment))?;
    let store = Store::open(&global.database)?;
    interrupt::install()?;

    // Nothing waits for the reader, which may be blocked on a pipe for ever.
    let (read_sender, read) = mpsc::sync_channel(64);
    std::thread::spawn(move || inputs.map(Some).chain([None]).try_for_each(|input| read_sender.send(input)));

    let problems =
        Problems::new("`kb-sol status` counts them, and kb_sol_ops_quarantine has what was refused");
    let (stored_sender, stored) = mpsc::sync_channel(0);
    let (counts, extraction) = std::thread::scope(|scope| {
        let extractor = scope.spawn(|| extract_batches(&store, stored, &problems));
        let counts = store_batches(&store, &read, &args, stored_sender, &problems);
        (counts, extractor.join().expect("the extractor panicked"))
    });
    let summary = Summary { counts: counts?, extraction: Some(extraction?).filter(|_| !args.no_extract) };

    output::result(global.json, &summary, &summary)?;
    interrupt::say_how_to_go_on("run the same command again; it passes over what is stored");
    let Counts { conflict, rejected, unreadable_files, .. } = summary.counts;
    Ok(Exit::after(
        conflict + rejected + unreadable_files + summary.extraction.map_or(0, |counts| counts.failed),
    ))
}

fn store_batches(
    store: &Store<'_>,
    read: &Receiver<Option<Result<Input>>>,
    args: &Ingest,
    stored: SyncSender<Vec<Signature>>,
    problems: &Problems,
) -> Result<Counts> {
    let (mut counts, mut options) = (Counts::default(), IngestOptions::default());
    options.replace = args.replace;
    let progress = output::progress("ingesting");
    let mut has_more = true;
    while has_more && !interrupt::is_requested() {
        let (mut batch, mut bytes, deadline) = (Vec::new(), 0, Instant::now() + LONGEST_WAIT);
        while has_more && batch.len() < BATCH_ROWS && bytes < BATCH_BYTES && Instant::now() < deadline {
            match read.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Some(Ok(Ok(sighting)))) if !is_kept(&args.keep, &sighting.transaction) => {
                    counts.filtered += 1
                }
                Ok(Some(Ok(input))) => {
                    bytes += input
                        .as_ref()
                        .map_or_else(|refusal| refusal.source.size, |seen| seen.source.size)
                        .unwrap_or(0);
                    batch.push(input);
                }
                Ok(Some(Err(error))) => {
                    problems.report("refused", format_args!("{error:#}"));
                    counts.unreadable_files += 1;
                }
                Ok(None) => has_more = false,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    anyhow::bail!("the reader stopped before the end of the input")
                }
            }
        }
        if batch.is_empty() {
            continue;
        }
        for (input, status) in batch.iter().zip(ingest(store, &batch, options)?) {
            counts.add(input, status, problems);
        }
        progress.inc(batch.len() as u64);
        let signatures =
            batch.into_iter().flatten().map(|sighting| *sighting.transaction.signature()).collect();
        // The extractor hangs up only on an error, which it reports itself.
        has_more &= args.no_extract || stored.send(signatures).is_ok();
    }
    Ok(counts)
}

fn extract_batches(
    store: &Store<'_>,
    stored: Receiver<Vec<Signature>>,
    problems: &Problems,
) -> Result<extract::Counts, StoreError> {
    let mut counts = extract::Counts::default();
    for signatures in stored {
        let mut filter = CoreExtractionSelectionFilter::outstanding();
        filter.limit = Some(signatures.len() as u64);
        filter.signatures = Some(signatures);
        counts.add(run_core_extraction(store, filter, Attempt::default())?, problems);
    }
    Ok(counts)
}

fn is_kept(keep: &Keep, transaction: &CanonicalTransaction) -> bool {
    !(keep.no_votes && transaction.is_vote())
        && (keep.program.is_empty() || keep.program.iter().any(|program| transaction.calls_program(program)))
        && (keep.account.is_empty() || keep.account.iter().any(|account| transaction.has_account(account)))
}

#[derive(Serialize)]
struct Summary {
    #[serde(flatten)]
    counts: Counts,
    extraction: Option<extract::Counts>,
}

#[derive(Default, Clone, Copy, Serialize)]
struct Counts {
    new: u64,
    duplicate: u64,
    enriched: u64,
    replaced: u64,
    conflict: u64,
    rejected: u64,
    filtered: u64,
    unreadable_files: u64,
}

impl Counts {
    fn add(&mut self, input: &Input, status: ObservationStatus, problems: &Problems) {
        *match status {
            ObservationStatus::New => &mut self.new,
            ObservationStatus::Duplicate => &mut self.duplicate,
            ObservationStatus::Enriched => &mut self.enriched,
            ObservationStatus::Replaced => &mut self.replaced,
            ObservationStatus::Conflict => &mut self.conflict,
            _ => &mut self.rejected,
        } += 1;
        match input {
            Err(refusal) => problems.report("refused", refusal),
            Ok(sighting) if status == ObservationStatus::Conflict => {
                let (origin, signature) =
                    (sighting.source.origin.as_deref().unwrap_or(""), sighting.transaction.signature());
                let advice = "it is in quarantine, and --replace lets it take over";
                problems.report(
                    "conflict",
                    format_args!("{origin}: {signature} disagrees with the stored copy; {advice}"),
                );
            }
            Ok(_) => {}
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = &self.counts;
        let input = tally(&[
            (counts.new, "new"),
            (counts.duplicate, "duplicate"),
            (counts.enriched, "enriched"),
            (counts.replaced, "replaced"),
            (counts.conflict, "in conflict"),
            (counts.rejected, "rejected"),
            (counts.filtered, "filtered out"),
            (counts.unreadable_files, "unreadable files"),
        ]);
        write!(f, "Input: {input}.")?;
        self.extraction.iter().try_for_each(|extraction| write!(f, "\nExtraction: {extraction}."))
    }
}
