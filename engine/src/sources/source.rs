//! The extension point for new origins of transactions.

use super::{NodeApi, Reply, TransactionFilter};
use crate::{Commitment, Input};

/// An origin of transactions: a file, a live feed, a node, or your own.
///
/// Every iterator of [`Input`] is one. Not to be confused with the struct [`crate::Source`], which records where
/// one input came from.
pub trait Source: Send {
    /// Its name in logs and metrics. It holds no secret.
    fn name(&self) -> &str;

    /// Connects, and gives each update to `emit` until there are no more, `emit` returns `false`, or it fails.
    ///
    /// `emit` blocks while the store is behind. After an error that may pass, this is called again. An error of
    /// kind `Gone` means that it cannot replay from `request.from_slot`.
    fn read(&mut self, request: &ReadRequest, emit: &mut dyn FnMut(Update) -> bool) -> Reply<()>;

    /// What the order of its updates proves.
    fn delivery(&self) -> Delivery {
        Delivery::Unordered
    }

    /// The means to ask it for history, if it has any. Backfills and the repair of gaps need one.
    fn node(&self) -> Option<Box<dyn NodeApi>> {
        None
    }
}

impl<I: Iterator<Item = Input> + Send> Source for I {
    fn name(&self) -> &str {
        "input"
    }

    fn read(&mut self, _: &ReadRequest, emit: &mut dyn FnMut(Update) -> bool) -> Reply<()> {
        self.all(|input| emit(Update::Input(input)));
        Ok(())
    }
}

/// What the order of a source's updates proves, and so which slots it can cover.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delivery {
    /// Nothing, as with a file. It covers no slot.
    Unordered,
    /// A connection sends every matching transaction as slots pass, with [`Update::Tip`] between them.
    BySlot,
    /// A connection sends every matching transaction of each block, and an [`Update::Block`] for it. It may
    /// be able to replay recent slots.
    ByBlock,
}

/// What a source is asked to send.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ReadRequest {
    /// The transactions that are wanted. A source may send more, because the filter is applied on arrival.
    pub filter: TransactionFilter,
    /// How sure the cluster must be of them.
    pub commitment: Commitment,
    /// The slot to replay from. With none, a live source starts at the tip.
    pub from_slot: Option<u64>,
}

/// Finalized transactions but votes, from the tip.
impl Default for ReadRequest {
    fn default() -> Self {
        Self { filter: TransactionFilter::default(), commitment: Commitment::Finalized, from_slot: None }
    }
}

/// What a source sends.
#[derive(Debug)]
#[allow(missing_docs, clippy::large_enum_variant, reason = "most updates are transactions")]
#[non_exhaustive]
pub enum Update {
    /// The server has taken the request.
    Subscribed,
    /// A transaction, or a message that cannot be read.
    Input(Input),
    /// A block, as a rule after its transactions. Its fork has no block between it and its parent.
    Block { slot: u64, parent_slot: u64, block_time: Option<i64> },
    /// The slot that the node is working on, its parent, and the last that it has finalized.
    Tip { slot: u64, parent_slot: u64, root: u64 },
    /// News of a slot, which settles the transactions of a feed below `finalized`. `bank` is the
    /// [run of the slot](crate::Sighting::bank) that it is about.
    Slot { slot: u64, status: SlotStatus, parent_slot: Option<u64>, bank: Option<u64> },
}

/// What a feed's node says of a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotStatus {
    /// It begins to run a version of the slot, which need not be the first.
    Started,
    /// It cannot finish that version. It may get another.
    Dead,
    /// The slot is finalized, and so are its ancestors. The slots between it and its parent were skipped.
    Finalized,
}
