//! Commits the readers' arrivals in batches, and extracts each while the next is stored.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Signature;
use kb_sol_engine::internal::{Arrival, Event, Reply, Stream, StreamBatch, extract_signatures};

use crate::interrupt;

/// While nothing comes, it looks for Ctrl-C this often.
const IDLE_WAIT: Duration = Duration::from_millis(50);

type Watch<'a> = &'a (dyn Fn(Event<'_>) + Sync);
/// A batch's signatures, and how many inputs it had.
type Stored = (Vec<Signature>, u64);

pub(super) fn run(
    store: &Store<'static>,
    stream: &mut Stream<'_, Store<'static>>,
    arrivals: Receiver<Reply<Arrival>>,
    watch: Watch<'_>,
) -> Result<()> {
    let (to_extract, stored) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        let extractor = scope.spawn(|| super::or_stop(extract(store, stored, watch)));
        let written = write(stream, &arrivals, to_extract, watch);
        written.and(extractor.join().expect("the extractor panicked"))
    })
}

fn write(
    stream: &mut Stream<'_, Store<'static>>,
    arrivals: &Receiver<Reply<Arrival>>,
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
fn gather(arrivals: &Receiver<Reply<Arrival>>) -> (StreamBatch, Option<Reply<()>>) {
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

fn extract(store: &Store<'_>, stored: Receiver<Stored>, watch: Watch<'_>) -> Result<()> {
    for (signatures, inputs) in stored {
        watch(Event::Extracted(extract_signatures(store, signatures)?));
        watch(Event::Advanced(inputs));
    }
    Ok(())
}
