//! Commits the readers' arrivals in batches, and extracts each while the next is stored.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Signature;
use kb_sol_engine::internal::{Event, Reply, Stream, StreamBatch, StreamMessage, extract_signatures};

use crate::interrupt;

/// While nothing comes, it looks for Ctrl-C this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);
/// A job's round trips take about as long as extracting so many transactions.
const LEAST_FOR_A_JOB: usize = 8;

type Watch<'a> = &'a (dyn Fn(Event<'_>) + Sync);
/// A batch's signatures, and how many inputs it had.
type Stored = (Vec<Signature>, u64);

pub(super) fn run(
    store: &Store<'static>,
    stream: &mut Stream<'_, Store<'static>>,
    arrivals: Receiver<Reply<StreamMessage>>,
    jobs: u8,
    watch: Watch<'_>,
) -> Result<()> {
    let jobs = if store.has_one_writer() { 1 } else { jobs.into() };
    let (to_extract, stored) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        let extractor = scope.spawn(|| super::or_stop(extract(store, stored, jobs, watch)));
        let written = write(stream, &arrivals, to_extract, watch);
        written.and(extractor.join().expect("the extractor panicked"))
    })
}

fn write(
    stream: &mut Stream<'_, Store<'static>>,
    arrivals: &Receiver<Reply<StreamMessage>>,
    to_extract: SyncSender<Stored>,
    mut watch: Watch<'_>,
) -> Result<()> {
    // What is still queued at Ctrl-C is not covered, so the next run asks for it.
    while !interrupt::is_requested() {
        let (batch, end) = gather(arrivals);
        let inputs = batch.input_count() as u64;
        let signatures = stream.commit(batch, &mut watch)?;
        // The extractor hangs up only on an error, which it reports itself.
        if inputs > 0 && to_extract.send((signatures, inputs)).is_err() {
            break;
        }
        if let Some(end) = end {
            return Ok(end?);
        }
    }
    Ok(())
}

/// Gives a batch that is due, and how the feeds ended if they did.
fn gather(arrivals: &Receiver<Reply<StreamMessage>>) -> (StreamBatch, Option<Reply<()>>) {
    let (mut batch, mut first, mut patience) = (StreamBatch::default(), None, Some(IDLE_WAIT));
    while let Some(wait) = patience {
        match arrivals.recv_timeout(wait) {
            Ok(Ok(arrival)) => batch.push(arrival),
            Ok(Err(error)) => return (batch, Some(Err(error))),
            Err(RecvTimeoutError::Disconnected) => return (batch, Some(Ok(()))),
            Err(RecvTimeoutError::Timeout) => break,
        }
        patience = batch.patience(first.get_or_insert_with(Instant::now).elapsed());
    }
    (batch, None)
}

/// Jobs share each batch, because a slot's transactions come at once and one connection works on one core.
fn extract(store: &Store<'_>, stored: Receiver<Stored>, jobs: usize, watch: Watch<'_>) -> Result<()> {
    let job = |share: &[Signature]| -> Result<()> {
        watch(Event::Extracted(extract_signatures(store, share.to_vec())?));
        Ok(())
    };
    for (mut signatures, inputs) in stored {
        // Two feeds give each twice, and two jobs would race for it.
        signatures.sort_unstable();
        signatures.dedup();
        let jobs = (signatures.len() / LEAST_FOR_A_JOB).clamp(1, jobs);
        let shares = signatures.chunks(signatures.len().div_ceil(jobs).max(1));
        std::thread::scope(|scope| {
            let running: Vec<_> = shares.map(|share| scope.spawn(|| job(share))).collect();
            running.into_iter().try_for_each(|job| job.join().expect("a job panicked"))
        })?;
        watch(Event::Advanced(inputs));
    }
    Ok(())
}
