//! Candles, from trades and from each other.

use std::collections::{BTreeMap, BTreeSet};

use super::dataset::Dataset;
use super::pair::Pair;
use super::place::Place;
use super::trades::Trade;
use crate::{Diagnostic, Pubkey, Signature};

/// A trade sets a price only if rounding its amounts to whole base units can have moved that by at most this share.
const MAX_ROUNDING_ERROR: f64 = 0.001;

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
    pub(crate) const ALL: [Self; 4] = [Self::Minute, Self::FiveMinutes, Self::Hour, Self::Day];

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

crate::row! {
    /// A pair's prices and volumes over one span. It has no prices if all its trades are dust.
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
        /// The base traded, in base units.
        pub base_volume: i128,
        /// The quote traded, in base units.
        pub quote_volume: i128,
        /// How many trades it has.
        pub trade_count: u64,
    }
}

crate::row! {
    /// What a candle needs of a trade. When `prune` deletes a trade it keeps this, so the candle can still be computed.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct Tick in "kb_sol_agg_pruned_trades" standalone {
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) block_time: i64,
        pub(crate) transaction_index: Option<u32>,
        execution_index: u32,
        leg_index: u32,
        pub(crate) base_mint: Pubkey,
        pub(crate) quote_mint: Pubkey,
        pub(crate) base_amount: u64 as Amount,
        pub(crate) quote_amount: u64 as Amount,
        pub(crate) price: Option<f64>,
    }
}

/// The dataset of one-minute [`Candle`]s. [`Candle::roll_up`] makes the longer ones.
#[derive(Debug, Clone, Copy)]
pub struct Candles;

impl Dataset<[Tick]> for Candles {
    type Row = Candle;

    fn version(&self) -> &str {
        "2"
    }

    fn rows(&self, ticks: &[Tick]) -> Result<Vec<Candle>, Diagnostic> {
        let mut ticks: Vec<_> = ticks.iter().collect();
        ticks.sort_by_key(|tick| tick.order());
        Ok(Candle::roll_up(ticks.into_iter().map(|tick| tick.to_candle()), Resolution::Minute))
    }
}

impl Tick {
    /// A trade with no block time is in no candle.
    pub fn of(trade: &Trade) -> Option<Self> {
        let (base_amount, quote_amount) = trade.side.arrange(trade.input_amount, trade.output_amount);
        let Trade {
            signature,
            slot,
            transaction_index,
            execution_index,
            leg_index,
            base_mint,
            quote_mint,
            price,
            ..
        } = *trade;
        let block_time = trade.block_time?;
        Some(Self {
            signature,
            slot,
            block_time,
            transaction_index,
            execution_index,
            leg_index,
            base_mint,
            quote_mint,
            base_amount,
            quote_amount,
            price,
        })
    }

    pub(crate) fn pair(&self) -> Pair {
        Pair { base_mint: self.base_mint, quote_mint: self.quote_mint }
    }

    /// A transaction's trades in one pair count either as stored or as pruned, and pruned ones come first.
    pub(crate) fn not_yet_pruned(trades: &[Trade], pruned: &[Self]) -> Vec<Self> {
        let kept: BTreeSet<_> = pruned.iter().map(|tick| (tick.signature, tick.pair())).collect();
        trades
            .iter()
            .filter(|trade| !kept.contains(&(trade.signature, trade.pair())))
            .filter_map(Self::of)
            .collect()
    }

    pub(crate) fn inverted(self) -> Self {
        let (base_amount, quote_amount) = (self.quote_amount, self.base_amount);
        let Pair { base_mint, quote_mint } = self.pair().inverted();
        Self { base_mint, quote_mint, base_amount, quote_amount, price: self.price.map(f64::recip), ..self }
    }

    pub(crate) fn order(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.execution_index, self.leg_index))
    }

    fn to_candle(self) -> Candle {
        let Self { base_mint, quote_mint, price, .. } = self;
        let candle = Candle {
            start_time: self.block_time,
            resolution: Resolution::Minute,
            base_mint,
            quote_mint,
            open: price,
            high: price,
            low: price,
            close: price,
            base_volume: self.base_amount.into(),
            quote_volume: self.quote_amount.into(),
            trade_count: 1,
        };
        candle.without_dust_prices()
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

    /// The same candle, with the base as the quote.
    pub fn inverted(self) -> Self {
        let [open, high, low, close] =
            [self.open, self.low, self.high, self.close].map(|price| price.map(f64::recip));
        let (Pair { base_mint, quote_mint }, base_volume, quote_volume) =
            (self.pair().inverted(), self.quote_volume, self.base_volume);
        Self { base_mint, quote_mint, open, high, low, close, base_volume, quote_volume, ..self }
    }

    fn followed_by(self, next: Self) -> Self {
        Self {
            open: self.open.or(next.open),
            high: self.high.into_iter().chain(next.high).reduce(f64::max),
            low: self.low.into_iter().chain(next.low).reduce(f64::min),
            close: next.close.or(self.close),
            base_volume: self.base_volume + next.base_volume,
            quote_volume: self.quote_volume + next.quote_volume,
            trade_count: self.trade_count + next.trade_count,
            ..self
        }
    }

    /// Adds the trades of a candle of the same span, where it is not known which came first.
    pub(crate) fn including(self, other: Self) -> Self {
        Self { close: self.close.or(other.close), ..self.followed_by(other) }
    }

    /// Each amount may be one base unit off, and the errors of a quotient add up.
    pub(crate) fn without_dust_prices(self) -> Self {
        let error = 1.0 / self.base_volume as f64 + 1.0 / self.quote_volume as f64;
        if error <= MAX_ROUNDING_ERROR {
            self
        } else {
            Self { open: None, high: None, low: None, close: None, ..self }
        }
    }
}
