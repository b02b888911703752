//! Keeps one feed connected, and queues what it sends.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use kb_sol_engine::internal::{
    CoverageTracker, Delivery, Event, ReadRequest, Reply, Source, SourceErrorKind, SpanState, StreamMessage,
    Update, back_off,
};

use crate::monitor::Monitor;
use crate::{interrupt, output};

pub(super) struct Reader {
    pub(super) feed: Box<dyn Source>,
    pub(super) request: ReadRequest,
    pub(super) tracker: CoverageTracker,
    /// An error ends the run.
    pub(super) queue: SyncSender<Reply<StreamMessage>>,
    pub(super) monitor: Arc<Monitor>,
    pub(super) until: Option<u64>,
    /// How often to try again before the first subscription. After that there is no limit.
    pub(super) retries: u32,
}

impl Reader {
    pub(super) fn run(mut self) {
        let (reconnections, mut failures) = (self.monitor.reconnections(self.feed.name()), 0);
        while !is_past(&self.tracker, self.until) {
            let (from_slot, before) = (self.tracker.connect(), self.tracker.next_slot());
            let Err(error) = self.read(from_slot) else { return };
            self.tracker.fail(error.kind);
            self.monitor.count_failure(&error);

            // A server that accepts and then fails at once is backed off from too.
            failures = if self.tracker.next_slot() == before { failures + 1 } else { 1 };
            let kind = match error.kind {
                kind @ SourceErrorKind::WrongUrl if self.retries != u32::MAX => kind,
                kind @ (SourceErrorKind::Fatal | SourceErrorKind::RateLimited(_)) => kind,
                _ => SourceErrorKind::Transient,
            };
            // Asking without `from_slot` is another request, and so no retry.
            let retries = if error.kind == SourceErrorKind::Gone && from_slot.is_some() {
                u32::MAX
            } else {
                self.retries
            };
            let is_heard = self.queue.send(Ok(StreamMessage::Failure(error.clone()))).is_ok();
            let Some(pause) = back_off(kind, failures, retries, fastrand::f64()) else {
                return drop(self.queue.send(Err(error)));
            };
            tracing::warn!("{}; connecting again in {} ms", output::escaped(error), pause.as_millis());
            if !(is_heard && interrupt::sleep(pause)) {
                return;
            }
            reconnections.inc();
        }
    }

    fn read(&mut self, from_slot: Option<u64>) -> Reply<()> {
        let Self { feed, request, tracker, queue, monitor, until, retries } = self;
        let (name, has_blocks) = (feed.name().to_owned(), feed.delivery() == Delivery::ByBlock);
        request.from_slot = from_slot;
        feed.read(request, &mut |update| {
            let slot = match update {
                Update::Subscribed => {
                    tracing::info!(from_slot, "{}: subscribed", name);
                    *retries = u32::MAX;
                    None
                }
                Update::Input(ref input) => {
                    monitor.see(&Event::Planned(1));
                    input.as_ref().ok().map(|seen| seen.transaction.slot())
                }
                Update::Block { slot, .. } | Update::Tip { slot, .. } => Some(slot),
                _ => None,
            };
            slot.inspect(|slot| monitor.see(&Event::Tip(*slot)));

            let mut spans = tracker.see(&update);
            // What lies past the end of the run was not asked for, so it is no gap.
            spans.retain_mut(|span| {
                if span.state == SpanState::Missing {
                    span.slots = *span.slots.start()..=until.unwrap_or(u64::MAX).min(*span.slots.end());
                }
                !span.slots.is_empty()
            });
            for gap in spans.iter().filter(|span| span.state == SpanState::Missing) {
                let (first, last, reason) = (gap.slots.start(), gap.slots.end(), gap.reason.as_deref());
                tracing::warn!(reason, "{}: may have missed slots {first}..{last}", name);
            }
            let arrival = StreamMessage::Update { update, spans, next: tracker.next_slot(), has_blocks };
            queue.send(Ok(arrival)).is_ok() && !is_past(tracker, *until)
        })
    }
}

fn is_past(tracker: &CoverageTracker, until: Option<u64>) -> bool {
    until.is_some_and(|last| tracker.is_past(last))
}
