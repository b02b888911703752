//! Commits the readers' messages in batches.

use std::sync::mpsc::RecvTimeoutError;
use std::time::Instant;

use kb_sol_engine::acquisition::{AcquisitionError, Host, RunEvent, StreamWriter};
use kb_sol_engine::sources::Reply;

use crate::batch_limit::BatchLimit;
use crate::cancel::CHECK_INTERVAL;
use crate::context::Context;
use crate::queue::{Message, Receiver};

/// Runs until every source has ended, or one cannot go on.
pub(crate) fn run(
    context: &Context,
    stream: &mut StreamWriter<'_>,
    queue: Receiver,
) -> Result<(), AcquisitionError> {
    // What is still queued at cancellation is not covered, so the next run asks for it.
    while !context.is_cancelled() {
        let mut limit = BatchLimit::default();
        let end = gather(stream, &mut limit, &queue);
        stream.commit()?;
        if limit.inputs > 0 {
            context.notify(RunEvent::Advanced(limit.inputs));
        }
        if let Some(end) = end {
            return Ok(end?);
        }
    }
    Ok(())
}

/// Fills a batch until it is due, and says how the sources ended if they did.
fn gather(stream: &mut StreamWriter<'_>, limit: &mut BatchLimit, queue: &Receiver) -> Option<Reply<()>> {
    let (mut first, mut wait) = (None, CHECK_INTERVAL);
    loop {
        match queue.receive(wait) {
            Ok((Message::Update(update, delivery), bytes)) => {
                limit.add(&update, delivery, bytes);
                stream.add(update);
            }
            Ok((Message::Coverage(spans, next), _)) => stream.add_coverage(&spans, next),
            Ok((Message::Evidence(evidence), _)) => stream.add_evidence(evidence),
            Ok((Message::Failure(error), _)) => stream.add_failure(error),
            Ok((Message::Fatal(error), _)) => return Some(Err(error)),
            Err(RecvTimeoutError::Disconnected) => return Some(Ok(())),
            Err(RecvTimeoutError::Timeout) => return None,
        }
        wait = limit.wait(first.get_or_insert_with(Instant::now).elapsed())?;
    }
}
