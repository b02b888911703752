//! Trades and candles.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Candle, Trade};
use kb_sol_engine::read::{Condition, UsdCandle};
use kb_sol_engine::store::{Column, ColumnType};
use serde_json::Value;

use super::{FOR_PEOPLE, Record, columns_of, dollars, for_people, optional, values_of};

/// So many of a candle's columns come before its decimals.
const BEFORE_DECIMALS: usize = 11;

impl Record for Trade {
    fn columns() -> impl Iterator<Item = Column> {
        columns_of::<Self>().chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        let sides = (self.side).arrange(
            (Some(self.input_amount), self.input_decimals),
            (Some(self.output_amount), self.output_decimals),
        );
        values_of(self).chain(for_people(self.block_time, sides.into())).collect()
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.pair().mints().into()
    }
}

/// A candle, with the decimals that its volumes are read by.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct CandleView {
    /// The candle.
    pub candle: Candle,
    /// What it comes to in dollars.
    pub usd: UsdCandle,
    /// Its pool, unless it is of all of its pair's pools.
    pub pool: Option<Pubkey>,
    /// Those of its base.
    pub base_decimals: Option<u8>,
    /// Those of its quote.
    pub quote_decimals: Option<u8>,
}

impl CandleView {
    /// The conditions that candles cannot be filtered by.
    pub const REFUSED: &[Condition] =
        &[Condition::Slots, Condition::Venue, Condition::Side, Condition::Amount, Condition::Usd];
}

impl Record for CandleView {
    fn columns() -> impl Iterator<Item = Column> {
        let decimals = ["base_decimals", "quote_decimals"].map(|name| optional(name, ColumnType::Integer));
        let in_dollars = ["open_usd", "high_usd", "low_usd", "close_usd", "volume_usd"];
        let own = || columns_of::<Candle>();
        (own().take(BEFORE_DECIMALS).chain(decimals))
            .chain(own().skip(BEFORE_DECIMALS))
            .chain([optional("pool", ColumnType::Text)])
            .chain(in_dollars.map(|name| optional(name, ColumnType::Float)))
            .chain(FOR_PEOPLE)
    }

    fn values(&self) -> Vec<Value> {
        let Self { candle, usd, base_decimals, quote_decimals, pool } = *self;
        let mut values = Vec::from_iter(values_of(&candle));
        values.splice(BEFORE_DECIMALS..BEFORE_DECIMALS, [base_decimals.into(), quote_decimals.into()]);
        values.push(pool.map(|pool| pool.to_string()).into());
        values.extend([usd.open, usd.high, usd.low, usd.close].map(Value::from));
        values.push(dollars(usd.volume));
        let sides = [(Some(candle.base_volume), base_decimals), (Some(candle.quote_volume), quote_decimals)];
        values.extend(for_people(Some(candle.start_time), sides));
        values
    }

    fn mints(&self) -> Vec<Pubkey> {
        self.candle.pair().mints().into()
    }
}
