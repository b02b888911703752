//! Reads of trades and candles.

use std::collections::{BTreeMap, BTreeSet};

use crate::materialize::candles::{Candle, Resolution};
use crate::materialize::stored::{MarketFilter, Page, StoredTrade};
use crate::{Pubkey, StoreError};

/// Gives trades and candles.
pub trait MarketReader {
    /// Trades, in the order in which they happened.
    fn trades(
        &self,
        filter: &MarketFilter,
        page: Page<'_, StoredTrade>,
    ) -> Result<Vec<StoredTrade>, StoreError>;

    /// Candles, by time and then pair. A pool stands for its pair, and a trader for the pairs that it traded.
    fn candles(
        &self,
        filter: &MarketFilter,
        resolution: Resolution,
        page: Page<'_, Candle>,
    ) -> Result<Vec<Candle>, StoreError>;

    /// The decimals of those of `mints` that the catalog has them for.
    fn decimals(&self, mints: &BTreeSet<Pubkey>) -> Result<BTreeMap<Pubkey, u8>, StoreError>;
}
