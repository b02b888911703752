//! Trades and candles.

use std::collections::{BTreeMap, BTreeSet};

use crate::Pubkey;
use crate::aggregates::catalogs::{PoolRow, TokenRow, of_pairs};
use crate::materialize::{Candle, Pair, Resolution, Trade};
use crate::store::{self, Column, Comparison, Field, Query, Result, Session, Storage, next};

/// Conditions that must all hold. The default selects everything.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct MarketFilter {
    /// It is between these two mints. Rows are given with this base and this quote, whichever way they are stored.
    pub pair: Option<Pair>,
    /// It is in this pool. For candles, the pool stands for its pair.
    pub pool: Option<Pubkey>,
    /// It has this mint on either side.
    pub mint: Option<Pubkey>,
    /// It is by this trader. For candles, the trader stands for the pairs that it traded.
    pub trader: Option<Pubkey>,
    /// At this second since 1970 or later.
    pub since: Option<i64>,
    /// Before this second.
    pub until: Option<i64>,
}

/// Which part of a listing to give. Rows come in the listing's order either way.
#[derive(Debug)]
pub enum Page<'a, T> {
    /// At most so many, after this one or from the start.
    After(Option<&'a T>, u32),
    /// So many at its end.
    Last(u32),
}

impl<T> Page<'_, T> {
    fn limit(&self, query: Query) -> Query {
        match *self {
            Self::After(_, limit) => query.limit(limit.into()),
            Self::Last(limit) => query.descending().limit(limit.into()),
        }
    }

    fn cut(&self, mut rows: Vec<T>) -> Vec<T> {
        match *self {
            Self::After(_, limit) => rows.truncate(limit as usize),
            Self::Last(limit) => drop(rows.drain(..rows.len().saturating_sub(limit as usize))),
        }
        rows
    }
}

impl MarketFilter {
    /// The queries whose rows together meet the conditions on mints and on `time`. Each can walk one index.
    fn walks(&self, mut query: Query, time: Column) -> Vec<Query> {
        for (bound, comparison) in [(self.since, Comparison::AtLeast), (self.until, Comparison::Less)] {
            query = bound.iter().fold(query, |query, bound| query.filter(time, comparison, bound));
        }
        let of_pair = |pair: Pair| {
            query.clone().equal(Trade::base_mint, &pair.base_mint).equal(Trade::quote_mint, &pair.quote_mint)
        };
        match (self.pair, self.mint) {
            (Some(pair), Some(mint)) if !pair.mints().contains(&mint) => Vec::new(),
            (Some(pair), _) => BTreeSet::from([pair, pair.inverted()]).into_iter().map(of_pair).collect(),
            (None, Some(mint)) => vec![
                query.clone().equal(Trade::base_mint, &mint),
                query.equal(Trade::quote_mint, &mint).filter(Trade::base_mint, Comparison::NotEqual, &mint),
            ],
            (None, None) => vec![query],
        }
    }

    fn trade_walks(&self) -> Vec<Query> {
        let keys = [(Trade::pool, self.pool), (Trade::trader, self.trader)]
            .into_iter()
            .filter(|(_, key)| key.is_some());
        self.walks(
            keys.fold(Query::of::<Trade>(), |query, (column, key)| query.equal(column, &key)),
            Trade::block_time,
        )
    }
}

/// Trades in the order in which they happened: by slot, by position in the block (unknown last), and in call order.
pub fn trades(storage: &dyn Storage, filter: &MarketFilter, page: Page<'_, Trade>) -> Result<Vec<Trade>> {
    let after = if let Page::After(row, _) = page { row } else { None };
    let mut trades = store::read(storage, |session| {
        let mut trades = Vec::<Trade>::new();
        // The indexes give slots in order. The page's slots are read whole, and sorted here.
        for walk in filter.trade_walks() {
            let later = walk.clone().within(Column::SLOT, &(after.map_or(0, |row| row.slot + 1)..=u64::MAX));
            let mut slots: Vec<u64> =
                session.column(page.limit(later.order(&[Column::SLOT])), Column::SLOT)?;
            slots.extend(after.map(|row| row.slot));
            if let (Some(first), Some(last)) = (slots.iter().min(), slots.iter().max()) {
                trades.extend(session.fetch::<Trade>(&walk.within(Column::SLOT, &(*first..=*last)))?);
            }
        }
        Ok(trades)
    })?;
    trades.retain(|trade| Some(trade.order()) > after.map(Trade::order));
    trades.sort_by_cached_key(Trade::order);
    let as_asked = |trade: Trade| match filter.pair {
        Some(pair) if pair != trade.pair() => trade.priced_in(pair.quote_mint),
        _ => trade,
    };
    Ok(page.cut(trades).into_iter().map(as_asked).collect())
}

/// How many trades meet the other conditions and have no block time, so that no time condition or candle has them.
pub fn undated_trades(storage: &dyn Storage, filter: &MarketFilter) -> Result<u64> {
    let walks = MarketFilter { since: None, until: None, ..filter.clone() }.trade_walks();
    store::read(storage, |session| {
        let undated =
            walks.iter().map(|walk| walk.clone().select(&[]).equal(Trade::block_time, &None::<i64>));
        undated.map(|query| next::<u64>(&mut session.count(&query, None)?.into_iter().flatten())).sum()
    })
}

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
        for walk in filter.walks(page.limit(query.clone()), Candle::start_time) {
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
