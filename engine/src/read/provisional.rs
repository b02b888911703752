//! Which rows a fork may still take back.

use std::collections::BTreeSet;

use crate::store::{Result, Storage};
use crate::{Commitment, Position};

/// Those of `transactions` that are not finalized in their slots. That includes one which was retracted, or moved to
/// another slot, after its rows were read.
pub fn provisional(storage: &dyn Storage, transactions: &BTreeSet<Position>) -> Result<BTreeSet<Position>> {
    let stored = storage.standings(transactions.iter().map(|position| &position.signature))?;
    let is_final = |Position { slot, signature }: &Position| {
        stored.get(signature).is_some_and(|row| (row.slot, row.commitment) == (*slot, Commitment::Finalized))
    };
    Ok(transactions.iter().filter(|position| !is_final(position)).copied().collect())
}
