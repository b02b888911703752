//! The dollar price of each quote, minute by minute. It follows from the candles of that minute and of those near it.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::catalogs::pairs_in;
use super::minutes::{PairTime, starting};
use super::pool_candles::PoolCandle;
use crate::Pubkey;
use crate::materialize::usd_rates::{self, MintTime, NEIGHBOURHOOD, Rate};
use crate::materialize::{Candle, Pair, QUOTES, Resolution, is_quote};
use crate::store::Comparison::{AtLeast, AtMost, Equal};
use crate::store::{Field, OnConflict, Query, Result, Row, Session};

crate::row! {
    #[derive(PartialEq)]
    pub(crate) struct PriceRow in "kb_sol_agg_usd_prices" standalone {
        pub(crate) mint: Pubkey,
        pub(crate) start_time: i64,
        pub(crate) price: f64,
        /// This and the weight are the minute's own [`Rate`].
        rate: f64,
        weight: f64,
    }
}

/// Prices those minutes again in which a candle between two quotes has changed, and their neighbours.
pub(super) fn recompute(session: &mut dyn Session, changed: &BTreeSet<PairTime>) -> Result<()> {
    let starts =
        changed.iter().filter(|(pair, _)| pair.mints().into_iter().all(is_quote)).map(|(_, start)| *start);
    let starts: BTreeSet<_> = starts.collect();
    if starts.is_empty() {
        return Ok(());
    }
    // A changed minute can change its neighbours' prices, and those depend on their own neighbours.
    let mut outdated = stored_near(session, &starts, 2 * NEIGHBOURHOOD)?;
    let kept = outdated.iter().filter(|((_, start), _)| !starts.contains(start));
    let mut rates: BTreeMap<_, _> =
        kept.map(|(key, row)| (*key, Rate { value: row.rate, weight: row.weight })).collect();
    for (start, candles) in markets(session, &starts)? {
        rates.extend(Rate::of_minute(&candles).into_iter().map(|(mint, rate)| ((mint, start), rate)));
    }
    let is_affected = |(_, start): &MintTime| starts.range(around(*start, NEIGHBOURHOOD)).next().is_some();
    let row = |(&(mint, start_time), rate): (&MintTime, &Rate)| {
        let price = usd_rates::price(&rates, (mint, start_time))?.to_f64();
        Some(PriceRow { mint, start_time, price, rate: rate.value, weight: rate.weight })
    };
    let mut prices = Vec::from_iter(rates.iter().filter(|(key, _)| is_affected(key)).filter_map(row));
    outdated.retain(|key, _| is_affected(key));
    prices.retain(|row| outdated.remove(&(row.mint, row.start_time)).as_ref() != Some(row));
    session.put(&prices, OnConflict::Update(2))?;
    let keys = outdated.keys().map(|(mint, start)| [mint.to_value(), start.to_value()]);
    let filters = [(PriceRow::mint, Equal), (PriceRow::start_time, Equal)];
    session.remove(&Query::of::<PriceRow>().for_each(&filters, keys)).map(drop)
}

fn around(start: i64, seconds: i64) -> RangeInclusive<i64> {
    start.saturating_sub(seconds)..=start.saturating_add(seconds)
}

/// The rows that start up to so many seconds from one of `starts`.
fn stored_near(
    session: &mut dyn Session,
    starts: &BTreeSet<i64>,
    seconds: i64,
) -> Result<BTreeMap<MintTime, PriceRow>> {
    let mut ranges = Vec::<(i64, i64)>::new();
    for (first, last) in starts.iter().map(|start| around(*start, seconds).into_inner()) {
        match ranges.last_mut() {
            Some((_, end)) if first <= *end => *end = last,
            _ => ranges.push((first, last)),
        }
    }
    let filters = [(PriceRow::start_time, AtLeast), (PriceRow::start_time, AtMost)];
    let keys = ranges.iter().map(|(first, last)| [first.to_value(), last.to_value()]);
    let rows = session.fetch::<PriceRow>(&Query::of::<PriceRow>().for_each(&filters, keys))?;
    Ok(rows.into_iter().map(|row| ((row.mint, row.start_time), row)).collect())
}

/// For each minute, the candles of the pools between two quotes. A pair that has trades of unknown pools counts as one pool.
fn markets(session: &mut dyn Session, starts: &BTreeSet<i64>) -> Result<BTreeMap<i64, Vec<Candle>>> {
    let possible = QUOTES.iter().enumerate().flat_map(|(rank, &(_, base_mint))| {
        QUOTES[..rank].iter().map(move |&(_, quote_mint)| Pair { base_mint, quote_mint })
    });
    let traded = pairs_in(session, Candle::TABLE, &possible.collect())?;
    let spans = Vec::from_iter(traded.iter().flat_map(|pair| starts.iter().map(|start| (*pair, *start))));
    let minutes = Query::of::<Candle>().equal(Candle::resolution, &Resolution::Minute);
    let pairs: Vec<Candle> = session.fetch(&starting(minutes, &spans))?;

    let span_of = |candle: &Candle| (candle.pair(), candle.start_time);
    let mut pools: BTreeMap<_, _> = pairs.iter().map(|candle| (span_of(candle), Vec::new())).collect();
    for PoolCandle { candle, .. } in session.fetch(&starting(PoolCandle::minutes(), pools.keys()))? {
        pools.entry(span_of(&candle)).or_default().push(candle);
    }
    let mut markets = BTreeMap::<_, Vec<_>>::new();
    for pair in pairs {
        let is_whole =
            |pools: &Vec<Candle>| pools.iter().map(|pool| pool.trade_count).sum::<u64>() == pair.trade_count;
        let parts = pools.remove(&span_of(&pair)).filter(is_whole).unwrap_or_else(|| vec![pair]);
        markets.entry(pair.start_time).or_default().extend(parts);
    }
    Ok(markets)
}
