//! A node's blocks, for a sink that is no store.

use std::ops::RangeInclusive;

use kb_sol_engine::acquisition::{Requester, input_size};
use kb_sol_engine::sources::{Block, Reply, SourceErrorKind};
use kb_sol_engine::store::{Storage, Work};
use kb_sol_engine::{Pipeline, StoreError, StoreErrorKind};

use crate::indexer::{BuildError, IndexerBuilder};
use crate::node::PacedNode;

/// A parsed block takes tens of megabytes.
const BLOCKS_AT_ONCE: usize = 8;
/// How far past a slot to look for the next block.
const MAX_LOOK_AHEAD: usize = 64;

/// Asks a node for blocks, with an indexer's pacing and retries. [`IndexerBuilder::block_reader`] makes one.
pub struct BlockReader(PacedNode);

impl IndexerBuilder {
    /// A reader of the source that is a node, with this builder's rate, retries, observer and cancellation. It needs no
    /// store and no pipeline.
    pub fn block_reader(self) -> Result<BlockReader, BuildError> {
        let indexer = self.store(NoStore).pipeline(Pipeline::new()).build()?;
        Ok(BlockReader(PacedNode::new(indexer.node.ok_or(BuildError::NoNode)?, indexer.context)))
    }
}

impl BlockReader {
    /// From the node's oldest block to its newest slot.
    pub fn history(&self) -> Reply<RangeInclusive<u64>> {
        // A node with all of history names block 1, as block 0 holds no transaction.
        let first = self.0.ask(|node| node.first_block())?.filter(|slot| *slot > 1);
        Ok(first.unwrap_or(0)..=self.0.ask(|node| node.tip())?)
    }

    /// The reply for each slot, in order. It ends early if the run is cancelled.
    ///
    /// A node says the same of a skipped slot as of a block that it lacks. Only the next block's parent tells them apart.
    pub fn blocks(&self, slots: RangeInclusive<u64>) -> impl Iterator<Item = (u64, Reply<Block>)> {
        let size = |block: &Block| block.inputs.iter().map(input_size).sum();
        self.0.ask_each(slots, BLOCKS_AT_ONCE, |node, slot| node.block(slot), size).flatten()
    }

    /// The parent of the first block in `slots`, if one comes soon.
    pub fn first_parent(&self, slots: RangeInclusive<u64>) -> Option<u64> {
        let mut replies = slots.take(MAX_LOOK_AHEAD).map(|slot| self.0.ask(|node| node.parent_slot(slot)));
        let may_be_skipped = |kind| matches!(kind, SourceErrorKind::NoBlock | SourceErrorKind::Null);
        replies.find(|reply| !reply.as_ref().is_err_and(|error| may_be_skipped(error.kind)))?.ok()
    }
}

/// Requests touch no store.
struct NoStore;

impl Storage for NoStore {
    fn read(&self, _: Work<'_>) -> Result<(), StoreError> {
        Err(StoreError::new(StoreErrorKind::Schema, "a block reader has no store"))
    }

    fn write(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.read(work)
    }

    fn has_one_writer(&self) -> bool {
        true
    }
}
