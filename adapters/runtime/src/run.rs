//! The threads of a run.
//!
//! One reads each source, and one commits what they send. One asks the node for what the run names, one for what
//! live feeds left out, and one for what settles their slots. One keeps the aggregates and the pipeline up to date.

use std::panic::resume_unwind;
use std::sync::{Arc, mpsc};
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Duration;

use kb_sol_engine::Commitment;
use kb_sol_engine::acquisition::{AcquisitionError, Host, StreamWriter};
use kb_sol_engine::sources::{Delivery, Source};

use crate::cancel::CancelHandle;
use crate::context::Context;
use crate::maintenance::{self, Reload};
use crate::node::PacedNode;
use crate::reader::Reader;
use crate::summary::Summary;
use crate::{polling, queue, writer};

/// Feeds wait this long for the node to name its cluster. If it is down, they start without it.
const GENESIS_WAIT: Duration = Duration::from_secs(5);

type Result<T = ()> = std::result::Result<T, AcquisitionError>;

pub(crate) fn run(
    context: &Arc<Context>,
    sources: Vec<Box<dyn Source>>,
    node: Option<&PacedNode>,
    reload: Option<Reload>,
    cancel: &CancelHandle,
) -> Result<Summary> {
    let _ends_detached_threads = context.stop.on_drop();
    context.pipeline().register(context.storage())?;
    let work_ended = context.stop.child();
    std::thread::scope(|scope| {
        let _ends_maintenance = work_ended.on_drop();
        spawn(scope, context, || Ok(maintenance::run(context, reload, &work_ended, cancel)?));
        let requests = node.filter(|_| context.settings.has_requests());
        let requests = requests.map(|node| spawn(scope, context, || polling::run_requests(context, node)));
        let reading = spawn(scope, context, || read_sources(context, sources, node));
        requests.into_iter().chain([reading]).for_each(join);
    });
    context.finish()
}

fn read_sources(context: &Arc<Context>, sources: Vec<Box<dyn Source>>, node: Option<&PacedNode>) -> Result {
    let settings = &context.settings;
    let is_live = sources.iter().any(|source| source.delivery() != Delivery::Unordered);
    let (mut stream, feeds_ended) =
        (StreamWriter::new(&**context, &settings.acquisition), context.stop.child());
    let repair_ended = context.stop.child();
    let next = if is_live { stream.resume(settings.first_slot)? } else { None };

    std::thread::scope(|scope| {
        let _ends_repair = feeds_ended.on_drop();
        if let Some(node) = node.filter(|_| is_live) {
            let (is_asking, has_asked) = mpsc::channel();
            spawn(scope, context, || {
                // What it stores last must be settled too.
                let _ends_settling = repair_ended.on_drop();
                polling::repair_stream(context, node, is_asking, &feeds_ended)
            });
            has_asked.recv_timeout(GENESIS_WAIT).ok();
            spawn(scope, context, || polling::settle_stream(context, node, &repair_ended));
        }
        if is_live && !context.is_cancelled() {
            if node.is_none() && sources.iter().all(|source| source.delivery() != Delivery::ByBlock) {
                warn_of_missing_node(settings.acquisition.commitment);
            }
            let start = next.map_or("the tip".into(), |slot| format!("slot {slot}"));
            tracing::info!("streaming from {start}");
        }
        let (sender, receiver) = queue::bounded();
        let mut readers = Vec::new();
        for source in sources {
            let reader = Reader::new(context.clone(), source, node.cloned(), next, sender.clone());
            readers.push(std::thread::spawn(|| reader.run()));
        }
        drop(sender);
        writer::run(context, &mut stream, receiver).unwrap_or_else(|error| context.fail(error));
        // A reader shares the store, which should close with the run. But one that has not ended by itself may be
        // blocked on a pipe or a socket for ever.
        for reader in readers.into_iter().filter(|_| !context.is_cancelled()) {
            reader.join().unwrap_or_else(|panic| resume_unwind(panic));
        }
    });

    let gaps = stream.gaps()?;
    let undated = match settings.last_slot.filter(|_| is_live) {
        Some(last) => stream.first_undated_slot()?.filter(|slot| *slot <= last),
        None => None,
    };
    let provisional = match settings.last_slot.filter(|_| is_live) {
        Some(last) => stream.first_provisional_slot()?.filter(|slot| *slot <= last),
        None => None,
    };
    context.update_summary(|summary| {
        summary.first_provisional_slot = provisional;
        summary.gaps.extend(gaps);
        summary.first_undated_slot = undated;
    });
    Ok(())
}

/// A feed that announces no blocks, as Helius, gives neither their times nor their finality.
fn warn_of_missing_node(commitment: Commitment) {
    let unsettled = if commitment < Commitment::Finalized { ", and they stay provisional" } else { "" };
    tracing::warn!(
        "this feed sends no block times, so its trades reach no candle and no filter by time{unsettled}; add a JSON-RPC \
         node (--rpc or KB_SOL_RPC_URL) or a Yellowstone feed. A later stream with a node makes up for the rows stored now"
    );
}

/// Starts a thread whose error or panic ends the whole run.
fn spawn<'scope>(
    scope: &'scope Scope<'scope, '_>,
    context: &'scope Context,
    work: impl FnOnce() -> Result + Send + 'scope,
) -> ScopedJoinHandle<'scope, ()> {
    scope.spawn(|| match std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)) {
        Ok(result) => result.unwrap_or_else(|error| context.fail(error)),
        Err(panic) => {
            context.stop.cancel();
            resume_unwind(panic)
        }
    })
}

fn join(thread: ScopedJoinHandle<'_, ()>) {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic));
}
