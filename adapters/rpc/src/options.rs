//! What the caller knows that the JSON does not say, the slot above all.

use std::sync::{Arc, OnceLock};

use kb_sol_engine::Commitment;

use crate::fault::Fault;
use crate::slot_hint::SlotHint;

/// Facts to assume where the input has none.
#[derive(Debug, Clone)]
pub struct ReadOptions {
    pub(crate) commitment: Commitment,
    pub(crate) slot: Option<u64>,
    /// The parent of the block that took `slot`. Clones share it, because one slot cannot name two blocks.
    slot_parent: Arc<OnceLock<u64>>,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { commitment: Commitment::Confirmed, slot: None, slot_parent: Arc::default() }
    }
}

impl ReadOptions {
    /// Sets the slot of transactions that have none, and of one block that has none.
    pub fn with_slot(self, slot: u64) -> Self {
        Self { slot: Some(slot), slot_parent: Arc::default(), ..self }
    }

    /// Sets the commitment, which is otherwise `confirmed`. An export keeps its own.
    pub fn with_commitment(self, commitment: Commitment) -> Self {
        Self { commitment, ..self }
    }

    /// The slot of a block that does not state it. `parent + 1` would be wrong after a skipped slot.
    pub(crate) fn block_slot(&self, parent: u64, name: &SlotHint) -> Result<u64, Fault> {
        let refuse = |cause: String| Err(Fault::block_without_slot(cause));
        match self.slot {
            // The genesis block is its own parent.
            Some(slot) if slot.max(1) <= parent => {
                refuse(format!("slot {slot} is not above the block's parent, {parent}"))
            }
            Some(slot) if *self.slot_parent.get_or_init(|| parent) != parent => {
                refuse(format!("slot {slot} already names another block"))
            }
            Some(slot) => Ok(slot),
            None => name.slot_after(parent).ok_or_else(|| {
                Fault::block_without_slot(format_args!(
                    "the block has no slot (getBlock gives only its parent, {parent})"
                ))
            }),
        }
    }
}
