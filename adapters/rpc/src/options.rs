//! What the caller knows that the JSON does not say, the slot above all.

use std::sync::{Arc, OnceLock};

use kb_sol_engine::Commitment;

use crate::fault::Fault;

/// How far above its parent a number in a file's name may lie and still be taken for the block's slot.
const MAX_SKIPPED_SLOTS: u64 = 1000;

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
    pub(crate) fn block_slot(&self, parent: Option<u64>, name: &NameHint) -> Result<u64, Fault> {
        let refuse = |cause: String| Err(Fault::block_without_slot(cause));
        match (self.slot, parent) {
            // The genesis block is its own parent.
            (Some(slot), Some(parent)) if slot.max(1) <= parent => {
                refuse(format!("slot {slot} is not above the block's parent, {parent}"))
            }
            (Some(slot), Some(parent)) if *self.slot_parent.get_or_init(|| parent) != parent => {
                refuse(format!("slot {slot} already names another block"))
            }
            (Some(slot), _) => Ok(slot),
            (None, None) => refuse("the block has no slot".into()),
            (None, Some(parent)) => {
                // The name of a file of several blocks may give the ends of a range.
                let reach = if name.is_only_record { MAX_SKIPPED_SLOTS } else { 1 };
                let mut fitting =
                    name.numbers.iter().filter(|number| (1..=reach).contains(&number.saturating_sub(parent)));
                match fitting.next() {
                    Some(slot) if fitting.all(|other| other == slot) => Ok(*slot),
                    Some(_) => refuse(format!(
                        "the block has no slot, and several numbers in the file's name follow {parent}"
                    )),
                    None => {
                        refuse(format!("the block has no slot (getBlock gives only its parent, {parent})"))
                    }
                }
            }
        }
    }
}

/// What a file's name may say of a block in it.
#[derive(Debug, Clone, Default)]
pub(crate) struct NameHint {
    pub(crate) numbers: Vec<u64>,
    pub(crate) is_only_record: bool,
}
