//! What a run of the stages did.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use crate::{Diagnostic, InstructionPath, Signature};

/// What each stage did.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Report {
    /// From documents to core rows.
    pub extraction: ExtractionReport,
    /// From instructions to events.
    pub decode: StageReport,
    /// From swaps to trades, and to every other dataset.
    pub materialization: StageReport,
}

/// What an extraction did. Each selected transaction counts once.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct ExtractionReport {
    /// Graphs written.
    pub extracted: u64,
    /// Transactions that needed no work, or that another process took care of.
    pub current: u64,
    /// Transactions that a newer extractor has worked on.
    pub superseded: u64,
    /// Transactions whose document was archived or purged.
    pub unavailable: u64,
    /// The files that the archived ones went to.
    pub archives: BTreeSet<String>,
    /// Transactions that could not be extracted, and why.
    pub failures: Vec<(Signature, Diagnostic)>,
}

/// What a run of a later stage did. An instruction counts once for each decoder or venue that worked on it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct StageReport {
    /// Transactions that it had work on.
    pub transactions: u64,
    /// Instructions that were processed.
    pub succeeded: u64,
    /// Instructions that their decoder does not know, and malformed ones that did not run to their end.
    pub unknown: u64,
    /// Instructions of new transactions whose program has no decoder.
    pub without_decoder: u64,
    /// The events or trades of the instructions that were processed.
    pub rows: u64,
    /// Their routes.
    pub routes: u64,
    /// What failed.
    pub failures: Vec<StageFailure>,
}

/// A failure of one instruction, of a dataset, or of a transaction whose rows are damaged.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageFailure {
    /// The transaction.
    pub signature: Signature,
    /// The instruction, and the name of the decoder or venue.
    pub instruction: Option<(InstructionPath, String)>,
    /// Why.
    pub diagnostic: Diagnostic,
}

impl AddAssign for Report {
    fn add_assign(&mut self, other: Self) {
        self.extraction += other.extraction;
        self.decode += other.decode;
        self.materialization += other.materialization;
    }
}

impl AddAssign for ExtractionReport {
    fn add_assign(&mut self, other: Self) {
        self.extracted += other.extracted;
        self.current += other.current;
        self.superseded += other.superseded;
        self.unavailable += other.unavailable;
        self.archives.extend(other.archives);
        self.failures.extend(other.failures);
    }
}

impl AddAssign for StageReport {
    fn add_assign(&mut self, other: Self) {
        self.transactions += other.transactions;
        self.succeeded += other.succeeded;
        self.unknown += other.unknown;
        self.without_decoder += other.without_decoder;
        self.rows += other.rows;
        self.routes += other.routes;
        self.failures.extend(other.failures);
    }
}
