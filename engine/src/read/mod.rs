//! Reads of a store: trades, candles, wallets, programs and counts. Each runs on one snapshot.

mod addresses;
mod bookmark;
mod candles;
mod coverage;
mod decoding;
mod filter;
mod history;
mod launches;
mod listing;
mod markets;
mod pnl;
mod providers;
mod provisional;
mod status;
mod swaps;
mod tokens;
mod top;
mod trades;
mod transactions;
mod transfers;
mod undeclared;
pub(crate) mod usd;
mod usd_candles;
mod wallets;

pub use addresses::{Identity, Pool, identity, pairs_with, tokens_with_symbol};
pub use bookmark::Bookmark;
pub use candles::candles;
pub use coverage::covered_spans;
pub use decoding::{ProgramFilter, RankedProgram, events, idls, processors, programs};
pub use filter::{Condition, MarketFilter};
pub use history::{History, HistoryGap, history};
pub use launches::graduations;
pub(crate) use listing::tables_of;
pub use listing::{Listed, Page, TokenAmount, has_undated, list};
pub use markets::decimals;
pub use pnl::{Pnl, PnlFigures, TokenPnl, pnl};
pub use providers::{Provider, providers};
pub use provisional::provisional;
pub use status::{
    Extent, extent, has_failures, has_pending_work, has_queued_work, has_unfilled, status, tables,
};
pub use tokens::{TokenDisplay, token_displays};
pub use top::{Ranked, Ranking, top};
pub use trades::{trades, undated_trades};
pub use transactions::{Involving, TransactionEntry, transactions};
pub use undeclared::{UndeclaredProgram, undeclared_programs};
pub use usd::{UsdPrices, usd_values};
pub use usd_candles::{UsdCandle, candles_with_usd};
pub use wallets::{Activity, Change, Movement, Wallet, activity, unwatch_wallet, wallets, watch_wallet};

pub use crate::aggregates::usage_totals::{DiscriminatorUsage, ProgramUsage};
pub use crate::store::tables::Processor;
use crate::store::{self, Query, Result, Row, Storage};

/// The rows of `query`, which was made [of](Query::of) `R`. This is how a dataset of your own is read back.
pub fn rows<R: Row>(storage: &dyn Storage, query: &Query) -> Result<Vec<R>> {
    store::read(storage, |session| session.fetch(query))
}
