//! What a source hands over: a transaction, or input that it had to refuse.

use std::time::SystemTime;

use serde::Serialize;

use crate::{CanonicalTransaction, Multiplier, Signature};

text_enum! {
    /// How sure the cluster was of a block. Later variants are surer.
    pub enum Commitment {
        /// One node has seen it.
        Processed = "processed",
        /// A supermajority has voted for it.
        Confirmed = "confirmed",
        /// It cannot be undone.
        Finalized = "finalized",
    }
}

/// Facts that only some sources give. They are kept beside the document, so they do not change its hash.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct BlockContext {
    /// The block's time, in seconds since 1970.
    pub block_time: Option<i64>,
    /// The transaction's position in its block.
    pub transaction_index: Option<u32>,
    /// What it counted against the block's cost limit.
    pub cost_units: Option<u64>,
}

impl BlockContext {
    /// A context with these facts.
    pub fn new(block_time: Option<i64>, transaction_index: Option<u32>, cost_units: Option<u64>) -> Self {
        Self { block_time, transaction_index, cost_units }
    }

    /// What this and a later sighting's context know together. The greater value wins, whatever the order of arrival: a
    /// trimmed block can only understate a position. With `prefers_new`, the new one does where it has a value.
    #[must_use]
    pub fn merged(self, new: Self, prefers_new: bool) -> Self {
        fn pick<T: Ord>(old: Option<T>, new: Option<T>, prefers_new: bool) -> Option<T> {
            if prefers_new { new.or(old) } else { old.max(new) }
        }
        Self {
            block_time: pick(self.block_time, new.block_time, prefers_new),
            transaction_index: pick(self.transaction_index, new.transaction_index, prefers_new),
            cost_units: pick(self.cost_units, new.cost_units, prefers_new),
        }
    }

    /// As seconds this is the year 5138, and as milliseconds 1973. So a time from here up is in a smaller unit.
    pub(crate) const SMALLEST_IN_MILLISECONDS: u64 = 100_000_000_000;

    /// The seconds of a time since 1970 that is in seconds, milliseconds, microseconds or nanoseconds.
    pub fn in_seconds(mut time: u64) -> i64 {
        while time >= Self::SMALLEST_IN_MILLISECONDS {
            time /= 1000;
        }
        time.cast_signed()
    }
}

/// Where input came from and when. It is stored as it is, so keep secrets out of it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// Who supplied it: `file`, or a provider's name.
    pub provider: String,
    /// The scheme, host and port that it was asked from.
    pub endpoint: Option<String>,
    /// How it travelled, such as `file` or `https`.
    pub protocol: Option<String>,
    /// The kind of message, such as `getBlock`.
    pub method: Option<String>,
    /// Where to find it again, such as a file and a line.
    pub origin: Option<String>,
    /// When it was asked for.
    pub requested_at: Option<SystemTime>,
    /// When it arrived.
    pub received_at: Option<SystemTime>,
    /// Its size as it arrived, in bytes.
    pub size: Option<u64>,
}

impl Source {
    /// The `protocol` of files. They name no cluster, and their commitment is only assumed.
    pub const FILE: &str = "file";

    /// A source of which only the provider is known.
    pub fn new(provider: impl Into<String>) -> Self {
        let (endpoint, protocol, method, origin, requested_at, received_at, size) = Default::default();
        Self {
            provider: provider.into(),
            endpoint,
            protocol,
            method,
            origin,
            requested_at,
            received_at,
            size,
        }
    }
}

/// One source's report of one transaction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sighting {
    /// The transaction.
    pub transaction: CanonicalTransaction,
    /// How sure the source was of it.
    pub commitment: Commitment,
    /// What the source knew of its block.
    pub context: BlockContext,
    /// The source.
    pub source: Source,
    /// What its display amounts revealed, which the document leaves out.
    pub multipliers: Vec<Multiplier>,
    /// Which of its node's runs of the slot it is from, if a feed numbers them.
    pub bank: Option<u64>,
}

impl Sighting {
    /// A sighting that knows nothing of the block.
    pub fn new(transaction: CanonicalTransaction, commitment: Commitment, source: Source) -> Self {
        let (context, multipliers, bank) = Default::default();
        Self { transaction, commitment, context, source, multipliers, bank }
    }
}

/// Input that cannot be stored as a transaction. It displays as its origin, cause and remedy.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The stable name of the cause, such as `no_slot`.
    pub code: &'static str,
    /// What is wrong.
    pub cause: String,
    /// What to do about it.
    pub remedy: &'static str,
    /// The transaction's signature, if that much could be read.
    pub signature: Option<Signature>,
    /// The input itself, unless it was over a limit.
    pub payload: Option<Vec<u8>>,
    /// Where it came from.
    pub source: Source,
}

impl Refusal {
    /// A refusal with no signature and no payload.
    pub fn new(code: &'static str, cause: impl Into<String>, remedy: &'static str, source: Source) -> Self {
        Self { code, cause: cause.into(), remedy, signature: None, payload: None, source }
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(origin) = &self.source.origin {
            write!(f, "{origin}: ")?;
        }
        write!(f, "{}; {}", self.cause, self.remedy)
    }
}

impl std::error::Error for Refusal {}

/// One item from a source.
pub type Input = Result<Sighting, Box<Refusal>>;

text_enum! {
    /// What became of an input.
    pub enum ObservationStatus {
        /// It was the first sighting of its signature.
        New = "new",
        /// It agrees with the stored document and adds nothing to it.
        Duplicate = "duplicate",
        /// It agrees and knows more, so the document grew.
        Enriched = "enriched",
        /// It disagrees and took over. The old document is in quarantine.
        Replaced = "replaced",
        /// It disagrees and is in quarantine. The stored document stays.
        Conflict = "conflict",
        /// It could not be read, and is in quarantine.
        Rejected = "rejected",
        /// It was asked for, and did not come.
        Failed = "failed",
        /// It is from a fork that was abandoned, or that another of its landings outranks. It is in quarantine.
        Forked = "forked",
    }
}
