//! Minutes whose trades were deleted with no [`Tick`] kept. Only their candle says what they held.

use super::pool_candles::PoolCandle;
use crate::Pubkey;
use crate::materialize::{Candle, Resolution, Tick};
use crate::store::{Row, Table};

/// Those candles, as they stood. One has a pool if its pair had no other.
pub(crate) const PRUNED_CANDLES: Table<'static> =
    Table::new("kb_sol_agg_pruned_candles", PoolCandle::TABLE.columns).standalone();

/// A price that was inverted can be off in its last digit.
const MARGIN: f64 = 1.0 + 1e-9;

/// Sorts a minute's known trades into those that its pruned candle counts, and the others.
pub(super) struct PrunedMinute {
    pub(super) candle: Candle,
    /// The pools of its trades, if all are known.
    pools: Option<Vec<Pubkey>>,
    counted: u64,
    /// The candle's base and quote volumes without the trades that are counted.
    other_volumes: [i128; 2],
    /// The candle's different prices that no counted trade has. Each stands for one of its other trades.
    unmatched_prices: Vec<f64>,
}

fn is_between(price: f64, low: f64, high: f64) -> bool {
    (low / MARGIN..=high * MARGIN).contains(&price)
}

impl PrunedMinute {
    /// From the rows of one pair and minute, if it has any.
    pub(super) fn new(rows: Vec<PoolCandle>) -> Option<Self> {
        let candle = Candle::roll_up(rows.iter().map(|row| row.candle), Resolution::Minute).pop()?;
        let mut prices =
            Vec::from_iter([candle.open, candle.high, candle.low, candle.close].into_iter().flatten());
        prices.sort_by(f64::total_cmp);
        prices.dedup_by(|a, b| is_between(*a, *b, *b));
        Some(Self {
            candle,
            pools: rows.iter().map(|row| row.pool).collect(),
            counted: 0,
            other_volumes: [candle.base_volume, candle.quote_volume],
            unmatched_prices: prices,
        })
    }

    /// Takes `tick` for one of the candle's trades, and says so, if the candle's pool, prices, volumes and count allow that.
    pub(super) fn absorb(&mut self, tick: &Tick) -> bool {
        let Candle { low: Some(low), high: Some(high), trade_count, .. } = self.candle else { return false };
        if self.pools.as_ref().zip(tick.pool).is_some_and(|(pools, pool)| !pools.contains(&pool)) {
            return false;
        }
        let Some(price) = self.price_of(tick).filter(|price| is_between(*price, low, high)) else {
            return false;
        };
        let Some(others) = trade_count.checked_sub(self.counted + 1) else { return false };
        let [base, quote] = self.other_volumes;
        let left = [base - i128::from(tick.base_amount), quote - i128::from(tick.quote_amount)];
        let mut unmatched = self.unmatched_prices.clone();
        unmatched.retain(|known| !is_between(price, *known, *known));
        let fits = unmatched.len() as u64 <= others
            && if others == 0 { left == [0, 0] } else { left.iter().all(|volume| *volume > 0) };
        if fits {
            (self.counted, self.other_volumes, self.unmatched_prices) = (self.counted + 1, left, unmatched);
        }
        fits
    }

    /// The price that the candle would have for `tick`. Its prices are plain quotients of amounts, whatever fees a
    /// trade's own leaves out, so its mean and its volumes give the factor that the decimals make.
    fn price_of(&self, tick: &Tick) -> Option<f64> {
        let Candle { vwap, base_volume, quote_volume, .. } = self.candle;
        let factor = vwap.map(|vwap| vwap * base_volume as f64 / quote_volume as f64);
        let quotient = tick.quote_amount as f64 / tick.base_amount as f64;
        tick.price.map(|own| factor.map_or(own, |factor| factor * quotient))
    }

    /// Whether all its trades are back.
    pub(super) fn is_whole(&self) -> bool {
        self.counted == self.candle.trade_count
    }
}
