//! Reads of canonical documents.

use crate::store::{self, Storage, state};
use crate::{Signature, StoreError};

/// Gives stored documents.
pub trait RawReader {
    /// The document of each signature, in any spelling. `None` where there is no row, or it was archived or purged.
    fn canonical_documents(&self, signatures: &[Signature]) -> Result<Vec<Option<String>>, StoreError>;
}

impl<S: Storage> RawReader for S {
    fn canonical_documents(&self, signatures: &[Signature]) -> Result<Vec<Option<String>>, StoreError> {
        let documents = store::read(self, |session| state::documents(session, signatures))?;
        Ok(signatures.iter().map(|signature| documents.get(signature).cloned()).collect())
    }
}
