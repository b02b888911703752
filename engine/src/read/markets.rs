//! Candles.

use std::collections::{BTreeMap, BTreeSet};

use super::filter::MarketFilter;
use super::listing::Page;
use crate::Pubkey;
use crate::aggregates::catalogs::{PoolRow, TokenRow, of_pairs};
use crate::materialize::{Candle, Pair, Resolution, Trade};
use crate::store::{self, Field, Query, Result, Session, Storage, next};

/// Candles, by time and then pair.
pub fn candles(
    storage: &dyn Storage,
    filter: &MarketFilter,
    resolution: Resolution,
    page: Page<'_, Candle>,
) -> Result<Vec<Candle>> {
    let mut query = Query::of::<Candle>().equal(Candle::resolution, &resolution).order(&[Candle::start_time]);
    if filter.pair.is_none() {
        query.order.extend([Candle::base_mint, Candle::quote_mint]);
    }
    if let Page::After(Some(row), _) = page {
        let place = [row.start_time.to_value(), row.base_mint.to_value(), row.quote_mint.to_value()];
        query.after = place.into_iter().take(query.order.len()).map(|value| value.into_owned()).collect();
    }
    let mut candles = store::read(storage, |session| {
        let (pairs, mut candles) = (chosen_pairs(session, filter)?, Vec::<Candle>::new());
        let query = filter.in_times(page.limit(query.clone()), Candle::start_time);
        for walk in filter.mint_walks(query, [Candle::base_mint, Candle::quote_mint]) {
            candles.extend(session.fetch::<Candle>(&pairs.iter().fold(walk, of_pairs))?);
        }
        Ok(candles)
    })?;
    // A launchpad's own quote can give two mints a pair each way. The busier one opens and closes the two together.
    if let Some(pair) = filter.pair {
        candles
            .iter_mut()
            .filter(|candle| candle.pair() != pair)
            .for_each(|candle| *candle = candle.inverted());
    }
    candles.sort_by_key(|candle| (candle.start_time, candle.pair(), std::cmp::Reverse(candle.trade_count)));
    let same = candles.chunk_by(|a, b| (a.start_time, a.pair()) == (b.start_time, b.pair()));
    Ok(page.cut(same.filter_map(|parts| parts.iter().copied().reduce(Candle::including)).collect()))
}

/// The pairs that the pool and the trader stand for, if either is given.
fn chosen_pairs(session: &mut dyn Session, filter: &MarketFilter) -> Result<Option<BTreeSet<Pair>>> {
    let of_pool = filter.pool.map(|pool| Query::of::<PoolRow>().equal(PoolRow::pool, &pool));
    let of_trader = filter.trader.map(|trader| Query::of::<Trade>().equal(Trade::trader, &trader));
    let mut chosen = None;
    for query in of_pool.into_iter().chain(of_trader) {
        let groups = session
            .count(&query.select(&[Trade::base_mint, Trade::quote_mint]), None)?
            .into_iter()
            .map(Vec::into_iter);
        let pairs =
            groups.map(|mut row| Ok(Pair { base_mint: next(&mut row)?, quote_mint: next(&mut row)? }));
        let pairs: BTreeSet<_> = pairs.collect::<Result<_>>()?;
        chosen = Some(chosen.map_or(pairs.clone(), |before| &before & &pairs));
    }
    Ok(chosen)
}

/// The decimals of those of `mints` that the catalog has them for.
pub fn decimals(storage: &dyn Storage, mints: &BTreeSet<Pubkey>) -> Result<BTreeMap<Pubkey, u8>> {
    let tokens = store::read(storage, |session| {
        session.fetch::<TokenRow>(&Query::of::<TokenRow>().any_of(TokenRow::mint, mints))
    })?;
    Ok(tokens.into_iter().filter_map(|token| Some((token.mint, token.decimals?))).collect())
}
