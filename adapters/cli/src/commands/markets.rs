//! `trades` and `candles`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::StoreError;
use kb_sol_engine::materialize::{Candle, Trade};
use kb_sol_engine::read::{self, Listed, MarketFilter, Page};

use super::listing::list;
use super::stages::require_migrated;
use crate::Exit;
use crate::args::{Candles, Global, Listing};
use crate::render::{CandleView, Valued};

pub(super) fn trades(global: &Global, args: &Listing) -> Result<Exit> {
    list(global, args, valued::<Trade>)
}

/// A page of rows, each with its dollar value.
pub(super) fn valued<R: Listed>(
    store: &Store<'_>,
    filter: &MarketFilter,
    page: Page<'_, Valued<R>>,
) -> Result<Vec<Valued<R>>, StoreError> {
    let rows = read::list(store, filter, page.map(|valued| &valued.row))?;
    let values = read::usd_values(store, &rows)?;
    Ok(rows.into_iter().zip(values).map(|(row, usd)| Valued { row, usd }).collect())
}

pub(super) fn candles(global: &Global, args: &Candles) -> Result<Exit> {
    list(global, &args.listing, |store, filter, page: Page<'_, CandleView>| {
        if filter.pool.is_some() {
            require_migrated(store, "a pool's candles")?;
        }
        let candles = read::candles_with_usd(store, filter, args.resolution, page.map(|view| &view.candle))?;
        let mints = candles.iter().flat_map(|(candle, _)| candle.pair().mints());
        let decimals = read::decimals(store, &mints.collect())?;
        let view = |(candle, usd): (Candle, _)| CandleView {
            base_decimals: decimals.get(&candle.base_mint).copied(),
            quote_decimals: decimals.get(&candle.quote_mint).copied(),
            pool: filter.pool,
            candle,
            usd,
        };
        Ok(candles.into_iter().map(view).collect())
    })
}
