//! Stages, and how an attempt at one ends.

use serde::Serialize;

use crate::{DocumentError, StoreError};

text_enum! {
    /// A step of the pipeline.
    pub enum Stage {
        /// From raw documents to core rows.
        CoreExtraction = "core_extraction",
        /// From instructions to events.
        Decode = "decode",
        /// From swaps to trades, and to every other dataset.
        Materialization = "materialization",
    }
}

text_enum! {
    /// How a processor's last attempt on an input ended.
    pub enum LedgerStatus {
        /// Its output is stored.
        Succeeded = "succeeded",
        /// It failed, and can be tried again.
        Failed = "failed",
        /// Someone asked for another.
        ReplayRequested = "replay_requested",
    }
}

/// Why an attempt failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// The stable name of the cause.
    pub code: String,
    /// The cause in words.
    pub message: String,
}

impl Diagnostic {
    /// A diagnostic with this code and message.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

impl From<DocumentError> for Diagnostic {
    fn from(error: DocumentError) -> Self {
        Self::new(error.code().as_str(), error.to_string())
    }
}

/// On what terms a result is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Attempt {
    /// The version of the extractor that makes it.
    pub processor_version: u32,
    /// Whether it takes effect even where the stored result is current.
    pub force: bool,
}

impl Default for Attempt {
    fn default() -> Self {
        Self { processor_version: crate::EXTRACTOR_VERSION, force: false }
    }
}

/// What became of one result. Only `Written` changes the store and counts an attempt.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteOutcome {
    /// It is stored.
    Written,
    /// The work was already done.
    AlreadyDone,
    /// A newer extractor has worked on the transaction, and its result stays.
    Superseded,
    /// The raw row changed or went since it was listed.
    Stale,
    /// The bundle is inconsistent, or the database refused its rows.
    Rejected(StoreError),
}
