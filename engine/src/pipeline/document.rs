//! Checks a stored document against its row.

use crate::{CanonicalTransaction, Diagnostic, Digest};

pub(super) fn hash_mismatch(found: Digest, expected: Digest) -> Diagnostic {
    let message = format!(
        "the document hashes to {found}, not {expected}; ingest it again from its source, with --replace"
    );
    Diagnostic::new("hash_mismatch", message)
}

pub(super) fn raw_mismatch() -> Diagnostic {
    Diagnostic::new("raw_mismatch", "the row's signature or slot is not its document's")
}

/// Reads a stored document, and makes sure that it is the one that its row names.
pub(super) fn read_stored(json: &str, expected: Digest) -> Result<CanonicalTransaction, Diagnostic> {
    let transaction = CanonicalTransaction::from_json(json)?;
    match transaction.hash() {
        found if found == expected => Ok(transaction),
        found => Err(hash_mismatch(found, expected)),
    }
}
