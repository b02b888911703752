//! Which transactions a fork may still take back.

use std::collections::BTreeSet;

use crate::store::{Result, Storage};
use crate::{Commitment, Signature};

/// Those of `signatures` that are not stored as `finalized`. One that was retracted since its rows were read is among them.
pub fn provisional(storage: &dyn Storage, signatures: &BTreeSet<Signature>) -> Result<BTreeSet<Signature>> {
    let stored = storage.standings(signatures)?;
    let is_final =
        |signature| stored.get(signature).is_some_and(|row| row.commitment == Commitment::Finalized);
    Ok(signatures.iter().filter(|signature| !is_final(*signature)).copied().collect())
}
