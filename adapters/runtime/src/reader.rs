//! Keeps one source connected, and queues what it sends.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use kb_sol_engine::Commitment;
use kb_sol_engine::acquisition::{CoverageTracker, FinalityTracker, Host, RunEvent, SpanState, input_size};
use kb_sol_engine::sources::{Delivery, ReadRequest, Source, SourceError, SourceErrorKind, Update};

use crate::context::Context;
use crate::feed_check::FeedCheck;
use crate::node::PacedNode;
use crate::queue::{Message, Sender};
use crate::retry::Pauses;

pub(crate) struct Reader {
    source: Box<dyn Source>,
    sink: Sink,
}

/// Takes one source's updates.
struct Sink {
    context: Arc<Context>,
    queue: Sender,
    name: String,
    delivery: Delivery,
    /// Only a live feed has one.
    tracker: Option<CoverageTracker>,
    /// Only the connection of a feed of blocks below `finalized` has one.
    finality: Option<FinalityTracker>,
    check: Option<FeedCheck>,
    from_slot: Option<u64>,
    tip: u64,
    has_served: bool,
    has_progressed: bool,
}

impl Reader {
    /// A live feed answers for the slots from `next` on.
    pub(crate) fn new(
        context: Arc<Context>,
        source: Box<dyn Source>,
        node: Option<PacedNode>,
        next: Option<u64>,
        queue: Sender,
    ) -> Self {
        let (name, delivery) = (source.name().to_owned(), source.delivery());
        let is_live = delivery != Delivery::Unordered;
        let tracker = if context.settings.first_slot.is_some() {
            CoverageTracker::new
        } else {
            CoverageTracker::resuming
        };
        let commitment = context.settings.acquisition.commitment;
        let tracker = is_live.then(|| tracker(next, delivery == Delivery::ByBlock).at(commitment));
        let check = node.filter(|_| is_live).map(|node| FeedCheck::new(context.clone(), node, &name));
        let (from_slot, tip, has_served, has_progressed) = Default::default();
        let sink = Sink {
            context,
            queue,
            name,
            delivery,
            tracker,
            finality: None,
            check,
            from_slot,
            tip,
            has_served,
            has_progressed,
        };
        Self { source, sink }
    }

    pub(crate) fn run(mut self) {
        // The queue would only close, which the writer takes for the source's end.
        let result = catch_unwind(AssertUnwindSafe(|| self.read_with_retries())).unwrap_or_else(|_| {
            Err(SourceError::new(&self.sink.name, SourceErrorKind::Fatal, "panic", "the source panicked"))
        });
        if let Err(error) = result {
            self.sink.queue.send(Message::Fatal(error), 0);
        }
    }

    fn read_with_retries(&mut self) -> Result<(), Box<SourceError>> {
        let Self { source, sink } = self;
        let context = sink.context.clone();
        let (options, mut request) = (&context.settings.acquisition, ReadRequest::default());
        (request.filter, request.commitment) = (options.filter.clone(), options.commitment);
        let (mut pauses, mut failures) = (Pauses::after_failures(), 0);
        while sink.wants_more() {
            request.from_slot = sink.connect(failures > 0);
            let Err(error) = source.read(&request, &mut |update| sink.take(update)) else { break };
            sink.tracker.iter_mut().for_each(|tracker| tracker.fail(error.kind));
            context.notify(RunEvent::SourceFailed(&error));
            sink.queue.send(Message::Failure(error.clone()), 0);

            failures += 1;
            let gives_up = match error.kind {
                SourceErrorKind::Fatal => true,
                _ if sink.has_served => false,
                SourceErrorKind::WrongUrl => true,
                // Asking without `from_slot` is another request, and so no retry.
                SourceErrorKind::Gone if request.from_slot.is_some() => false,
                _ => failures > u64::from(context.settings.retries),
            };
            if gives_up {
                return Err(error);
            }
            // A server that accepts and then fails at once is backed off from too.
            if std::mem::take(&mut sink.has_progressed) {
                pauses = Pauses::after_failures();
            }
            let pause = pauses.next(error.kind);
            tracing::warn!("{}; connecting again in {} ms", error.message.escape_debug(), pause.as_millis());
            context.stop.sleep(pause);
        }
        Ok(())
    }
}

impl Sink {
    fn wants_more(&self) -> bool {
        let end = self.tracker.as_ref().zip(self.context.settings.last_slot);
        !self.context.is_cancelled() && !end.is_some_and(|(tracker, last)| tracker.is_past(last))
    }

    /// Gives the slot to replay from.
    fn connect(&mut self, is_reconnection: bool) -> Option<u64> {
        self.from_slot = self.tracker.as_mut()?.connect();
        let commitment = self.context.settings.acquisition.commitment;
        let is_provisional = commitment < Commitment::Finalized && self.delivery == Delivery::ByBlock;
        self.finality = is_provisional.then(|| FinalityTracker::new(commitment));
        self.check.iter_mut().for_each(|check| check.connect(self.from_slot));
        self.context.notify(RunEvent::Connecting { feed: &self.name, is_reconnection });
        self.from_slot
    }

    fn take(&mut self, update: Update) -> bool {
        self.has_served = true;
        let is_believed = self.believes(&update);
        if self.context.is_cancelled() {
            return false;
        }
        let is_wanted = match &update {
            Update::Input(Ok(seen)) => self.context.settings.acquisition.filter.matches(&seen.transaction),
            _ => true,
        };
        let finality = self.finality.as_mut().filter(|_| is_believed && is_wanted);
        let evidence = finality.map(|finality| finality.see(&update)).filter(|evidence| !evidence.is_empty());
        let coverage = if is_believed { self.track(&update) } else { None };
        let is_queued = match &update {
            _ if !is_wanted => {
                self.context.notify(RunEvent::Filtered(1));
                true
            }
            Update::Input(input) => {
                input.iter().for_each(|seen| self.context.preview(seen));
                let bytes = input_size(input);
                self.context.notify(RunEvent::Planned(1));
                self.queue.send(Message::Update(update, self.delivery), bytes)
            }
            _ => self.queue.send(Message::Update(update, self.delivery), 0),
        };
        let mut findings = evidence.map(Message::Evidence).into_iter().chain(coverage);
        is_queued && findings.all(|message| self.queue.send(message, 0)) && self.wants_more()
    }

    /// Whether an update is of a live feed, and the node does not contradict it.
    fn believes(&mut self, update: &Update) -> bool {
        if self.tracker.is_none() {
            self.has_progressed = true;
            return false;
        }
        let slot = match update {
            Update::Input(Ok(seen)) => {
                let (signature, slot) = (*seen.transaction.signature(), seen.transaction.slot());
                self.check.iter_mut().for_each(|check| check.check_cluster(signature, slot));
                Some(slot)
            }
            Update::Block { slot, .. } | Update::Tip { slot, .. } | Update::Slot { slot, .. } => Some(*slot),
            Update::Subscribed => {
                tracing::info!(from_slot = self.from_slot, "{}: subscribed", self.name);
                None
            }
            _ => None,
        };
        if let Some(slot) = slot {
            if self.context.is_cancelled() || self.check.as_mut().is_some_and(|check| !check.accepts(slot)) {
                return false;
            }
            // A transaction may trail the tip. Any other slot replaces it, so that a false one does not last.
            let is_tip = match update {
                Update::Input(_) => slot > self.tip,
                update => !matches!(update, Update::Slot { .. }),
            };
            if is_tip {
                self.tip = slot;
                self.context.notify(RunEvent::Tip { feed: Some(&self.name), slot });
            }
        }
        true
    }

    /// Shows an update to the tracker of coverage, and gives what that changed.
    fn track(&mut self, update: &Update) -> Option<Message> {
        let tracker = self.tracker.as_mut()?;
        let (before, mut spans) = (tracker.next_slot(), tracker.see(update));
        let last = self.context.settings.last_slot.unwrap_or(u64::MAX);
        for gap in spans.iter_mut().filter(|span| span.state == SpanState::Missing) {
            // What lies past the end of the run was not asked for, so it is no gap.
            gap.slots = *gap.slots.start()..=last.min(*gap.slots.end());
            if !gap.slots.is_empty() {
                let (first, last, reason) = (gap.slots.start(), gap.slots.end(), gap.reason.as_deref());
                tracing::warn!(reason, "{}: may have missed slots {first}..{last}", self.name);
            }
        }
        spans.retain(|span| !span.slots.is_empty());
        let next = tracker.next_slot();
        self.has_progressed |= next != before;
        (next != before || !spans.is_empty()).then_some(Message::Coverage(spans, next))
    }
}
