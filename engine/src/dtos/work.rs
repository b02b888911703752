//! The work of the stages after extraction, whose unit is the instruction.
#![allow(missing_docs)]

use std::collections::BTreeSet;

use super::ledger::{LedgerStatus, Stage};
use crate::materialize::Swaps;
use crate::{
    Call, DecodedEvent, Decoder, Diagnostic, ExtractionBundle, InstructionPath, Pubkey, Signature,
    StoreError, StoreErrorKind, TransactionStatus,
};

/// In bytes.
pub const WIDEST_DISCRIMINATOR: u8 = 16;
const LONGEST_LABEL: usize = 100;

/// A decoder or a venue, as the store knows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Processor {
    pub stage: Stage,
    pub name: String,
    pub version: String,
    pub surface: String,
    pub discriminator_width: u8,
    pub programs: BTreeSet<Pubkey>,
}

impl Processor {
    pub(crate) fn of(stage: Stage, decoder: &dyn Decoder) -> Result<Self, StoreError> {
        Ok(Self {
            stage,
            name: label(decoder.name())?.into(),
            version: label(decoder.version())?.into(),
            surface: label(decoder.surface())?.into(),
            discriminator_width: decoder.discriminator_width().min(WIDEST_DISCRIMINATOR),
            programs: decoder.programs().iter().copied().collect(),
        })
    }

    /// Whether `call` is its work. What a failed transaction did was undone, so it gives no trade.
    pub(crate) fn covers(&self, call: Call<'_>) -> bool {
        self.programs.contains(call.program_id())
            && (self.stage == Stage::Decode
                || call.bundle().transaction.status == TransactionStatus::Succeeded)
    }

    /// The one of `registered` that has its stage and name.
    pub fn namesake<'a>(&self, registered: &'a [Self]) -> Option<&'a Self> {
        registered.iter().find(|stored| (stored.stage, &stored.name) == (self.stage, &self.name))
    }

    /// Whether it is new, or takes the place of a stored one. Only versions that are integers have an order.
    pub fn is_news_to(&self, registered: &[Self]) -> bool {
        let Some(stored) = self.namesake(registered) else { return true };
        let numbers = self.version.parse::<u64>().ok().zip(stored.version.parse::<u64>().ok());
        self != stored && numbers.is_none_or(|(own, stored)| own >= stored)
    }
}

/// A name, version or surface. It holds no quote, so it can be written into SQL.
pub fn label(text: &str) -> Result<&str, StoreError> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.:+-".contains(&byte);
    if (1..=LONGEST_LABEL).contains(&text.len()) && text.bytes().all(is_plain) {
        return Ok(text);
    }
    let message = format!("{text:?} must have 1 to {LONGEST_LABEL} ASCII letters, digits or any of _.:+-");
    Err(StoreError::new(StoreErrorKind::Rejected, message))
}

/// Transactions that a stage has work on, or has worked on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Backlog {
    /// Queued for any processor of the stage, or for one of these.
    Queued(Stage, Vec<String>),
    /// With a ledger row of the stage in this state.
    InState(Stage, LedgerStatus),
    /// With a ledger row of one of these names and versions.
    DoneBy(Vec<(String, String)>),
}

/// What the store held for some transactions at one moment.
#[derive(Debug)]
pub struct WorkBatch {
    /// Every processor that is registered, for any stage.
    pub processors: Vec<Processor>,
    pub transactions: Vec<Work>,
}

#[derive(Debug)]
pub struct Work {
    pub signature: Signature,
    /// An error says why the rows do not form a graph.
    pub graph: Option<Result<ExtractionBundle, StoreError>>,
    /// Its queue entries for the stage, by id. One that names no processor is for all of them.
    pub queued: Vec<(i64, Option<String>)>,
    /// Its ledger rows, of every stage.
    pub ledger: Vec<Entry>,
}

/// A ledger row.
#[derive(Debug)]
pub struct Entry {
    pub id: i64,
    pub stage: Stage,
    pub processor_name: String,
    pub processor_version: String,
    /// `None` for extraction.
    pub path: Option<InstructionPath>,
    pub status: LedgerStatus,
    pub attempt_count: u32,
}

/// The writes that finish a stage's work on one transaction. They commit together.
#[derive(Debug)]
pub struct Done<'a> {
    pub work: &'a Work,
    pub bundle: &'a ExtractionBundle,
    pub attempts: Vec<Attempted<'a>>,
    /// Rows for instructions that their processor no longer covers. They go, with their output.
    pub withdrawn: Vec<&'a Entry>,
    /// Rows of the next stage, whose input was replaced.
    pub outdated: Vec<&'a Entry>,
    /// The queue entries that are dealt with.
    pub dequeued: Vec<i64>,
    /// The processors for which the transaction is now queued.
    pub handed_on: Vec<&'a Processor>,
}

impl Done<'_> {
    /// The output that goes: its signature, its instruction's path and its processor's name.
    pub fn replaced(&self) -> impl Iterator<Item = [&str; 3]> {
        let succeeded = self.attempts.iter().filter(|attempt| attempt.result.is_ok());
        let entries = succeeded.filter_map(|attempt| attempt.earlier).chain(self.withdrawn.iter().copied());
        entries.filter_map(|entry| {
            Some([self.work.signature.as_str(), entry.path.as_ref()?.as_str(), &entry.processor_name])
        })
    }
}

/// One processor's attempt on one instruction.
#[derive(Debug)]
pub struct Attempted<'a> {
    pub call: Call<'a>,
    pub processor: &'a Processor,
    pub earlier: Option<&'a Entry>,
    /// After a failure the earlier output stays.
    pub result: Result<Output, Diagnostic>,
}

impl Attempted<'_> {
    /// The earlier row, if it is this version's and so is updated.
    pub fn repeats(&self) -> Option<&Entry> {
        self.earlier.filter(|entry| entry.processor_version == self.processor.version)
    }

    /// How it ended.
    pub fn status(&self) -> LedgerStatus {
        if self.result.is_ok() { LedgerStatus::Succeeded } else { LedgerStatus::Failed }
    }

    /// How many attempts this version has now made.
    pub fn count(&self) -> u32 {
        self.repeats().map_or(1, |entry| entry.attempt_count.saturating_add(1))
    }

    /// What the ledger says of it.
    pub fn diagnostic(&self) -> Option<&Diagnostic> {
        match &self.result {
            Ok(Output::Nothing(diagnostic)) | Err(diagnostic) => Some(diagnostic),
            Ok(_) => None,
        }
    }
}

#[derive(Debug)]
pub enum Output {
    Events(Vec<DecodedEvent>),
    Trades(Box<Swaps>),
    /// There is no event, for a reason that is no failure.
    Nothing(Diagnostic),
}
