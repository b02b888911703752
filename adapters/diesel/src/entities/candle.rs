//! `kb_sol_agg_pair_candles`, and the marks that make candles and catalogs stale.

use diesel::prelude::*;
use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::{Candle, Pair};

use super::{Result, load, parse, store};
use crate::schema::{pair_candles, stale_markets};
use crate::sql_types::Integer;

#[derive(Insertable, QueryableByName)]
#[diesel(table_name = pair_candles, treat_none_as_default_value = false)]
pub(crate) struct CandleRow {
    base_mint: String,
    quote_mint: String,
    resolution: String,
    start_time: i64,
    open: f64,
    high: f64,
    low: f64,
    close: f64,
    base_volume: Integer,
    quote_volume: Integer,
    trade_count: i64,
}

impl CandleRow {
    pub(crate) fn new(candle: Candle) -> Result<Self> {
        let Candle { start_time, open, high, low, close, .. } = candle;
        Ok(Self {
            base_mint: candle.pair.base_mint.to_string(),
            quote_mint: candle.pair.quote_mint.to_string(),
            resolution: candle.resolution.to_string(),
            start_time,
            open,
            high,
            low,
            close,
            base_volume: Integer(candle.base_volume),
            quote_volume: Integer(candle.quote_volume),
            trade_count: store(candle.trade_count)?,
        })
    }

    pub(crate) fn load(self) -> Result<Candle> {
        let Self { start_time, open, high, low, close, .. } = self;
        Ok(Candle {
            pair: pair(&self.base_mint, &self.quote_mint)?,
            resolution: parse(self.resolution)?,
            start_time,
            open,
            high,
            low,
            close,
            base_volume: self.base_volume.0,
            quote_volume: self.quote_volume.0,
            trade_count: load(self.trade_count)?,
        })
    }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = stale_markets)]
pub(crate) struct StaleMarketRow {
    pub(crate) id: i64,
    pool: String,
    base_mint: String,
    quote_mint: String,
    block_time: Option<i64>,
}

/// Where and when a trade came, went or changed.
pub(crate) struct StaleMarket {
    pub(crate) pool: Pubkey,
    pub(crate) pair: Pair,
    pub(crate) block_time: Option<i64>,
}

impl StaleMarketRow {
    pub(crate) fn load(&self) -> Result<StaleMarket> {
        let pair = pair(&self.base_mint, &self.quote_mint)?;
        Ok(StaleMarket { pool: parse(&self.pool)?, pair, block_time: self.block_time })
    }
}

fn pair(base_mint: &str, quote_mint: &str) -> Result<Pair> {
    Ok(Pair { base_mint: parse(base_mint)?, quote_mint: parse(quote_mint)? })
}
