//! Candles, from trades and from each other.

use serde::Serialize;

use super::pair::Pair;
use super::stored::StoredTrade;
use crate::codec::decimal;

text_enum! {
    /// How long a candle lasts. Each is made of whole ones of the resolution before it.
    pub enum Resolution {
        /// A minute.
        Minute = "1m",
        /// Five minutes.
        FiveMinutes = "5m",
        /// An hour.
        Hour = "1h",
        /// A day in UTC.
        Day = "1d",
    }
}

impl Resolution {
    /// From the finest to the coarsest.
    pub const ALL: [Self; 4] = [Self::Minute, Self::FiveMinutes, Self::Hour, Self::Day];

    /// The seconds that the candle at `time` spans.
    pub fn span_at(self, time: i64) -> std::ops::Range<i64> {
        let length = match self {
            Self::Minute => 60,
            Self::FiveMinutes => 300,
            Self::Hour => 3600,
            Self::Day => 86_400,
        };
        let start = time.saturating_sub(time.rem_euclid(length));
        start..start.saturating_add(length)
    }
}

/// A pair's prices and volumes over one span. Volumes are in base units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[allow(missing_docs)]
pub struct Candle {
    pub start_time: i64,
    pub resolution: Resolution,
    #[serde(flatten)]
    pub pair: Pair,
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    #[serde(serialize_with = "decimal")]
    pub base_volume: i128,
    #[serde(serialize_with = "decimal")]
    pub quote_volume: i128,
    pub trade_count: u64,
}

impl Candle {
    /// The minute of one trade. A trade with no time or no price is in no candle.
    pub fn of_trade(trade: &StoredTrade) -> Option<Self> {
        let (price, (base, quote)) =
            (trade.price?, trade.side.arrange(trade.input_amount, trade.output_amount));
        Some(Self {
            start_time: Resolution::Minute.span_at(trade.block_time?).start,
            resolution: Resolution::Minute,
            pair: Pair { base_mint: trade.base_mint, quote_mint: trade.quote_mint },
            open: price,
            high: price,
            low: price,
            close: price,
            base_volume: base.into(),
            quote_volume: quote.into(),
            trade_count: 1,
        })
    }

    /// The candle that `parts`, which are in order and lie in one span of `resolution`, make up.
    pub fn of_parts(resolution: Resolution, parts: impl IntoIterator<Item = Self>) -> Option<Self> {
        let whole = parts.into_iter().reduce(|before, next| Self {
            high: before.high.max(next.high),
            low: before.low.min(next.low),
            close: next.close,
            base_volume: before.base_volume + next.base_volume,
            quote_volume: before.quote_volume + next.quote_volume,
            trade_count: before.trade_count + next.trade_count,
            ..before
        })?;
        Some(Self { resolution, start_time: resolution.span_at(whole.start_time).start, ..whole })
    }
}
