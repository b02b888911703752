//! Keeps a small trade at a stray price, in a pool that hardly trades, out of its pair's prices.

use std::collections::BTreeMap;

use super::candles::{Candle, Resolution};
use super::pair::Pair;
use crate::Pubkey;

/// A pool is thin in a minute if the product of its priced volumes is so many times below the largest pool's. At
/// the same price, that is a twentieth of the volume. A price that inflates one side shrinks the other.
const THINNESS: f64 = 400.0;
/// A thin pool's price counts up to this factor beyond those of the other pools.
const MARGIN: f64 = 1.01;

/// A candle of a minute or less, and its pool. All that have none count as one pool.
pub(crate) type Part = (Option<Pubkey>, Candle);

/// The lowest and the highest price of the pools that are not thin, for each pair and minute.
pub(super) struct PriceRanges(BTreeMap<(Pair, i64), (f64, f64)>);

fn minute_of(part: &Candle) -> (Pair, i64) {
    (part.pair(), Resolution::Minute.span_at(part.start_time).start)
}

impl PriceRanges {
    /// From all the parts of some minutes, in any order.
    pub(super) fn of<'a>(parts: impl Iterator<Item = &'a Part>) -> Self {
        let mut minutes = BTreeMap::<_, BTreeMap<_, Candle>>::new();
        for (pool, part) in parts.filter(|(_, part)| part.close.is_some()) {
            let whole = minutes.entry(minute_of(part)).or_default().entry(*pool);
            whole.and_modify(|whole| *whole = whole.including(*part)).or_insert(*part);
        }
        let size = |pool: &Candle| {
            pool.priced_base_volume.unwrap_or(pool.base_volume) as f64
                * pool.priced_quote_volume.unwrap_or(pool.quote_volume) as f64
        };
        let ranges = minutes.into_iter().filter_map(|(minute, pools)| {
            let largest = pools.values().map(size).fold(0.0, f64::max);
            let deep = pools.values().filter(|pool| size(pool) * THINNESS >= largest);
            let ranges = deep.filter_map(|pool| pool.low.zip(pool.high));
            Some((minute, ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?))
        });
        Self(ranges.collect())
    }

    /// The candle of one trade, with no price if that is a stray one.
    pub(super) fn apply(&self, trade: Candle) -> Candle {
        match (trade.close, self.0.get(&minute_of(&trade))) {
            (Some(price), Some(&(low, high))) if price > high * MARGIN || price * MARGIN < low => {
                trade.without_prices()
            }
            _ => trade,
        }
    }
}
