//! Where a transaction landed, as far as the fields beside it and around it say.

use kb_sol_engine::canonical::{U64, UNSAFE_INTEGER};
use kb_sol_engine::{BlockContext, scan};

use crate::block_time;
use crate::fault::Fault;
use crate::json::{Members, is_named};

/// Only the slot is part of the document. Any other fact that cannot be read is left out, and costs nothing more.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) slot: Option<u64>,
    pub(crate) block_time: Option<i64>,
    pub(crate) transaction_index: Option<u32>,
    pub(crate) has_bad_slot: bool,
    pub(crate) has_null_time: bool,
}

impl Place {
    pub(crate) fn of(members: &Members<'_>) -> Self {
        let mut place = Self::default();
        members.0.iter().for_each(|(key, json)| place.read(key, json));
        place
    }

    /// Takes in one member of an object, if it is a fact of the place.
    pub(crate) fn read(&mut self, key: &str, json: &str) {
        if is_named(key, "slot") && json != "null" {
            self.slot = integer(json);
            self.has_bad_slot = self.slot.is_none();
        } else if is_named(key, "blockTime") || is_named(key, "blockTimestamp") {
            self.block_time = self.block_time.or_else(|| block_time::read(json));
            self.has_null_time = json == "null";
        } else if is_named(key, "transactionIndex") {
            self.transaction_index = integer(json);
        }
    }

    pub(crate) fn or(self, outer: Self) -> Self {
        // solana-go gives each entry of a block the slot 0 and a null time, for want of anything better.
        let is_unset = self.slot == Some(0) && (outer.slot.is_some() || self.has_null_time);
        Self {
            slot: self.slot.filter(|_| !is_unset).or(outer.slot),
            block_time: self.block_time.or(outer.block_time),
            transaction_index: self.transaction_index.or(outer.transaction_index),
            has_bad_slot: self.has_bad_slot || (self.slot.is_none() && outer.has_bad_slot),
            has_null_time: false,
        }
    }

    pub(crate) fn stated_slot(self) -> Result<Option<u64>, Fault> {
        if self.has_bad_slot {
            return Err(Fault::invalid_transaction("slot", "expected an unsigned integer below 2^53"));
        }
        Ok(self.slot)
    }

    pub(crate) fn context(self, cost_units: Option<&str>) -> BlockContext {
        BlockContext::new(self.block_time, self.transaction_index, cost_units.and_then(integer))
    }
}

/// A number that fits `T`, and a row.
pub(crate) fn integer<T: TryFrom<u64>>(json: &str) -> Option<T> {
    let U64(value) = scan::whole(json).or_else(|| serde_json::from_str(json).ok())?;
    value.try_into().ok().filter(|_| value < UNSAFE_INTEGER)
}
