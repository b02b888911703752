//! Reads of the core tables.

use crate::{CoreExtractionSelectionFilter, Signature, StoreError, StoredGraph};

/// Gives graphs back. Each one is whole, even while another process replaces it.
pub trait CoreReader {
    /// The graphs of the transactions that `filter` selects, by slot and then signature.
    ///
    /// To page, give the filter a `limit`, and an `after` from [`StoredGraph::position`].
    fn graphs(&self, filter: &CoreExtractionSelectionFilter) -> Result<Vec<StoredGraph>, StoreError>;

    /// The graph of one transaction, if it has been extracted.
    fn graph(&self, signature: &Signature) -> Result<Option<StoredGraph>, StoreError> {
        Ok(self.graphs(&CoreExtractionSelectionFilter::of_signatures([*signature]))?.pop())
    }
}
