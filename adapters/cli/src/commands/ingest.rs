//! `ingest`: one thread reads, one stores batches, and one extracts the batch before.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{BATCH_BYTES, BATCH_ROWS, extract_signatures};
use kb_sol_engine::{IngestOptions, Input, Signature, StoreError, ingest};

use super::input_counts::InputCounts;
use super::{extract, stages};
use crate::args::{Global, Ingest};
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
    std::thread::spawn(move || inputs.map(Some).chain([None]).all(|input| read_sender.send(input).is_ok()));

    let problems = InputCounts::problems();
    let (stored_sender, stored) = mpsc::sync_channel(0);
    let ((mut counts, extraction), later) =
        stages::beside(&store, (args.through.stage(), &problems), || {
            std::thread::scope(|scope| {
                let extractor = scope.spawn(|| extract_batches(&store, stored, &problems));
                let counts = store_batches(&store, &read, &args, stored_sender, &problems);
                let extraction = extractor.join().expect("the extractor panicked");
                Ok((counts?, extraction?))
            })
        })?;
    (counts.extraction, counts.stages) = (Some(extraction).filter(|_| !args.no_extract), later);
    if let Some(extraction) = &counts.extraction {
        extract::note_earlier_failures(&store, extraction.failed)?;
    }

    output::result(global.json, &counts, &counts)?;
    interrupt::say_how_to_go_on("run the same command again; it passes over what is stored");
    Ok(Exit::after(counts.failures()))
}

fn store_batches(
    store: &Store<'_>,
    read: &Receiver<Option<Result<Input>>>,
    args: &Ingest,
    stored: SyncSender<Vec<Signature>>,
    problems: &Problems,
) -> Result<InputCounts> {
    let (mut counts, mut options) = (InputCounts::default(), IngestOptions::default());
    options.replace = args.replace;
    let (keep, progress) = (args.keep.with_votes(!args.no_votes), output::progress("ingesting"));
    let mut has_more = true;
    while has_more && !interrupt::is_requested() {
        let (mut batch, mut bytes, deadline) = (Vec::new(), 0, Instant::now() + LONGEST_WAIT);
        while has_more && batch.len() < BATCH_ROWS && bytes < BATCH_BYTES && Instant::now() < deadline {
            match read.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(Some(Ok(Ok(sighting)))) if !keep.matches(&sighting.transaction) => counts.filtered += 1,
                Ok(Some(Ok(input))) => {
                    bytes += input
                        .as_ref()
                        .map_or_else(|refusal| refusal.source.size, |seen| seen.source.size)
                        .unwrap_or(0);
                    batch.push(input);
                }
                Ok(Some(Err(error))) => {
                    problems.report("refused", format_args!("{error:#}"));
                    counts.unobtained += 1;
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
        counts.add(extract_signatures(store, signatures)?, problems);
    }
    Ok(counts)
}
