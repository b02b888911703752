//! Minutes whose trades were deleted with no [`Tick`] kept. Only their candle says what they held.

use crate::materialize::{Candle, Tick};
use crate::store::{Row, Table};

/// Those candles, as they stood.
pub(crate) const PRUNED_CANDLES: Table<'static> =
    Table::new("kb_sol_agg_pruned_candles", Candle::TABLE.columns).standalone();

/// A price that was inverted can be off in its last digit.
const MARGIN: f64 = 1.0 + 1e-9;

/// Sorts a minute's known trades into those that its pruned candle counts, and the others.
pub(super) struct PrunedMinute {
    pub(super) candle: Candle,
    counted: Vec<Tick>,
    /// The candle's base and quote volumes without them.
    other_volumes: [i128; 2],
    /// The candle's different prices that none of `counted` has. Each stands for one of its other trades.
    unmatched_prices: Vec<f64>,
}

fn is_between(price: f64, low: f64, high: f64) -> bool {
    (low / MARGIN..=high * MARGIN).contains(&price)
}

impl PrunedMinute {
    pub(super) fn new(candle: Candle) -> Self {
        let mut prices =
            Vec::from_iter([candle.open, candle.high, candle.low, candle.close].into_iter().flatten());
        prices.sort_by(f64::total_cmp);
        prices.dedup_by(|a, b| is_between(*a, *b, *b));
        Self {
            candle,
            counted: Vec::new(),
            other_volumes: [candle.base_volume, candle.quote_volume],
            unmatched_prices: prices,
        }
    }

    /// Takes `tick` for one of the candle's trades, and says so, if the candle's prices, volumes and count allow that.
    pub(super) fn absorb(&mut self, tick: Tick) -> bool {
        let Candle { low: Some(low), high: Some(high), trade_count, .. } = self.candle else { return false };
        let Some(price) = tick.price.filter(|price| is_between(*price, low, high)) else { return false };
        let Some(others) = trade_count.checked_sub(self.counted.len() as u64 + 1) else { return false };
        let [base, quote] = self.other_volumes;
        let left = [base - i128::from(tick.base_amount), quote - i128::from(tick.quote_amount)];
        let mut unmatched = self.unmatched_prices.clone();
        unmatched.retain(|known| !is_between(price, *known, *known));
        let fits = unmatched.len() as u64 <= others
            && if others == 0 { left == [0, 0] } else { left.iter().all(|volume| *volume > 0) };
        if fits {
            self.counted.push(tick);
            (self.other_volumes, self.unmatched_prices) = (left, unmatched);
        }
        fits
    }

    /// Its trades, if all of them are back.
    pub(super) fn trades(&self) -> Option<&[Tick]> {
        (self.counted.len() as u64 == self.candle.trade_count).then_some(&self.counted)
    }
}
