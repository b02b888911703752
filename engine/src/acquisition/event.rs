//! What a run tells its observer.

use std::time::Duration;

use crate::sources::SourceError;
use crate::{Input, ObservationStatus, Report, Signature};

/// Something that happened in a run.
#[derive(Debug)]
#[non_exhaustive]
pub enum RunEvent<'a> {
    /// This many more slots or transactions are to be asked for, or have come and wait to be stored.
    Planned(u64),
    /// This many of them are done with.
    Advanced(u64),
    /// An input was committed.
    Stored(&'a Input, ObservationStatus),
    /// The rows that follow from some transactions were committed.
    Derived(Box<Report>),
    /// This many transactions did not match the filter.
    Filtered(u64),
    /// Coverage that ends at this slot was committed.
    Covered(u64),
    /// The newest slot of a feed or of the node.
    Tip {
        /// The feed's name, or `None` for the node.
        feed: Option<&'a str>,
        /// The slot.
        slot: u64,
    },
    /// A slot or a transaction could not be had.
    Missing(&'a SourceError),
    /// The node did not give a block's time.
    NoBlockTime(&'a SourceError),
    /// A request failed, and is sent again after this pause.
    Retrying(&'a SourceError, Duration),
    /// A connection or a poll failed.
    SourceFailed(&'a SourceError),
    /// A live feed is about to connect.
    Connecting {
        /// The feed's name.
        feed: &'a str,
        /// Whether this run has connected to it before.
        is_reconnection: bool,
    },
    /// Evidence about their slots has made this many provisional transactions final.
    Finalized(u64),
    /// A provisional transaction has left the store, because its fork was abandoned.
    Retracted {
        /// The transaction.
        signature: &'a Signature,
        /// The slot that it was in.
        slot: u64,
    },
}
