//! Candles, and how short ones make up longer ones.

use std::collections::BTreeMap;

use super::pair::Pair;
use crate::Pubkey;

/// A trade sets a price only if rounding its amounts to whole base units can have moved that by at most this share.
const MAX_ROUNDING_ERROR: f64 = 0.001;

text_enum! {
    /// How long a candle lasts. Each is made of whole ones of the resolution before it.
    pub enum Resolution {
        /// A second.
        Second = "1s",
        /// A minute.
        Minute = "1m",
        /// Five minutes.
        FiveMinutes = "5m",
        /// A quarter of an hour.
        FifteenMinutes = "15m",
        /// An hour.
        Hour = "1h",
        /// A day in UTC.
        Day = "1d",
    }
}

impl Resolution {
    /// Those that a store keeps for a pair, from the finest. A read works the others out.
    pub(crate) const STORED: [Self; 4] = [Self::Minute, Self::FiveMinutes, Self::Hour, Self::Day];

    pub(crate) fn seconds(self) -> i64 {
        match self {
            Self::Second => 1,
            Self::Minute => 60,
            Self::FiveMinutes => 300,
            Self::FifteenMinutes => 900,
            Self::Hour => 3600,
            Self::Day => 86_400,
        }
    }

    /// The seconds that the candle at `time` spans.
    pub fn span_at(self, time: i64) -> std::ops::Range<i64> {
        let start = time.saturating_sub(time.rem_euclid(self.seconds()));
        start..start.saturating_add(self.seconds())
    }
}

crate::row! {
    /// The prices and volumes of a pair, or of one of its pools, over one span. Volumes are in base units.
    ///
    /// Dust, inferred trades and a thin pool's stray trades set no price, so a candle may have none. A volume that is
    /// `None` is unknown, because an earlier release pruned some of the trades or the store is not migrated yet.
    #[derive(Debug, Clone, Copy, PartialEq)]
    #[non_exhaustive]
    pub struct Candle in "kb_sol_agg_pair_candles" standalone {
        /// When it starts, in seconds since 1970.
        pub start_time: i64,
        /// How long it lasts.
        pub resolution: Resolution,
        /// What is bought and sold.
        pub base_mint: Pubkey,
        /// What it is priced in.
        pub quote_mint: Pubkey,
        /// The first price.
        pub open: Option<f64>,
        /// The highest price.
        pub high: Option<f64>,
        /// The lowest price.
        pub low: Option<f64>,
        /// The last price.
        pub close: Option<f64>,
        /// The base traded.
        pub base_volume: i128,
        /// The quote traded.
        pub quote_volume: i128,
        /// How many trades it has.
        pub trade_count: u64,
        /// The mean of the prices, weighted by the base traded at each.
        pub vwap: Option<f64>,
        /// The base that traders bought.
        pub buy_base_volume: Option<i128>,
        /// The quote that they paid for it.
        pub buy_quote_volume: Option<i128>,
        /// The base that traders sold.
        pub sell_base_volume: Option<i128>,
        /// The quote that they got for it.
        pub sell_quote_volume: Option<i128>,
        /// The base of the trades that set a price, which is the weight of `vwap`.
        pub priced_base_volume: Option<i128>,
        /// The quote of those trades.
        pub priced_quote_volume: Option<i128>,
    }
}

impl Candle {
    /// Its base and its quote.
    pub fn pair(&self) -> Pair {
        Pair { base_mint: self.base_mint, quote_mint: self.quote_mint }
    }

    /// The candles of `resolution` that `parts` make up. The parts of each pair must be in order.
    pub fn roll_up(parts: impl IntoIterator<Item = Self>, resolution: Resolution) -> Vec<Self> {
        let mut candles = BTreeMap::<_, Self>::new();
        for part in parts {
            let start_time = resolution.span_at(part.start_time).start;
            let whole = candles.entry((start_time, part.pair()));
            whole.and_modify(|whole| *whole = whole.followed_by(part)).or_insert(Self {
                start_time,
                resolution,
                ..part
            });
        }
        candles.into_values().collect()
    }

    /// The same candle, with the base as the quote. Who bought the one sold the other.
    pub fn inverted(self) -> Self {
        let [open, high, low, close, vwap] =
            [self.open, self.low, self.high, self.close, self.vwap].map(|price| price.map(f64::recip));
        Self {
            base_mint: self.quote_mint,
            quote_mint: self.base_mint,
            open,
            high,
            low,
            close,
            base_volume: self.quote_volume,
            quote_volume: self.base_volume,
            vwap,
            buy_base_volume: self.sell_quote_volume,
            buy_quote_volume: self.sell_base_volume,
            sell_base_volume: self.buy_quote_volume,
            sell_quote_volume: self.buy_base_volume,
            priced_base_volume: self.priced_quote_volume,
            priced_quote_volume: self.priced_base_volume,
            ..self
        }
    }

    fn followed_by(self, next: Self) -> Self {
        let sum = |volume: fn(&Self) -> Option<i128>| Some(volume(&self)? + volume(&next)?);
        Self {
            open: self.open.or(next.open),
            high: self.high.into_iter().chain(next.high).reduce(f64::max),
            low: self.low.into_iter().chain(next.low).reduce(f64::min),
            close: next.close.or(self.close),
            base_volume: self.base_volume + next.base_volume,
            quote_volume: self.quote_volume + next.quote_volume,
            trade_count: self.trade_count + next.trade_count,
            vwap: self.vwap_with(next),
            buy_base_volume: sum(|part| part.buy_base_volume),
            buy_quote_volume: sum(|part| part.buy_quote_volume),
            sell_base_volume: sum(|part| part.sell_base_volume),
            sell_quote_volume: sum(|part| part.sell_quote_volume),
            priced_base_volume: sum(|part| part.priced_base_volume),
            priced_quote_volume: sum(|part| part.priced_quote_volume),
            ..self
        }
    }

    fn vwap_with(self, other: Self) -> Option<f64> {
        let (Some(a), Some(b)) = (self.vwap, other.vwap) else { return self.vwap.or(other.vwap) };
        let (of_a, of_b) = (self.priced_base_volume? as f64, other.priced_base_volume? as f64);
        // Rounding must not carry a mean past the prices that it is of.
        Some(((a * of_a + b * of_b) / (of_a + of_b)).max(a.min(b)).min(a.max(b)))
    }

    /// Adds the trades of a candle of the same span, where it is not known which came first.
    pub(crate) fn including(self, other: Self) -> Self {
        Self { close: self.close.or(other.close), ..self.followed_by(other) }
    }

    /// Each amount may be one base unit off, and the errors of a quotient add up.
    pub(crate) fn without_dust_prices(self) -> Self {
        let error = 1.0 / self.base_volume as f64 + 1.0 / self.quote_volume as f64;
        if error <= MAX_ROUNDING_ERROR && self.close.is_some() { self } else { self.without_prices() }
    }

    pub(super) fn without_prices(self) -> Self {
        let (priced_base_volume, priced_quote_volume) = (Some(0), Some(0));
        let [open, high, low, close, vwap] = [None; 5];
        Self { open, high, low, close, vwap, priced_base_volume, priced_quote_volume, ..self }
    }
}
