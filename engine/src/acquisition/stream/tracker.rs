//! Works out from one feed's updates which slots it has given whole, and which it has missed.

use crate::acquisition::coverage::{Span, SpanState};
use crate::acquisition::recorder::REFUSED;
use crate::ports::{SourceErrorKind, Update};

/// The reason of a gap that no connection was open for.
const DISCONNECTED: &str = "disconnected";
/// Nothing orders a node's word of its root with its transactions, so those are given this many slots to come.
const ROOT_LAG: u64 = 32;

/// One feed's place in the chain, over all its connections.
#[derive(Debug)]
pub struct Tracker {
    has_blocks: bool,
    /// The first slot that is not accounted for, once there is a start.
    next: Option<u64>,
    last_block: Option<u64>,
    may_replay: bool,
    /// Whether the last block was asked for again, and has not come. A server may ignore the request.
    awaits_repeat: bool,
    /// Why something may be lost from `next` on. The next news of a slot says how far that can reach.
    loss: Option<&'static str>,
}

impl Tracker {
    /// For a feed that answers for the slots from `next` on, or else for those after the first that it names.
    pub fn new(next: Option<u64>, has_blocks: bool) -> Self {
        Self { has_blocks, next, last_block: None, may_replay: has_blocks, awaits_repeat: false, loss: None }
    }

    /// Notes that a connection begins, and gives the slot that it should replay from.
    pub fn connect(&mut self) -> Option<u64> {
        // A server refuses a replay that would be empty, so the last block is asked for again.
        let from_slot = self.last_block.or(self.next).filter(|_| self.may_replay);
        self.awaits_repeat = from_slot.is_some() && self.last_block.is_some();
        if from_slot.is_none() {
            self.loss = Some(DISCONNECTED);
        }
        from_slot
    }

    /// Notes how a connection failed.
    pub fn fail(&mut self, kind: SourceErrorKind) {
        self.may_replay &= kind != SourceErrorKind::Gone;
    }

    /// The first slot that is not accounted for.
    pub fn next_slot(&self) -> Option<u64> {
        self.next
    }

    /// The spans that hold once `update` and all before it are stored. They are in order.
    pub fn see(&mut self, update: &Update) -> Vec<Span> {
        let mut spans = match *update {
            Update::Input(Err(_)) => {
                self.loss.get_or_insert(REFUSED);
                Vec::new()
            }
            Update::Input(Ok(ref seen)) if !self.has_blocks => {
                let slot = seen.transaction.slot();
                self.reach(slot, slot)
            }
            Update::Tip { slot, root } => self.reach(slot, root.min(slot).saturating_sub(ROOT_LAG)),
            Update::Block { slot, parent_slot, .. } => self.end_block(slot, parent_slot),
            Update::Input(Ok(_)) | Update::Subscribed => Vec::new(),
        };
        spans.retain(|span| !span.slots.is_empty());
        spans
    }

    /// The feed is at `slot`, and is done with the slots below `open`.
    fn reach(&mut self, slot: u64, open: u64) -> Vec<Span> {
        match self.next {
            Some(next) if slot < next => Vec::new(),
            Some(next) if self.loss.is_none() => {
                self.next = Some(next.max(open));
                Vec::from_iter(open.checked_sub(1).map(|last| Span::new(next..=last, SpanState::Covered)))
            }
            _ => self.start_after(slot),
        }
    }

    fn end_block(&mut self, slot: u64, parent_slot: u64) -> Vec<Span> {
        let awaited_repeat = std::mem::take(&mut self.awaits_repeat);
        if self.next.is_some_and(|next| slot < next) {
            return Vec::new();
        }
        if awaited_repeat {
            self.loss.get_or_insert(DISCONNECTED);
        }
        (self.last_block, self.may_replay) = (Some(slot), true);
        match self.next {
            Some(next) if self.loss.is_none() && parent_slot < next => {
                self.next = Some(slot + 1);
                let skipped = (next < slot).then(|| Span::new(next..=slot - 1, SpanState::Skipped));
                skipped.into_iter().chain([Span::new(slot..=slot, SpanState::Covered)]).collect()
            }
            _ => self.start_after(slot),
        }
    }

    /// The feed may have joined `slot` half way, so it vouches only for later ones.
    fn start_after(&mut self, slot: u64) -> Vec<Span> {
        // With no loss known, it is a block's parent that shows one.
        let reason = self.loss.take().unwrap_or("not_sent");
        Vec::from_iter(self.next.replace(slot + 1).map(|next| Span::missing(next..=slot, reason)))
    }
}
