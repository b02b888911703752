//! Candles of pairs and of pools, at every resolution.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Range;

use super::addresses::pairs_with_in;
use super::bookmark::Bookmark;
use super::filter::{Condition, MarketFilter};
use super::listing::{Bounds, Page};
use crate::Pubkey;
use crate::Tables;
use crate::aggregates::catalogs::of_pairs;
use crate::aggregates::minutes;
use crate::aggregates::pool_candles::PoolCandle;
use crate::materialize::{Candle, Pair, Resolution, Tick, Trade};
use crate::store::Comparison::{AtLeast, Less};
use crate::store::choice;
use crate::store::{self, PAGE_ROWS, Query, Result, Row, Session, Storage, next};

/// About so many rows are read at once to be added up.
pub(super) const PARTS_AT_ONCE: u64 = 10 * PAGE_ROWS;

/// Candles, by time and then pair. They are those of the filter's pool if it has one, and else of all of a pair's pools.
///
/// A candle counts at its start. The filter can have no condition on slots, venue, side or size.
pub fn candles(
    storage: &dyn Storage,
    filter: &MarketFilter,
    resolution: Resolution,
    page: Page<'_, Candle>,
) -> Result<Vec<Candle>> {
    store::read(storage, |session| candles_in(session, filter, resolution, &page))
}

pub(super) fn candles_in(
    session: &mut dyn Session,
    filter: &MarketFilter,
    resolution: Resolution,
    page: &Page<'_, Candle>,
) -> Result<Vec<Candle>> {
    filter.allow(&[Condition::Pair, Condition::Pool, Condition::Mint, Condition::Trader, Condition::Time])?;
    choice::require(session, Tables::TRADES)?;
    let bounds @ Bounds { after, before, wanted, is_descending } = page.bounds(place, Bookmark::candle)?;
    let source = Source::new(session, filter, resolution)?;
    let first = filter.since.max(after.map(|(start, _)| start)).unwrap_or(i64::MIN);
    let end = before.map_or(i64::MAX, |(start, _)| start.saturating_add(1));
    let starts = first..filter.until.unwrap_or(i64::MAX).min(end);
    let mut left = source.span_at(starts.start).start..source.span_at(starts.end.saturating_sub(1)).end;
    let mut found = Vec::new();
    // Each window of time is read whole, so that no candle lacks a part.
    while found.len() < wanted
        && let Some(edge) = source.reach(session, &left, wanted - found.len(), is_descending)?
    {
        let window;
        (window, left) = match is_descending {
            true => (edge.start..left.end, left.start..edge.start),
            false => (left.start..edge.end, edge.end..left.end),
        };
        let candles = as_asked(source.candles(session, &window)?, filter.pair).into_iter();
        found.extend(
            candles.filter(|candle| starts.contains(&candle.start_time) && bounds.contains(place(candle))),
        );
    }
    found.sort_by_key(place);
    Ok(bounds.cut(found))
}

fn place(candle: &Candle) -> (i64, Pair) {
    (candle.start_time, candle.pair())
}

/// The stored candles of pairs at `resolution`, or the minutes of `pool`.
pub(super) fn stored(pool: Option<Pubkey>, resolution: Resolution) -> Query {
    match pool {
        Some(pool) => PoolCandle::minutes().equal(PoolCandle::POOL, &pool).select(Candle::TABLE.columns),
        None => Query::of::<Candle>().equal(Candle::resolution, &resolution),
    }
}

/// The queries whose candles together are those of `query` that meet the conditions on mints.
///
/// No index has a mint's candles by time, but one has each pair's. A mint with many pairs is common among all candles.
pub(super) fn walks(session: &mut dyn Session, filter: &MarketFilter, query: Query) -> Result<Vec<Query>> {
    const MANY_PAIRS: usize = 32;
    let is_of_all_pairs =
        query.table == Candle::TABLE.name && query.key_filters.is_empty() && filter.pair.is_none();
    let mint = filter.mint.filter(|_| is_of_all_pairs);
    let pairs = mint.map(|mint| pairs_with_in(session, &mint, MANY_PAIRS)).transpose()?;
    let of_pair = |pair: Pair| {
        query.clone().equal(Candle::base_mint, &pair.base_mint).equal(Candle::quote_mint, &pair.quote_mint)
    };
    Ok(match pairs.filter(|pairs| pairs.len() < MANY_PAIRS) {
        Some(pairs) => BTreeSet::from_iter(pairs).into_iter().map(of_pair).collect(),
        None => filter.mint_walks(query, [Candle::base_mint, Candle::quote_mint]),
    })
}

/// The stored candles that a listing is made from.
struct Source {
    walks: Vec<Query>,
    pool: Option<Pubkey>,
    stored: Resolution,
    wanted: Resolution,
}

impl Source {
    fn new(session: &mut dyn Session, filter: &MarketFilter, wanted: Resolution) -> Result<Self> {
        let coarsest = Resolution::STORED.into_iter().rfind(|own| *own <= wanted && filter.pool.is_none());
        let resolution = coarsest.unwrap_or(Resolution::Minute);
        let mut query = stored(filter.pool, resolution);
        if let Some(trader) = filter.trader {
            query = of_pairs(query, &pairs_of(session, trader)?);
        }
        let walks = walks(session, filter, query)?;
        Ok(Self { walks, pool: filter.pool, stored: resolution, wanted })
    }

    /// The shortest span around `time` that cuts neither a stored candle nor a wanted one.
    fn span_at(&self, time: i64) -> Range<i64> {
        self.stored.max(self.wanted).span_at(time)
    }

    fn walks_in(&self, times: &Range<i64>) -> Vec<Query> {
        // An open end is left out, for the same reason as in `Query::in_slots`.
        let ends = [(AtLeast, times.start), (Less, times.end)].into_iter();
        let ends = ends.filter(|(comparison, time)| match comparison {
            AtLeast => *time > i64::MIN / 2,
            _ => *time < i64::MAX / 2,
        });
        let narrow = |walk: &Query| {
            let walk = walk.clone().order(&[Candle::start_time]);
            ends.clone()
                .fold(walk, |walk, (comparison, time)| walk.filter(Candle::start_time, comparison, &time))
        };
        self.walks.iter().map(narrow).collect()
    }

    /// The span up to which `times` must be read, from one end, for about `count` candles. There is none if they have none.
    fn reach(
        &self,
        session: &mut dyn Session,
        times: &Range<i64>,
        count: usize,
        is_descending: bool,
    ) -> Result<Option<Range<i64>>> {
        let parts_of_each = (self.wanted.seconds() / self.stored.seconds()).max(1);
        let step = (count as u64 * parts_of_each.cast_unsigned()).min(PARTS_AT_ONCE);
        let mut ahead = Vec::<(i64, u64)>::new();
        for mut walk in self.walks_in(times) {
            walk.is_descending = is_descending;
            for row in session.values(&walk.select(&[Candle::start_time, Candle::trade_count]).limit(step))? {
                let row = &mut row.into_iter();
                ahead.push((next(row)?, next(row)?));
            }
        }
        ahead.sort_unstable_by(|a, b| if is_descending { b.cmp(a) } else { a.cmp(b) });
        // Seconds are made of trades, and a minute may have thousands.
        let (mut edge, mut parts) = (None, 0);
        for (start, trade_count) in ahead.into_iter().take(step as usize) {
            edge = Some(self.span_at(start));
            parts += if self.wanted == Resolution::Second { trade_count } else { 1 };
            if parts >= PARTS_AT_ONCE {
                break;
            }
        }
        Ok(edge)
    }

    fn candles(&self, session: &mut dyn Session, times: &Range<i64>) -> Result<Vec<Candle>> {
        let mut parts = Vec::<Candle>::new();
        for walk in self.walks_in(times) {
            parts.extend(session.fetch::<Candle>(&walk)?);
        }
        if self.wanted != Resolution::Second {
            return Ok(Candle::roll_up(parts, self.wanted));
        }
        let ticks =
            minutes::ticks(session, &parts.iter().map(|part| (part.pair(), part.start_time)).collect())?;
        Ok(Tick::roll_up(
            ticks.iter().filter(|tick| self.pool.is_none() || tick.pool == self.pool),
            self.wanted,
        ))
    }
}

/// A launchpad's own quote can give two mints a pair each way. The busier one opens and closes the two together.
fn as_asked(mut candles: Vec<Candle>, pair: Option<Pair>) -> Vec<Candle> {
    let Some(pair) = pair else { return candles };
    candles.iter_mut().filter(|candle| candle.pair() != pair).for_each(|candle| *candle = candle.inverted());
    candles.sort_by_key(|candle| (candle.start_time, Reverse(candle.trade_count)));
    let same = candles.chunk_by(|a, b| a.start_time == b.start_time);
    same.filter_map(|parts| parts.iter().copied().reduce(Candle::including)).collect()
}

fn pairs_of(session: &mut dyn Session, trader: Pubkey) -> Result<BTreeSet<Pair>> {
    let trades = Query::of::<Trade>().equal(Trade::trader, &trader);
    let groups = session.count(&trades.select(&[Trade::base_mint, Trade::quote_mint]), None)?;
    let groups = groups.into_iter().map(Vec::into_iter);
    groups.map(|mut row| Ok(Pair { base_mint: next(&mut row)?, quote_mint: next(&mut row)? })).collect()
}
