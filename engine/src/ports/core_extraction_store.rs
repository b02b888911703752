//! The four operations of extraction.

use crate::{
    Attempt, CoreExtractionSelectionFilter, Diagnostic, ExtractionBundle, RawReader, RawTransaction,
    StoreError, WriteOutcome,
};

/// Lists work, and stores its results atomically. Every [`Storage`](crate::store::Storage) is one.
///
/// Several processes may use one database. A write takes the rows as they were listed, locks them, and changes
/// nothing where they are no longer so. Results come in the order of the batch.
pub trait CoreExtractionStore: RawReader {
    /// The transactions that `filter` selects, by slot and then signature.
    fn list_raw_transactions_for_core_extraction(
        &self,
        filter: &CoreExtractionSelectionFilter,
    ) -> Result<Vec<RawTransaction>, StoreError>;

    /// For each transaction, whether its stored graph is what this version made of its present document.
    fn is_core_extraction_current(
        &self,
        batch: &[RawTransaction],
        processor_version: u32,
    ) -> Result<Vec<bool>, StoreError>;

    /// Replaces each transaction's graph, and marks raw and the ledger, in one database transaction.
    ///
    /// A bundle that is rejected does not hold the others back.
    fn persist_core_extraction(
        &self,
        batch: &[(RawTransaction, ExtractionBundle)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>, StoreError>;

    /// Marks raw and the ledger as failed. An older graph stays.
    fn mark_core_extraction_failed(
        &self,
        batch: &[(RawTransaction, Diagnostic)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>, StoreError>;
}
