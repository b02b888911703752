//! The feed's changes as JSON.

use kb_sol_engine::Signature;
use kb_sol_engine::feed::{Change, Cursor};
use kb_sol_engine::materialize::{FailedSwap, Graduation, Launch, LiquidityEvent, Usd};
use kb_sol_engine::read::Listed;
use serde::Serialize;

use crate::{Record, Sheet, Valued};

/// A record that the feed can give.
pub trait Followed: Record {
    /// The row of its dataset.
    type Row: Listed;

    /// This is the argument of [`Change::map`].
    fn of_change(row: Self::Row, usd: Option<Usd>) -> Self;
}

impl<R: Listed + Record> Followed for Valued<R> {
    type Row = R;

    fn of_change(row: R, usd: Option<Usd>) -> Self {
        Self { row, usd }
    }
}

macro_rules! followed_as_they_are {
    ($($row:ty),*) => {$(
        impl Followed for $row {
            type Row = Self;

            fn of_change(row: Self, _: Option<Usd>) -> Self {
                row
            }
        }
    )*};
}

followed_as_they_are!(FailedSwap, Graduation, Launch, LiquidityEvent);

/// One change.
#[derive(Debug, Serialize)]
pub struct ChangeLine {
    cursor: Cursor,
    signature: Signature,
    rows: Sheet,
    provisional: bool,
}

impl ChangeLine {
    /// Its rows are as their listing gives them.
    pub fn new<R: Followed>(change: &Change<R>) -> Self {
        let (cursor, signature, provisional) = (change.cursor, change.signature, change.is_provisional);
        Self { cursor, signature, rows: Sheet::of_transaction(&change.rows, provisional), provisional }
    }
}
