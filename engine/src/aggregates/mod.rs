//! Tables that sum up many transactions. A commit marks what it makes stale, and one writer at a time recomputes that.

pub(crate) mod catalogs;
pub(crate) mod markets;
pub(crate) mod minutes;
pub(crate) mod names;
pub(crate) mod pool_candles;
mod pruned_minutes;
pub(crate) mod rebuild;
pub(crate) mod usage;
mod usage_tally;
pub(crate) mod usage_totals;
pub(crate) mod usd_prices;
