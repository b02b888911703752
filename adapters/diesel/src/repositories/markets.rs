//! The port that reads trades and candles.

use kb_sol_engine::StoreError;
use kb_sol_engine::internal::{Candle, MarketFilter, MarketReader, Page, Resolution, StoredTrade};

use crate::Store;
use crate::entities::candle::CandleRow;
use crate::entities::trade::TradeRow;

impl MarketReader for Store<'_> {
    fn trades(
        &self,
        filter: &MarketFilter,
        page: Page<'_, StoredTrade>,
    ) -> Result<Vec<StoredTrade>, StoreError> {
        let rows = on_backend!(self, |db| db.read(|conn| Ok(queries::trades::page(conn, filter, page)?)))?;
        rows.into_iter().map(TradeRow::load).collect()
    }

    fn candles(
        &self,
        filter: &MarketFilter,
        resolution: Resolution,
        page: Page<'_, Candle>,
    ) -> Result<Vec<Candle>, StoreError> {
        let rows = on_backend!(self, |db| db
            .read(|conn| Ok(queries::candles::page(conn, filter, resolution, page)?)))?;
        rows.into_iter().map(CandleRow::load).collect()
    }
}
