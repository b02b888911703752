//! Why a run cannot go on.

use crate::sources::SourceError;
use crate::{Signature, StoreError};

/// Why a run cannot go on. What it stored so far stays.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum AcquisitionError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Source(#[from] Box<SourceError>),
    #[error(
        "the endpoint is on another cluster: its genesis hash is {found}, and the database's is {stored}"
    )]
    OtherCluster { stored: String, found: String },
    #[error(
        "{feed} is on another cluster than the node, or the node is far behind it: the node is at slot {tip}, \
         and does not have the feed's transaction {signature} of slot {slot}"
    )]
    FeedOfOtherCluster { feed: String, signature: Box<Signature>, slot: u64, tip: u64 },
    #[error("the endpoint's pages of history go round in a circle at {0}; use another endpoint")]
    RepeatingCursor(Box<Signature>),
}

pub(super) type Result<T> = std::result::Result<T, AcquisitionError>;
