//! The use cases, written against the ports.

pub(crate) mod core_extraction;
pub(crate) mod export;
pub(crate) mod ingest;
pub(crate) mod pager;
pub(crate) mod replay;
pub(crate) mod stages;
pub(crate) mod verify;

use crate::{CanonicalTransaction, Diagnostic, Digest, StoreError};

/// How often a batch reads a transaction again when another process changes it under way.
const ROUNDS: usize = 3;

const HASH_MISMATCH: &str = "hash_mismatch";

fn hash_mismatch(found: Digest, expected: Digest) -> Diagnostic {
    let message = format!(
        "the document hashes to {found}, not {expected}; ingest it again from its source, with --replace"
    );
    Diagnostic::new(HASH_MISMATCH, message)
}

/// Reads a stored document, and makes sure that it is the one that its row names.
fn read_stored(json: &str, expected: Digest) -> Result<CanonicalTransaction, Diagnostic> {
    let transaction = CanonicalTransaction::from_json(json)?;
    match transaction.hash() {
        found if found == expected => Ok(transaction),
        found => Err(hash_mismatch(found, expected)),
    }
}

fn store_rejected(error: &StoreError) -> Diagnostic {
    Diagnostic::new("store_rejected", error.to_string())
}
