//! The rules of filling a store from a node or a live feed, and of knowing which slots it holds in full.
//!
//! They have no clock and no threads. `kb-sol-runtime` supplies those through [`Host`] and [`Requester`], and
//! its `Indexer` is the usual way to run them.

mod backfill;
mod blocks;
mod cluster;
pub(crate) mod coverage;
mod error;
mod event;
mod follow;
mod history;
mod host;
mod recorder;
mod scope;
mod session;
mod settlement;
pub(crate) mod stream;
mod wallets;

pub use cluster::{ClusterCheck, SlotGuard};
pub use coverage::{Span, SpanState, overlay};
pub use error::AcquisitionError;
pub use event::RunEvent;
pub use follow::Follower;
pub use host::{Host, Requester};
pub use recorder::{Batch, input_size};
pub use scope::{AcquisitionOptions, Target};
pub(crate) use scope::{scopes_with_all_of, with_commitment};
pub use session::Acquisition;
pub use settlement::Settler;
pub use stream::{CoverageTracker, FinalityTracker, StreamRepair, StreamWriter};
