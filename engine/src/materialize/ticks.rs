//! What candles are made of.

use std::collections::BTreeSet;

use super::candles::{Candle, Resolution};
use super::dataset::Dataset;
use super::pair::{Pair, Side};
use super::place::Place;
use super::thin_pools::{Part, PriceRanges};
use super::trades::Trade;
use crate::{Diagnostic, Pubkey, Signature};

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
        /// This and the side are unknown for a trade that was pruned before they were kept.
        pub(crate) pool: Option<Pubkey>,
        side: Option<Side>,
    }
}

/// The dataset of one-minute [`Candle`]s. [`Candle::roll_up`] makes the longer ones.
#[derive(Debug, Clone, Copy)]
pub struct Candles;

impl Dataset<[Tick]> for Candles {
    type Row = Candle;

    fn version(&self) -> &str {
        "3"
    }

    fn rows(&self, ticks: &[Tick]) -> Result<Vec<Candle>, Diagnostic> {
        let mut ticks: Vec<_> = ticks.iter().collect();
        ticks.sort_by_key(|tick| tick.order());
        Ok(Tick::roll_up(ticks, Resolution::Minute))
    }
}

impl Tick {
    /// A trade with no block time is in no candle.
    pub fn of(trade: &Trade) -> Option<Self> {
        let (base_amount, quote_amount) = trade.side.arrange(trade.input_amount, trade.output_amount);
        Some(Self {
            signature: trade.signature,
            slot: trade.slot,
            block_time: trade.block_time?,
            transaction_index: trade.transaction_index,
            execution_index: trade.execution_index,
            leg_index: trade.leg_index,
            base_mint: trade.base_mint,
            quote_mint: trade.quote_mint,
            base_amount,
            quote_amount,
            price: trade.candle_price(),
            pool: Some(trade.pool),
            side: Some(trade.side),
        })
    }

    pub(crate) fn pair(&self) -> Pair {
        Pair { base_mint: self.base_mint, quote_mint: self.quote_mint }
    }

    /// A transaction's trades in one pair count either as stored or as pruned, and pruned ones come first.
    pub(crate) fn not_yet_pruned(mut stored: Vec<Self>, pruned: &[Self]) -> Vec<Self> {
        let kept: BTreeSet<_> = pruned.iter().map(|tick| (tick.signature, tick.pair())).collect();
        stored.retain(|tick| !kept.contains(&(tick.signature, tick.pair())));
        stored
    }

    pub(crate) fn inverted(self) -> Self {
        Self {
            base_mint: self.quote_mint,
            quote_mint: self.base_mint,
            base_amount: self.quote_amount,
            quote_amount: self.base_amount,
            price: self.price.map(f64::recip),
            side: self.side.map(|side| if side == Side::Buy { Side::Sell } else { Side::Buy }),
            ..self
        }
    }

    pub(crate) fn order(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (self.execution_index, self.leg_index))
    }

    /// The candles of `ticks`, which are in order and make up whole minutes of a pair or of a pool.
    pub(crate) fn roll_up<'a>(
        ticks: impl IntoIterator<Item = &'a Self>,
        resolution: Resolution,
    ) -> Vec<Candle> {
        Self::roll_up_beside(ticks, &[], resolution)
    }

    /// The same where `others` stand for the rest of those minutes. They only help to tell which prices are stray.
    pub(crate) fn roll_up_beside<'a>(
        ticks: impl IntoIterator<Item = &'a Self>,
        others: &[Part],
        resolution: Resolution,
    ) -> Vec<Candle> {
        let parts = Vec::from_iter(ticks.into_iter().map(|tick| (tick.pool, tick.to_candle())));
        let ranges = PriceRanges::of(parts.iter().chain(others));
        Candle::roll_up(parts.into_iter().map(|(_, part)| ranges.apply(part)), resolution)
    }

    fn to_candle(self) -> Candle {
        let (price, base, quote) = (self.price, i128::from(self.base_amount), i128::from(self.quote_amount));
        let on = |side, amount| self.side.map(|own| if own == side { amount } else { 0 });
        let candle = Candle {
            start_time: self.block_time,
            resolution: Resolution::Second,
            base_mint: self.base_mint,
            quote_mint: self.quote_mint,
            open: price,
            high: price,
            low: price,
            close: price,
            base_volume: base,
            quote_volume: quote,
            trade_count: 1,
            vwap: price,
            buy_base_volume: on(Side::Buy, base),
            buy_quote_volume: on(Side::Buy, quote),
            sell_base_volume: on(Side::Sell, base),
            sell_quote_volume: on(Side::Sell, quote),
            priced_base_volume: Some(base),
            priced_quote_volume: Some(quote),
        };
        candle.without_dust_prices()
    }
}
