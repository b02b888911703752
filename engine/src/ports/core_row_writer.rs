//! Inserts of single core rows.

use crate::{AccountKey, BalanceChange, ExtractionBundle, Instruction, Log, StoreError};

/// One row of a bundle.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum CoreRow<'a> {
    /// The transaction's own row, which the others need first.
    Transaction,
    /// A key.
    AccountKey(&'a AccountKey),
    /// A top-level or an inner instruction.
    Instruction(&'a Instruction),
    /// A log line.
    Log(&'a Log),
    /// A balance change.
    BalanceChange(&'a BalanceChange),
}

/// Inserts rows one at a time, for tools that patch a store.
///
/// It leaves raw and the ledger alone, so a graph built this way is never current. To store an extraction,
/// use [`CoreExtractionStore`](crate::CoreExtractionStore).
pub trait CoreRowWriter {
    /// Inserts `row` for `bundle`'s transaction, which must be stored raw. A row that exists is rejected.
    fn insert_core_row(&self, bundle: &ExtractionBundle, row: CoreRow<'_>) -> Result<(), StoreError>;
}
