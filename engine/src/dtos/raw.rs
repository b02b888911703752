//! What the store holds for a signature.

use serde::Serialize;

use crate::{BlockContext, Commitment, Digest, ExtractionBundle, Signature, Tables};

text_enum! {
    /// How far a stored transaction has got.
    pub enum ProcessingState {
        /// Its present document has not been extracted.
        Pending = "pending",
        /// Its rows are in the core tables.
        CoreExtracted = "core_extracted",
        /// The last attempt to extract it failed. It can be tried again.
        Failed = "failed",
    }
}

text_enum! {
    /// Where a transaction's document is.
    pub enum RetentionState {
        /// In the store.
        Full = "full",
        /// In an export file.
        Archived = "archived",
        /// Dropped. The hash remains.
        Purged = "purged",
    }
}

/// A stored transaction, without its document.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct RawTransaction {
    /// Its first signature.
    pub signature: Signature,
    /// The slot in which it landed.
    pub slot: u64,
    /// The hash of its document.
    pub canonical_hash: Digest,
    /// The length of its document's RFC 8785 text.
    pub canonical_size: u32,
    /// The highest commitment at which it was seen.
    pub commitment: Commitment,
    /// What is known of its block.
    #[serde(flatten)]
    pub context: BlockContext,
    /// How far it has got.
    pub processing_state: ProcessingState,
    /// Where its document is.
    pub retention_state: RetentionState,
    /// The file that it was archived to.
    pub archive_location: Option<String>,
    /// The attempts that the latest extractor to work on it has made.
    pub attempt_count: u32,
}

impl RawTransaction {
    /// Its place in a listing.
    pub fn position(&self) -> Position {
        Position { slot: self.slot, signature: self.signature }
    }
}

/// A transaction's rows, read back from the core tables.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StoredGraph {
    /// The rows.
    #[serde(flatten)]
    pub bundle: ExtractionBundle,
    /// What is known of its block.
    #[serde(flatten)]
    pub context: BlockContext,
    /// The lists of `bundle` that are empty because it was stored without them, and its document is gone or has changed.
    #[serde(skip)]
    pub missing: Tables,
}

impl StoredGraph {
    /// The rows of a transaction, with what is known of its block.
    pub fn new(bundle: ExtractionBundle, context: BlockContext) -> Self {
        Self { bundle, context, missing: Tables::NONE }
    }

    /// Its place in a listing.
    pub fn position(&self) -> Position {
        Position { slot: self.bundle.slot, signature: self.bundle.signature }
    }
}

/// A place in the order of all listings: by slot, then by signature.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// The slot.
    pub slot: u64,
    /// The signature.
    pub signature: Signature,
}
