//! What verification reads.

use crate::dtos::ledger::ExtractionState;
use crate::{Signature, StoreError, StoredGraph};

/// All that is stored for a signature.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Audit {
    pub state: ExtractionState,
    pub canonical_json: Option<String>,
    /// An error says why the rows do not form a graph.
    pub graph: Option<Result<StoredGraph, StoreError>>,
}

/// Reads for verification.
pub trait AuditStore {
    /// Reads these signatures in one snapshot, leaving out those that are not stored.
    fn audit(&self, signatures: &[Signature]) -> Result<Vec<Audit>, StoreError>;
}
