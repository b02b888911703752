//! What settles the transactions that are not finalized.

use std::collections::BTreeSet;

use crate::{BlockContext, Commitment, Digest, Report, Signature};

/// A fact about one slot. [`Pipeline::settle`](crate::Pipeline::settle) takes it at its word.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
#[non_exhaustive]
pub enum SlotEvidence {
    /// The finalized chain has no block in it: it lies between a finalized block and that block's parent.
    Skipped { slot: u64 },
    /// A feed's node has given up the version of the slot in which it sent these transactions at `commitment`.
    ///
    /// With `is_whole` it has no other version, so all that was only processed in the slot goes too. That is one node's
    /// word. It may yet get another version, which the cluster then finalizes.
    Dead { slot: u64, commitment: Commitment, signatures: BTreeSet<Signature>, is_whole: bool },
    /// It is finalized. A slot has at most one confirmed block, so what a node or a feed confirmed in it is final. Of
    /// what was only processed or came only from files, just `executions` are.
    Finalized { slot: u64, block_time: Option<i64>, executions: Vec<Execution> },
    /// Its finalized block has these transactions, and with `is_whole` no others.
    ///
    /// That does not finalize what was only processed, which may have run with another result in another version.
    Listed { slot: u64, block_time: Option<i64>, signatures: BTreeSet<Signature>, is_whole: bool },
}

impl SlotEvidence {
    /// The slot that it is about.
    pub fn slot(&self) -> u64 {
        let (Self::Skipped { slot }
        | Self::Dead { slot, .. }
        | Self::Finalized { slot, .. }
        | Self::Listed { slot, .. }) = self;
        *slot
    }
}

/// A transaction as it ran in one version of a slot.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// Its signature.
    pub signature: Signature,
    /// The hash of the document that was seen.
    pub canonical_hash: Digest,
    /// Its place in that version.
    pub context: BlockContext,
}

impl Execution {
    /// The one that `sighting` reports.
    pub fn of(sighting: &crate::Sighting) -> Self {
        let (transaction, context) = (&sighting.transaction, sighting.context);
        Self { signature: *transaction.signature(), canonical_hash: transaction.hash(), context }
    }
}

/// What some evidence did to a store.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Settled {
    /// How many transactions became final.
    pub finalized: u64,
    /// Those that left the tables, each with the slot that it was in.
    pub retracted: Vec<(Signature, u64)>,
    /// What the stages did for those that moved to another slot, or came back.
    pub report: Report,
}
