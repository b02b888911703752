//! Changes to a dataset's rows, in the order in which they were committed.
//!
//! A [`Feed`] gives each transaction whose rows have changed, with the rows that it has now. A reader that keeps the
//! last [`Cursor`] and goes on [after](Feed::after) it misses nothing and sees nothing twice.
//!
//! The log holds only the latest change of each transaction in each dataset, and no copy of current rows. A reader
//! takes entries and rows from one snapshot, so they agree.

mod changes;
mod cursor;
mod former_rows;
pub(crate) mod log;
mod reader;
pub(crate) mod retention;
mod selection;

pub(crate) use changes::{Changes, Touch};
pub use cursor::Cursor;
pub use reader::{Advance, Change, Feed, FeedError};
pub use retention::RETENTION;
