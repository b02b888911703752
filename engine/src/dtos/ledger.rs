//! The record of attempts, and the rules that a store applies to it while it holds a row's lock.

use serde::Serialize;

use crate::{Digest, DocumentError, ProcessingState, RawTransaction, StoreError};

text_enum! {
    /// A step of the pipeline.
    pub enum Stage {
        /// From raw documents to core rows.
        CoreExtraction = "core_extraction",
        /// From instructions to events.
        Decode = "decode",
        /// From swaps to trades and routes.
        Materialization = "materialization",
    }
}

/// The extractor's name in the ledger.
pub const EXTRACTOR_NAME: &str = "kb_sol_core_extractor";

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

/// The extractor's ledger row for a signature.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct LedgerEntry {
    pub processor_version: u32,
    pub input_hash: Digest,
    pub status: LedgerStatus,
}

/// The raw row, the ledger and the graph of one signature, as read at one moment.
#[derive(Debug, Clone, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct ExtractionState {
    pub raw: RawTransaction,
    pub ledger: Option<LedgerEntry>,
    /// The processor version and the hash that the stored graph was built from.
    pub graph: Option<(u32, Digest)>,
}

impl ExtractionState {
    /// Whether raw, the ledger and the graph all show that `version` extracted the present document.
    pub fn is_current(&self, version: u32) -> bool {
        let input_hash = self.raw.canonical_hash;
        self.raw.processing_state == ProcessingState::CoreExtracted
            && self.ledger
                == Some(LedgerEntry {
                    processor_version: version,
                    input_hash,
                    status: LedgerStatus::Succeeded,
                })
            && self.graph == Some((version, input_hash))
    }

    /// Whether a bundle built from `listed` may be written: `Written` if so.
    pub fn judge_success(&self, listed: &RawTransaction, attempt: Attempt) -> WriteOutcome {
        let ledger_version = self.ledger.as_ref().map(|entry| entry.processor_version);
        if ledger_version.max(self.graph.map(|(version, _)| version)) > Some(attempt.processor_version) {
            WriteOutcome::Superseded
        } else if (self.raw.canonical_hash, self.raw.commitment) != (listed.canonical_hash, listed.commitment)
        {
            WriteOutcome::Stale
        } else if !attempt.force && self.is_current(attempt.processor_version) {
            WriteOutcome::AlreadyDone
        } else {
            WriteOutcome::Written
        }
    }

    /// The same for a failure. It is never current, so the attempt count shows that another writer came first.
    pub fn judge_failure(&self, listed: &RawTransaction, attempt: Attempt) -> WriteOutcome {
        let is_own =
            self.ledger.as_ref().is_some_and(|entry| entry.processor_version == attempt.processor_version);
        let changed = (self.raw.attempt_count, self.raw.processing_state)
            != (listed.attempt_count, listed.processing_state);
        let was_beaten = is_own && changed && self.raw.processing_state == ProcessingState::Failed;
        match self.judge_success(listed, attempt) {
            WriteOutcome::Written if was_beaten && !attempt.force => WriteOutcome::AlreadyDone,
            outcome => outcome,
        }
    }

    /// The attempt count that `version` writes next.
    pub fn next_attempt_count(&self, version: u32) -> u32 {
        match &self.ledger {
            Some(entry) if entry.processor_version == version => self.raw.attempt_count.saturating_add(1),
            _ => 1,
        }
    }
}
