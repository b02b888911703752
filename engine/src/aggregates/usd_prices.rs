//! The dollar price of each quote, minute by minute. It follows from that minute's candles alone.

use std::collections::{BTreeMap, BTreeSet};

use super::catalogs::pairs_in;
use super::minutes::{PairTime, starting};
use super::pool_candles::PoolCandle;
use crate::Pubkey;
use crate::materialize::{Candle, Pair, QUOTES, Resolution, UsdPrice, is_quote};
use crate::store::Comparison::Equal;
use crate::store::{Field, OnConflict, Query, Result, Row, Session};

crate::row! {
    #[derive(PartialEq)]
    pub(crate) struct PriceRow in "kb_sol_agg_usd_prices" standalone {
        pub(crate) mint: Pubkey,
        pub(crate) start_time: i64,
        pub(crate) price: f64,
    }
}

/// Prices those minutes again in which a candle between two quotes has changed.
pub(super) fn recompute(session: &mut dyn Session, changed: &BTreeSet<PairTime>) -> Result<()> {
    let starts =
        changed.iter().filter(|(pair, _)| pair.mints().into_iter().all(is_quote)).map(|(_, start)| *start);
    let starts: BTreeSet<_> = starts.collect();
    if starts.is_empty() {
        return Ok(());
    }
    let mut prices = Vec::new();
    for (start_time, candles) in markets(session, &starts)? {
        let row = |(mint, price): (Pubkey, UsdPrice)| PriceRow { mint, start_time, price: price.to_f64() };
        prices.extend(UsdPrice::of_minute(&candles).into_iter().map(row));
    }
    let key = |row: &PriceRow| (row.mint, row.start_time);
    let stored = session.fetch::<PriceRow>(&Query::of::<PriceRow>().any_of(PriceRow::start_time, &starts))?;
    let mut outdated: BTreeMap<_, _> = stored.into_iter().map(|row| (key(&row), row)).collect();
    prices.retain(|row| outdated.remove(&key(row)).as_ref() != Some(row));
    session.put(&prices, OnConflict::Update(2))?;
    let keys = outdated.keys().map(|(mint, start)| [mint.to_value(), start.to_value()]);
    let filters = [(PriceRow::mint, Equal), (PriceRow::start_time, Equal)];
    session.remove(&Query::of::<PriceRow>().for_each(&filters, keys)).map(drop)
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
