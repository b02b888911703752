//! Checks a feed against a node, because a feed does not name its cluster and its slots may be false.

use super::error::{AcquisitionError, Result};
use super::host::Requester;
use super::session::Acquisition;
use crate::sources::SourceErrorKind;
use crate::{Commitment, Signature};

/// A feed and a node of one cluster are no further apart than this, which is some minutes.
const MAX_DISTANCE: u64 = 1000;
/// A slot that is being processed leads the finalized tip by some 32 slots, and few slots in a row are skipped.
const MAX_JUMP: u64 = 150;

/// What a node says of a feed's transaction, short of denying it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClusterCheck {
    /// It has the transaction, so both are on one cluster.
    Same,
    /// It has not reached the transaction's slot. Ask again.
    NodeBehind,
    /// It lacks that part of history, or the transaction may be of another fork.
    Unknown,
}

impl<R: Requester> Acquisition<'_, R> {
    /// Asks the node for a transaction that `feed` sent, on a connection that was to replay from `from_slot`.
    ///
    /// Fails with [`AcquisitionError::FeedOfOtherCluster`] if the node should have it and does not.
    pub fn check_feed(
        &self,
        feed: &str,
        (signature, slot): (Signature, u64),
        from_slot: Option<u64>,
    ) -> Result<ClusterCheck> {
        match self.node.ask(|node| node.transaction(&signature)) {
            Ok(_) => return self.adopt_cluster().map(|()| ClusterCheck::Same),
            Err(error) if error.kind == SourceErrorKind::Null => {}
            Err(error) => return Err(error.into()),
        }
        let tip = self.tip()?;
        let other_cluster = || {
            Err(AcquisitionError::FeedOfOtherCluster {
                feed: feed.into(),
                signature: signature.into(),
                slot,
                tip,
            })
        };
        if slot > tip + MAX_DISTANCE || is_too_old(slot, tip, from_slot) {
            return other_cluster();
        }
        if slot > tip {
            return Ok(ClusterCheck::NodeBehind);
        }
        // Below `finalized`, a fork explains a transaction that the node's chain lacks.
        if self.options.commitment < Commitment::Finalized {
            return Ok(ClusterCheck::Unknown);
        }
        // A null result may be an error that the node swallowed, so only the slot's block can deny it.
        match self.node.ask(|node| node.block(slot)) {
            Ok(block)
                if block.inputs.iter().flatten().any(|seen| *seen.transaction.signature() == signature) =>
            {
                self.adopt_cluster().map(|()| ClusterCheck::Same)
            }
            Ok(block) if block.inputs.iter().all(|input| input.is_ok()) => other_cluster(),
            Err(error) if error.kind.is_outage() => Err(error.into()),
            Err(_) if self.next_parent(slot + 1, tip).is_some_and(|parent| parent < slot) => other_cluster(),
            _ => Ok(ClusterCheck::Unknown),
        }
    }
}

/// Only a replay explains a slot far below the node's tip.
fn is_too_old(slot: u64, tip: u64, from_slot: Option<u64>) -> bool {
    slot.saturating_add(MAX_DISTANCE) < tip
        && from_slot.is_none_or(|from| slot.saturating_add(MAX_DISTANCE) < from)
}

/// Keeps slots that the node's tip contradicts out of one connection's coverage.
#[derive(Debug)]
pub struct SlotGuard {
    from_slot: Option<u64>,
    highest: Option<u64>,
}

impl SlotGuard {
    /// For a connection that was asked to replay from `from_slot`.
    pub fn new(from_slot: Option<u64>) -> Self {
        Self { from_slot, highest: None }
    }

    /// Whether an update of `slot` can be believed. `node_tip` is called for the first slot and for a jump, and
    /// gives `None` if the node cannot be asked.
    pub fn accepts(&mut self, slot: u64, node_tip: impl FnOnce() -> Option<u64>) -> bool {
        let is_plausible = match self.highest {
            // The node may trail the feed. A connection vouches for nothing below its first slot.
            None => node_tip().is_none_or(|tip| {
                slot <= tip.saturating_add(MAX_DISTANCE) && !is_too_old(slot, tip, self.from_slot)
            }),
            Some(highest) => {
                slot.saturating_sub(highest) <= MAX_JUMP
                    || node_tip().is_none_or(|tip| slot.saturating_sub(tip) <= MAX_JUMP)
            }
        };
        self.highest = self.highest.max(is_plausible.then_some(slot));
        is_plausible
    }
}
