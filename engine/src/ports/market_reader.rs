//! Reads of trades and candles.

use crate::StoreError;
use crate::trades::candles::{Candle, Resolution};
use crate::trades::stored::{MarketFilter, Page, StoredTrade};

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
}
