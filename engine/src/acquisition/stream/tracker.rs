//! Works out from one feed's updates which slots it has delivered in full, and which it may have missed.
//!
//! No message says that a slot is complete. A filtered feed has no count to check, Helius does not order its slot
//! notifications with its transactions, and Yellowstone servers before June 2026 can send a block's metadata ahead
//! of them. But both feeds announce every block with its parent. So a block is covered when all of this holds:
//!
//! - One connection announced its parent, the block, and an unbroken chain from it to the newest block, with no
//!   unreadable message in between. So the connection was open before the block began, and has not dropped a stretch.
//! - Several announcements in a row have put the root past it, with no transaction of it or of an earlier slot among
//!   them. So neither one false slot number nor a feed whose transactions lag can cover it.
//!
//! Once a feed has said that a slot is finalized, the chain ends at the last such slot. So a block of a fork is never
//! covered, and a replay after a break or a restart brings the statuses of all that was still provisional.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::Commitment;
use crate::acquisition::coverage::{Span, SpanState};
use crate::acquisition::recorder::REFUSED;
use crate::sources::{SlotStatus, SourceErrorKind, Update};

/// The reason of a gap that no connection was open for.
const DISCONNECTED: &str = "disconnected";
/// The reason of a gap whose blocks an open connection did not announce.
const NOT_SENT: &str = "not_sent";

/// How many announcements a block waits for its last transactions, where blocks and transactions share a queue.
const WAIT_WITH_BLOCKS: usize = 8;
/// The same where slots come from a subscription of their own.
const WAIT_WITH_TIPS: usize = 32;
/// A gap ends at a block only once so many are built on it. Until then its slot may be false, or its parent late.
const DESCENDANTS: usize = 2;
/// A connection that announces no block has left a gap once it has sent transactions of more slots than this.
const UNANNOUNCED_SLOTS: usize = 4;
/// When so many blocks wait, they are given up and become a gap.
const MAX_WAITING: usize = 1024;

/// One feed's place in the chain, over all its connections.
#[derive(Debug, Default)]
pub struct CoverageTracker {
    has_blocks: bool,
    is_processed: bool,
    /// The first slot that is not accounted for, once there is a start.
    next: Option<u64>,
    /// Whether the start rests on one announcement, so that a lower one moves it back.
    is_provisional: bool,
    last_block: Option<u64>,
    may_replay: bool,
    /// The slot that the feed last called finalized.
    finalized: Option<u64>,
    connection: Connection,
}

/// What the present connection has sent. None of it is evidence for the next one.
#[derive(Debug, Default)]
struct Connection {
    /// The slot that it was asked to replay from, while nothing casts doubt on that replay.
    replayed_from: Option<u64>,
    blocks: BTreeMap<u64, Announced>,
    /// The slots of the transactions since the last announcement.
    transaction_slots: BTreeSet<u64>,
    /// For each of the last announcements, the lowest slot that could still get transactions.
    lowest_open: VecDeque<u64>,
    last_announced: Option<u64>,
    /// At `processed`, once it has seen a slot start: those that it saw start, and has not announced yet.
    started: Option<BTreeSet<u64>>,
}

#[derive(Debug)]
struct Announced {
    parent_slot: u64,
    /// Whether an unreadable message has come since. It may have been a transaction of this block's child.
    is_before_refusal: bool,
    /// Whether it may have been under way when the connection opened. A replay has only blocks that were complete.
    may_lack_start: bool,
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

    /// Sets the feed's commitment. At `processed` it sends transactions as they run, and not a block at a time.
    #[must_use]
    pub fn at(self, commitment: Commitment) -> Self {
        Self { is_processed: commitment == Commitment::Processed, ..self }
    }

    /// Notes that a connection begins, and gives the slot that it should replay from.
    pub fn connect(&mut self) -> Option<u64> {
        // The last block is asked for again, because its repeat shows that the server did not ignore the request.
        let replayed_from = self.last_block.or(self.next).filter(|_| self.may_replay);
        self.connection = Connection { replayed_from, ..Connection::default() };
        replayed_from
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
        match *update {
            Update::Input(Ok(ref seen)) => Vec::from_iter(self.see_transaction(seen.transaction.slot())),
            Update::Input(Err(_)) => {
                self.connection.replayed_from = None;
                self.connection.blocks.values_mut().for_each(|block| block.is_before_refusal = true);
                Vec::new()
            }
            Update::Tip { slot, parent_slot, root } => self.see_block(slot, parent_slot, root.min(slot)),
            // It is sent once it has the commitment that was asked for, so it is its own root.
            Update::Block { slot, parent_slot, .. } => self.see_block(slot, parent_slot, slot),
            Update::Slot { slot, status: SlotStatus::Finalized, .. } => {
                self.finalized = Some(slot);
                self.next.map_or_else(Vec::new, |next| self.cover(&self.connection.chain(next, slot), next))
            }
            Update::Slot { slot, status: SlotStatus::Started, .. } if self.is_processed => {
                self.connection.start(slot);
                Vec::new()
            }
            Update::Subscribed | Update::Slot { .. } => Vec::new(),
        }
    }

    fn wait(&self) -> usize {
        if self.has_blocks { WAIT_WITH_BLOCKS } else { WAIT_WITH_TIPS }
    }

    /// Transactions cover nothing. Without announcements they show how far the gap reaches.
    fn see_transaction(&mut self, slot: u64) -> Option<Span> {
        let limit = if self.connection.blocks.is_empty() { UNANNOUNCED_SLOTS } else { self.wait() };
        let slots = &mut self.connection.transaction_slots;
        slots.insert(slot);
        if slots.len() <= limit {
            return None;
        }
        let lowest = slots.pop_first().filter(|lowest| Some(*lowest) >= self.next)?;
        let gap = self.next.map(|next| Span::missing(next..=lowest, NOT_SENT));
        self.advance_past(lowest);
        gap
    }

    fn see_block(&mut self, slot: u64, parent_slot: u64, root: u64) -> Vec<Span> {
        let wait = self.wait();
        if parent_slot >= slot || !self.connection.announce(slot, parent_slot, root, wait) {
            return Vec::new();
        }
        let Some(next) = self.next.filter(|next| !self.is_provisional || slot >= *next) else {
            (self.next, self.last_block, self.is_provisional) = (Some(slot + 1), Some(slot), true);
            return Vec::new();
        };
        let chain = self.connection.chain(next, slot);
        self.is_provisional &= chain.len() < DESCENDANTS;
        match self.finalized {
            Some(finalized) => self.cover(&self.connection.chain(next, finalized), next),
            None => self.cover(&chain[..chain.len().saturating_sub(DESCENDANTS)], next),
        }
    }

    /// Accounts for as many as it can of a chain of blocks from `next` on, whose place is beyond doubt.
    fn cover(&mut self, settled: &[u64], mut next: u64) -> Vec<Span> {
        let mut spans = Vec::new();
        let doubted =
            settled.iter().rev().find_map(|&block| Some((block, self.connection.doubt(block, next)?)));
        if let Some((block, reason)) = doubted {
            spans.push(Span::missing(next..=block, reason));
            next = block + 1;
        }
        let open = self.connection.first_open_slot(self.wait());
        for &block in settled.iter().take_while(|block| **block < open) {
            if block >= next {
                spans.extend((next < block).then(|| Span::new(next..=block - 1, SpanState::Skipped)));
                spans.push(Span::new(block..=block, SpanState::Covered));
                next = block + 1;
            }
        }
        if !spans.is_empty() {
            self.advance_past(next - 1);
        }
        spans
    }

    fn advance_past(&mut self, block: u64) {
        (self.next, self.last_block) = (Some(block + 1), Some(block));
        (self.is_provisional, self.may_replay) = (false, self.has_blocks);
        self.connection.replayed_from = None;
        self.connection.blocks.retain(|slot, _| *slot >= block);
        self.connection.started.iter_mut().for_each(|started| started.retain(|slot| *slot > block));
    }
}

impl Connection {
    fn start(&mut self, slot: u64) {
        // Nothing marks the end of a replay, so the last block before the first start may be a live one.
        if self.started.is_none()
            && let Some(block) = self.last_announced.and_then(|last| self.blocks.get_mut(&last))
        {
            block.may_lack_start = true;
        }
        self.started.get_or_insert_default().insert(slot);
    }

    /// Says whether the block is new. A repeat does not show that any time has passed.
    fn announce(&mut self, slot: u64, parent_slot: u64, root: u64, wait: usize) -> bool {
        if let Some(known) = self.blocks.get_mut(&slot) {
            // Another version of a block may have another parent.
            if self.started.as_mut().is_some_and(|started| started.remove(&slot)) {
                (known.parent_slot, known.may_lack_start) = (parent_slot, false);
            }
            return false;
        }
        if self.blocks.len() >= MAX_WAITING {
            self.blocks.clear();
        }
        let may_lack_start = self.started.as_mut().is_some_and(|started| !started.remove(&slot));
        self.blocks.insert(slot, Announced { parent_slot, is_before_refusal: false, may_lack_start });
        self.last_announced = Some(slot);
        if self.lowest_open.len() == wait {
            self.lowest_open.pop_front();
        }
        let slots = std::mem::take(&mut self.transaction_slots);
        self.lowest_open.push_back(slots.into_iter().fold(root, u64::min));
        true
    }

    /// `last` and its announced ancestors from `first` on, oldest first. Blocks of other forks are not among them.
    fn chain(&self, first: u64, last: u64) -> Vec<u64> {
        let ancestors = std::iter::successors(Some(last), |slot| Some(self.blocks.get(slot)?.parent_slot));
        let mut chain: Vec<_> =
            ancestors.take_while(|slot| *slot >= first && self.blocks.contains_key(slot)).collect();
        chain.reverse();
        chain
    }

    /// Why some of a block's transactions may have been lost, if they may.
    fn doubt(&self, block: u64, next: u64) -> Option<&'static str> {
        let Announced { parent_slot, may_lack_start, .. } = self.blocks[&block];
        if may_lack_start {
            return Some(DISCONNECTED);
        }
        if let Some(parent) = self.blocks.get(&parent_slot) {
            return parent.is_before_refusal.then_some(REFUSED);
        }
        let is_first = self.blocks.range(..block).next().is_none();
        match self.replayed_from {
            // A replay begins at the start of its first block.
            Some(from) if parent_slot < from.min(next) => None,
            from if is_first && from != Some(next) => Some(DISCONNECTED),
            _ if self.blocks.values().any(|block| block.is_before_refusal) => Some(REFUSED),
            _ => Some(NOT_SENT),
        }
    }

    fn first_open_slot(&self, wait: usize) -> u64 {
        self.lowest_open.iter().copied().min().filter(|_| self.lowest_open.len() == wait).unwrap_or(0)
    }
}
