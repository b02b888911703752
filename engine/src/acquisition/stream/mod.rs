//! Fills the store from live feeds.
//!
//! Each feed has a [`CoverageTracker`]. A [`StreamWriter`] commits their updates with the coverage that they earn.
//! That is the coverage of a backfill of blocks with the same filter, so such a backfill fills a stream's gaps. A
//! [`StreamRepair`] does so while the stream runs. Below `finalized`, a [`FinalityTracker`] for each connection
//! settles what it has sent.

mod checkpoint;
mod finality;
mod repair;
mod tracker;
mod writer;

pub use finality::FinalityTracker;
pub use repair::StreamRepair;
pub use tracker::CoverageTracker;
pub use writer::StreamWriter;
