//! The port that reads trades and candles.

use std::collections::{BTreeMap, BTreeSet};

use kb_sol_engine::internal::{Candle, MarketFilter, MarketReader, Page, Resolution, StoredTrade};
use kb_sol_engine::{Pubkey, StoreError};

use crate::Store;
use crate::entities::candle::CandleRow;
use crate::entities::trade::TradeRow;
use crate::entities::{load, parse};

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

    fn decimals(&self, mints: &BTreeSet<Pubkey>) -> Result<BTreeMap<Pubkey, u8>, StoreError> {
        let mints: Vec<_> = mints.iter().map(Pubkey::as_str).collect();
        let rows = on_backend!(self, |db| db.read(|conn| Ok(queries::catalogs::decimals(conn, &mints)?)))?;
        rows.into_iter().map(|(mint, decimals)| Ok((parse(mint)?, load(decimals)?))).collect()
    }
}
