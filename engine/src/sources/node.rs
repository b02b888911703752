//! A node that can be asked for history.

use super::Reply;
use crate::{Commitment, Input, Pubkey, Signature};

/// A block's transactions.
#[derive(Debug)]
pub struct Block {
    /// The slot of the block before it. The slots in between were skipped.
    pub parent_slot: u64,
    /// Each transaction, or why it cannot be stored.
    pub inputs: Vec<Input>,
}

/// Which transactions a block has.
#[derive(Debug)]
pub struct BlockSignatures {
    /// Their first signatures.
    pub signatures: Vec<Signature>,
    /// Whether those are all of them.
    pub is_whole: bool,
    /// The block's time, in seconds since 1970.
    pub block_time: Option<i64>,
}

impl From<Block> for BlockSignatures {
    fn from(Block { inputs, .. }: Block) -> Self {
        let signature = |input: &Input| match input {
            Ok(seen) => Some(*seen.transaction.signature()),
            Err(refusal) => refusal.signature,
        };
        let signatures = Vec::from_iter(inputs.iter().filter_map(signature));
        let block_time = inputs.iter().flatten().find_map(|seen| seen.context.block_time);
        Self { is_whole: signatures.len() == inputs.len(), signatures, block_time }
    }
}

/// One transaction in an address's history.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct HistoryEntry {
    /// Its signature.
    pub signature: Signature,
    /// Its slot.
    pub slot: u64,
}

/// Asks a node. Each call is one request: pacing and retries are the caller's.
pub trait NodeApi: Send + Sync {
    /// The commitment of its answers.
    fn commitment(&self) -> Commitment;

    /// The same node at `finalized`. Without it, a node at a lower commitment settles no provisional transaction.
    fn finalized(&self) -> Option<Box<dyn NodeApi>> {
        None
    }

    /// The hash that names the node's cluster.
    fn genesis_hash(&self) -> Reply<String>;

    /// The newest slot.
    fn tip(&self) -> Reply<u64>;

    /// The oldest block that the node still has, if it says.
    fn first_block(&self) -> Reply<Option<u64>>;

    /// A block with its transactions.
    fn block(&self, slot: u64) -> Reply<Block>;

    /// Only the signatures of a block.
    fn block_signatures(&self, slot: u64) -> Reply<BlockSignatures> {
        self.block(slot).map(Into::into)
    }

    /// Only the parent slot of a block.
    fn parent_slot(&self, slot: u64) -> Reply<u64>;

    /// Only the time of a block, in seconds since 1970.
    fn block_time(&self, slot: u64) -> Reply<i64>;

    /// One transaction.
    fn transaction(&self, signature: &Signature) -> Reply<Input>;

    /// The page of `address`'s history that follows `before`, newest first, from a node that has reached `tip`.
    fn history(&self, address: &Pubkey, before: Option<&Signature>, tip: u64) -> Reply<Vec<HistoryEntry>>;

    /// The accounts of a token program that `owner` has now.
    fn token_accounts(&self, owner: &Pubkey, program: &Pubkey) -> Reply<Vec<Pubkey>>;
}
