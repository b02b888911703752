//! How trades between the quotes give each its dollar price.
//!
//! Anyone can trade at any price in a pool of their own, so the further a price is from the others, the more weight it needs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::candles::Candle;
use super::pair::QUOTES;
use super::usd::{UsdPrice, decimals_of, is_stablecoin};
use super::venue::WRAPPED_SOL;
use crate::Pubkey;

/// A minute is checked against those that start up to so many seconds from it. That is twice as far as a price serves,
/// so any two that compete for a row have been compared.
pub(crate) const NEIGHBOURHOOD: i64 = 30 * 60;
/// A rate that is within this share of another needs no weight to stand against it.
const TOLERANCE: f64 = 0.01;
/// A stablecoin's pool stands against par as if that had this weight.
const WEIGHT_OF_PAR: f64 = 100_000.0;

/// What a whole token was traded for: dollars, or SOL for staked SOL.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rate {
    pub(crate) value: f64,
    /// The geometric mean of the two sides, in whole tokens, so that an absurd price is not a way to weigh more.
    pub(crate) weight: f64,
}

/// A quote, and the start of a minute.
pub(crate) type MintTime = (Pubkey, i64);

fn is_staked(mint: Pubkey) -> bool {
    mint != WRAPPED_SOL && !is_stablecoin(mint)
}

/// The rates that a pool can give `mint`, and the least that it must trade on the quote's side.
fn limits(mint: Pubkey) -> (RangeInclusive<f64>, f64) {
    match mint {
        WRAPPED_SOL => (0.01..=100_000.0, 1.0),
        _ if is_stablecoin(mint) => (0.5..=2.0, 1000.0),
        _ => (0.5..=3.0, 0.01),
    }
}

impl Rate {
    /// The rates that one minute gives, from a candle for each pool. Stablecoins come first, and price what follows
    /// them. Staked SOL has a rate only if SOL has.
    pub(crate) fn of_minute(pools: &[Candle]) -> BTreeMap<Pubkey, Self> {
        let mut rates = BTreeMap::<Pubkey, Self>::new();
        for &(_, mint) in QUOTES {
            let worth = |quote: Pubkey| match is_staked(mint) {
                true => (quote == WRAPPED_SOL && rates.contains_key(&quote)).then_some(1.0),
                false => is_stablecoin(quote).then(|| rates.get(&quote).map_or(1.0, |rate| rate.value)),
            };
            let own = pools.iter().filter(|pool| pool.base_mint == mint);
            let own = own.filter_map(|pool| Self::of_pool(pool, worth(pool.quote_mint)?)).collect();
            rates.extend(median(own).map(|rate| (mint, rate)));
        }
        rates
    }

    /// From the mean price of `pool`, where one of its quote is worth `worth`.
    fn of_pool(pool: &Candle, worth: f64) -> Option<Self> {
        let whole =
            |mint, units: Option<i128>| Some(units? as f64 / 10_u64.pow(decimals_of(mint)?.into()) as f64);
        let base = whole(pool.base_mint, pool.priced_base_volume)?;
        let quote = whole(pool.quote_mint, pool.priced_quote_volume)? * worth;
        let rate = Self { value: pool.vwap? * worth, weight: (base * quote).sqrt() };
        let (bounds, least) = limits(pool.base_mint);
        let is_credible = !is_stablecoin(pool.base_mint) || rate.stands_against(1.0, WEIGHT_OF_PAR);
        (bounds.contains(&rate.value) && quote >= least && is_credible).then_some(rate)
    }

    /// To be a tenth off `other` takes a tenth of its weight.
    fn stands_against(self, other: f64, weight: f64) -> bool {
        let distance = 1.0 - self.value.min(other) / self.value.max(other);
        distance <= TOLERANCE.max(self.weight / weight)
    }
}

/// The weighted median, with the weight of all that are within the tolerance of it.
fn median(mut rates: Vec<Rate>) -> Option<Rate> {
    rates.sort_unstable_by(|a, b| a.value.total_cmp(&b.value).then(a.weight.total_cmp(&b.weight)));
    let (total, mut so_far) = (rates.iter().map(|rate| rate.weight).sum::<f64>(), 0.0);
    let middle = rates.iter().find(|rate| {
        so_far += rate.weight;
        2.0 * so_far >= total
    });
    let value = middle?.value;
    let agreeing = rates.iter().filter(|rate| rate.stands_against(value, f64::INFINITY));
    Some(Rate { value, weight: agreeing.map(|rate| rate.weight).sum() })
}

/// A minute's own rate if it stands against its neighbours, and else their median.
fn checked(rates: &BTreeMap<MintTime, Rate>, (mint, start): MintTime) -> Option<f64> {
    let own = rates.get(&(mint, start))?;
    let near = (mint, start.saturating_sub(NEIGHBOURHOOD))..=(mint, start.saturating_add(NEIGHBOURHOOD));
    let near = Vec::from_iter(rates.range(near).map(|(_, rate)| *rate));
    let heaviest = near.iter().map(|rate| rate.weight).fold(0.0, f64::max);
    let usual = median(near)?.value;
    Some(if own.stands_against(usual, heaviest) { own.value } else { usual })
}

/// The dollar price of a minute that has a rate.
pub(crate) fn price(rates: &BTreeMap<MintTime, Rate>, (mint, start): MintTime) -> Option<UsdPrice> {
    let worth = if is_staked(mint) { checked(rates, (WRAPPED_SOL, start))? } else { 1.0 };
    UsdPrice::from_f64(mint, checked(rates, (mint, start))? * worth)
}
