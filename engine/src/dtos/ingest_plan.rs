//! The writes that a batch of input calls for. The engine plans them, and a store carries them out.
#![allow(missing_docs)]

use std::borrow::Cow;

use crate::acquisition::coverage::Span;
use crate::{Commitment, Digest, ObservationStatus, RawTransaction, Signature, Source};

/// A raw row with its document, where that was asked for and is still in the store.
#[derive(Debug, Clone)]
pub struct StoredRaw {
    pub raw: RawTransaction,
    pub canonical_json: Option<String>,
}

#[derive(Debug, Default)]
pub struct IngestPlan<'a> {
    /// At most one for each signature, in signature order.
    pub writes: Vec<RawWrite<'a>>,
    /// One for each input, in its order, and then one for each failed request.
    pub observations: Vec<Observation<'a>>,
    pub quarantine: Vec<Quarantined<'a>>,
    pub progress: Option<Progress<'a>>,
}

/// Coverage that commits with the rows. The spans are in order.
#[derive(Debug, Clone, Copy)]
pub struct Progress<'a> {
    pub scope: &'a str,
    pub spans: &'a [Span],
    /// Whether they replace even what is settled.
    pub is_reset: bool,
}

#[derive(Debug)]
pub struct RawWrite<'a> {
    pub change: RawChange,
    pub raw: RawTransaction,
    /// `None` leaves the stored document as it is.
    pub canonical_json: Option<Cow<'a, str>>,
}

/// Each variant includes the effects of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum RawChange {
    /// The hash stays. The block context is copied to the core row.
    Annotate,
    /// The hash changes, and the last diagnostic goes.
    Enrich,
    /// The graph goes too.
    Replace,
    /// There was no row.
    Insert,
}

#[derive(Debug)]
pub struct Observation<'a> {
    pub status: ObservationStatus,
    pub signature: Option<Signature>,
    pub slot: Option<u64>,
    pub commitment: Option<Commitment>,
    pub canonical_hash: Option<Digest>,
    pub error_code: Option<&'a str>,
    pub source: &'a Source,
}

#[derive(Debug)]
pub struct Quarantined<'a> {
    /// The hash of the payload, or of the origin where there is none. A store keeps one row for each.
    pub content_hash: Digest,
    pub reason: &'a str,
    pub message: Cow<'a, str>,
    pub signature: Option<Signature>,
    pub origin: &'a str,
    pub payload: Option<Cow<'a, [u8]>>,
}
