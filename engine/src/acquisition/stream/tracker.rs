//! Works out from one feed's updates which slots it has given whole, and which it has missed.

use crate::acquisition::coverage::{Span, SpanState};
use crate::acquisition::recorder::REFUSED;
use crate::ports::{SourceErrorKind, Update};

/// The reason of a gap that no connection was open for.
const DISCONNECTED: &str = "disconnected";
/// Nothing orders a node's word of its root with its transactions, so those are given this many slots to come.
const ROOT_LAG: u64 = 32;

/// One feed's place in the chain, over all its connections.
#[derive(Debug, Default)]
pub struct CoverageTracker {
    has_blocks: bool,
    /// The first slot that is not accounted for, once there is a start.
    next: Option<u64>,
    /// Whether the start comes from a tip, so that the first transaction may move it back.
    is_provisional: bool,
    last_block: Option<u64>,
    may_replay: bool,
    /// The last block, if it was asked for again and has not come. A server may ignore the request.
    awaited_repeat: Option<u64>,
    /// Why something may be lost from `next` on. The next transaction or block says how far that can reach.
    loss: Option<&'static str>,
    /// The first tip since the loss, which cannot reach past it. Finalized transactions trail it by some 32 slots.
    loss_limit: Option<u64>,
}

impl CoverageTracker {
    /// For a feed that answers for the slots from `next` on, or else for those after the first that it names.
    pub fn new(next: Option<u64>, has_blocks: bool) -> Self {
        Self { has_blocks, next, may_replay: has_blocks, ..Self::default() }
    }

    /// The same where an earlier run ended before `next`, which is then a break like any other.
    pub fn resuming(next: Option<u64>, has_blocks: bool) -> Self {
        Self { last_block: next.and_then(|next| next.checked_sub(1)), ..Self::new(next, has_blocks) }
    }

    /// Notes that a connection begins, and gives the slot that it should replay from.
    pub fn connect(&mut self) -> Option<u64> {
        // A server refuses a replay that would be empty, so the last block is asked for again.
        let from_slot = self.last_block.or(self.next).filter(|_| self.may_replay);
        self.awaited_repeat = from_slot.and(self.last_block);
        if from_slot.is_none() {
            (self.loss, self.loss_limit) = (Some(DISCONNECTED), None);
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

    /// Whether no slot up to `last` is left to account for.
    pub fn is_past(&self, last: u64) -> bool {
        !self.is_provisional && self.next > Some(last)
    }

    /// The spans that hold once `update` and all before it are stored. They are in order.
    pub fn see(&mut self, update: &Update) -> Vec<Span> {
        let mut spans = match *update {
            Update::Input(Err(_)) => {
                (self.loss, self.loss_limit) = (self.loss.or(Some(REFUSED)), None);
                Vec::new()
            }
            Update::Input(Ok(ref seen)) if !self.has_blocks => self.see_transaction(seen.transaction.slot()),
            Update::Tip { slot, root } => self.see_tip(slot, root.min(slot)),
            Update::Block { slot, parent_slot, .. } => self.end_block(slot, parent_slot),
            Update::Input(Ok(_)) | Update::Subscribed => Vec::new(),
        };
        spans.retain(|span| !span.slots.is_empty());
        spans
    }

    fn see_transaction(&mut self, slot: u64) -> Vec<Span> {
        if self.next > Some(slot) {
            if !self.is_provisional {
                return Vec::new();
            }
            self.next = None;
        }
        let lost = self.loss.map(|_| self.start_after(slot.min(self.loss_limit.unwrap_or(slot))));
        lost.into_iter().flatten().chain(self.cover_below(slot)).collect()
    }

    fn see_tip(&mut self, slot: u64, root: u64) -> Vec<Span> {
        let open = root.saturating_sub(ROOT_LAG);
        match (self.loss, self.loss_limit, self.next) {
            (None, ..) => Vec::from_iter(self.cover_below(open)),
            (Some(_), None, None) => {
                (self.loss_limit, self.next, self.is_provisional) = (Some(slot), Some(slot + 1), true);
                Vec::new()
            }
            // The slots up to the root are over, so their gap need not wait for a transaction.
            (Some(reason), None, Some(next)) if slot >= next => {
                self.is_provisional &= root < next;
                (self.loss_limit, self.next) = (Some(slot), Some(next.max(root + 1)));
                vec![Span::missing(next..=root, reason)]
            }
            (Some(_), Some(limit), _) if open > limit => {
                self.start_after(limit).into_iter().chain(self.cover_below(open)).collect()
            }
            _ => Vec::new(),
        }
    }

    fn cover_below(&mut self, open: u64) -> Option<Span> {
        let next = self.next.filter(|next| *next < open)?;
        self.next = Some(open);
        Some(Span::new(next..=open - 1, SpanState::Covered))
    }

    fn end_block(&mut self, slot: u64, parent_slot: u64) -> Vec<Span> {
        let awaited_repeat = self.awaited_repeat.take();
        if self.next > Some(slot) {
            return Vec::new();
        }
        // An earlier run may have ended on a slot that has no block to repeat.
        if awaited_repeat.is_some_and(|block| block <= parent_slot) {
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
        (self.loss_limit, self.is_provisional) = (None, false);
        Vec::from_iter(self.next.replace(slot + 1).map(|next| Span::missing(next..=slot, reason)))
    }
}
