//! `trades` and `candles`.

use anyhow::Result;
use kb_sol_engine::materialize::Candle;
use kb_sol_engine::read::{self, Page};

use super::listing::list;
use crate::Exit;
use crate::args::{Candles, Global, Listing};
use crate::render::CandleView;

pub(super) fn trades(global: &Global, args: &Listing) -> Result<Exit> {
    list(global, args, |store, filter, page| read::trades(store, filter, page))
}

pub(super) fn candles(global: &Global, args: &Candles) -> Result<Exit> {
    list(global, &args.listing, |store, filter, page: Page<'_, CandleView>| {
        let page = match page {
            Page::After(row, limit) => Page::After(row.map(|row| &row.candle), limit),
            Page::Last(limit) => Page::Last(limit),
        };
        let candles = read::candles(store, filter, args.resolution, page)?;
        let mints = candles.iter().flat_map(|candle| candle.pair().mints());
        let decimals = read::decimals(store, &mints.collect())?;
        let view = |candle: Candle| CandleView {
            base_decimals: decimals.get(&candle.base_mint).copied(),
            quote_decimals: decimals.get(&candle.quote_mint).copied(),
            candle,
        };
        Ok(candles.into_iter().map(view).collect())
    })
}
