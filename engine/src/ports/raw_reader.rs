//! Reads of canonical documents.

use crate::{Signature, StoreError};

/// Gives stored documents.
pub trait RawReader {
    /// The document of each signature, in any spelling. `None` where there is no row, or it was archived or purged.
    fn canonical_documents(&self, signatures: &[Signature]) -> Result<Vec<Option<String>>, StoreError>;
}
