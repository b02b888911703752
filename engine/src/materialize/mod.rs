//! From a transaction's calls and events to the rows of datasets: trades, routes, candles, and your own.
//!
//! A [`Venue`] finds the swaps of a program. A [`Dataset`] turns what is [`Derived`] of a transaction into a table.

mod candles;
mod dataset;
mod derived;
mod failed_swaps;
mod launches;
mod liquidity;
mod metadata;
mod pair;
mod place;
mod routes;
mod swaps;
mod thin_pools;
mod ticks;
mod trades;
mod transfers;
mod usd;
pub(crate) mod usd_rates;
mod venue;
mod whole;

pub use candles::{Candle, Resolution};
pub use dataset::Dataset;
pub(crate) use dataset::{AnyDataset, erase};
pub use derived::{Derived, VenueSwaps};
pub use failed_swaps::{FailedSwap, FailedSwaps, SwapRequest};
pub use launches::{Graduation, Launch};
pub use liquidity::{LiquidityEvent, LiquidityKind};
pub use metadata::MetadataEvent;
pub(crate) use pair::is_quote;
pub use pair::{Pair, QUOTES, Side};
pub use place::Place;
pub use routes::{Route, Routes};
pub(crate) use swaps::is_tip_account;
pub use swaps::{Attribution, Swap, TraderSwaps};
pub use ticks::{Candles, Tick};
pub use trades::{Trade, Trades};
pub use transfers::{Transfer, TransferKind, Transfers};
pub use usd::{Usd, UsdPrice};
pub use venue::*;
pub use whole::WholeAmount;

use crate::store::{Row, Table};

/// The datasets that every [`Pipeline`](crate::Pipeline) has. Each sees the rows of those before it.
pub(crate) fn built_in() -> Vec<std::sync::Arc<dyn AnyDataset>> {
    vec![erase(Trades), erase(Routes), erase(Transfers), erase(TraderSwaps), erase(FailedSwaps)]
}

/// Their tables, and those of the datasets that need knowledge of programs, which `kb_sol_decoders` has.
pub(crate) fn built_in_tables() -> Vec<Table<'static>> {
    let of_programs = [LiquidityEvent::TABLE, Launch::TABLE, Graduation::TABLE, MetadataEvent::TABLE];
    built_in().iter().map(|dataset| dataset.table()).chain(of_programs).collect()
}

/// The tables of the built-in datasets whose rows have their transaction's block time and position.
pub(crate) fn dated_tables() -> Vec<Table<'static>> {
    built_in_tables().into_iter().filter(|table| table.columns.contains(&Trade::block_time)).collect()
}
