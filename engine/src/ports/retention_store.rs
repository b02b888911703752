//! Makes room.

use crate::{Digest, ProcessingState, RawTransaction, RetentionState, Signature, StoreError};

/// What to do with a transaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retirement<'a> {
    /// Drop its document, and note the file that has it.
    Archive(&'a str),
    /// Drop its document.
    Purge,
    /// Remove every row that has its signature.
    Delete,
    /// Remove the rows that an archive restores. Its observations and quarantine are not in one, and stay.
    DeleteArchived,
}

impl Retirement<'_> {
    /// Whether it applies to `raw`. A document goes only once its graph is there.
    pub fn applies_to(self, raw: &RawTransaction) -> bool {
        self == Self::Delete
            || (raw.processing_state, raw.retention_state)
                == (ProcessingState::CoreExtracted, RetentionState::Full)
    }
}

/// A table whose rows expire by their own age.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expiring {
    /// The observations.
    Observations,
    /// The quarantine.
    Quarantine,
}

/// Drops documents and rows.
pub trait RetentionStore {
    /// Retires those of `batch` that still have this hash and that it applies to, and counts them.
    fn retire(&self, batch: &[(Signature, Digest)], how: Retirement<'_>) -> Result<u64, StoreError>;

    /// Counts the rows written before `before`, in seconds since 1970, and deletes them unless `dry_run`.
    fn expire(&self, table: Expiring, before: i64, dry_run: bool) -> Result<u64, StoreError>;
}
