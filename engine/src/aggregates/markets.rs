//! Keeps candles and catalogs up to date.
//!
//! A minute is recomputed from its trades, stored and pruned, and each longer span from the resolution before it.

use std::collections::{BTreeMap, BTreeSet};

use super::pruned_minutes::{PRUNED_CANDLES, PrunedMinute};
use super::{catalogs, names};
use crate::Pubkey;
use crate::materialize::{Candle, Candles, Dataset, Pair, Resolution, Tick, Trade};
use crate::store::Comparison::{AtLeast, Equal, Less};
use crate::store::{Column, Field, Lock, OnConflict, PAGE_ROWS, Query, Result, Row, Session, StoreError};

/// The leading columns that name a candle.
const CANDLE_KEY: usize = 4;

crate::row! {
    /// Where and when a trade came, went or changed.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub(crate) struct StaleMarket in "kb_sol_ops_stale_markets" standalone {
        pool: Pubkey,
        base_mint: Pubkey,
        quote_mint: Pubkey,
        block_time: Option<i64>,
    }
}

/// A pair, and a time in one of its candles.
pub(crate) type PairTime = (Pair, i64);

/// Marks the catalog rows and candles that `trades` count in.
pub(crate) fn mark_stale<'a>(
    session: &mut dyn Session,
    trades: impl IntoIterator<Item = &'a Trade>,
) -> Result<()> {
    let mark = |trade: &Trade| StaleMarket {
        pool: trade.pool,
        base_mint: trade.base_mint,
        quote_mint: trade.quote_mint,
        block_time: trade.block_time.map(|time| Resolution::Minute.span_at(time).start),
    };
    session.add(&BTreeSet::from_iter(trades.into_iter().map(mark)))
}

/// The same for pruned trades. They have no pool, and their base stands in for it, which no pool's row has.
pub(crate) fn mark_ticks_stale(session: &mut dyn Session, ticks: &[Tick]) -> Result<()> {
    let mark = |&Tick { base_mint, quote_mint, block_time, .. }: &Tick| StaleMarket {
        pool: base_mint,
        base_mint,
        quote_mint,
        block_time: Some(block_time),
    };
    session.add(&BTreeSet::from_iter(ticks.iter().map(mark)))
}

/// Recomputes the oldest of the stale candles and catalog rows, and says whether there were any.
pub(crate) fn refresh(session: &mut dyn Session) -> Result<bool> {
    session.lock(Lock::Markets, false)?;
    let oldest = Query::of::<StaleMarket>().order(&[Column::ID]).limit(PAGE_ROWS);
    let (ids, marks): (Vec<_>, Vec<StaleMarket>) = session.fetch_with_ids(oldest)?.into_iter().unzip();
    let pair = |mark: &StaleMarket| Pair { base_mint: mark.base_mint, quote_mint: mark.quote_mint };
    let mut stale = Vec::from_iter(marks.iter().filter_map(|mark| Some((pair(mark), mark.block_time?))));
    stale.extend(turn_pruned_minutes(session, &stale)?);
    recompute(session, &stale)?;
    let pairs = marks.iter().map(pair).chain(stale.iter().map(|(pair, _)| *pair)).collect();
    catalogs::recompute(session, marks.iter().map(|mark| mark.pool).collect(), pairs)?;
    session.remove_ids::<StaleMarket>(ids)?;
    Ok(names::refresh(session)? || !marks.is_empty())
}

/// Recomputes the candles of every resolution that hold these times.
pub(crate) fn recompute(session: &mut dyn Session, stale: &[PairTime]) -> Result<()> {
    let mut finer = None;
    for resolution in Resolution::ALL {
        let mut spans: BTreeSet<_> =
            stale.iter().map(|(pair, time)| (*pair, resolution.span_at(*time).start)).collect();
        let stored = |resolution| {
            Query::of::<Candle>().equal(Candle::resolution, &resolution).order(&[Candle::start_time])
        };
        let candles = match finer.replace(resolution) {
            None => minutes(session, &spans)?,
            Some(finer) => Candle::roll_up(
                session.fetch(&within(stored(finer), Candle::start_time, &spans, resolution))?,
                resolution,
            ),
        };
        session.put(&candles, OnConflict::Update(CANDLE_KEY))?;
        for candle in &candles {
            spans.remove(&(candle.pair(), candle.start_time));
        }
        session.remove(&within(stored(resolution), Candle::start_time, &spans, resolution))?;
    }
    Ok(())
}

/// The rows of `query` whose pair and `time` lie in one of `spans`.
fn within(query: Query, time: Column, spans: &BTreeSet<PairTime>, resolution: Resolution) -> Query {
    let key = |(pair, start): &PairTime| {
        let end = resolution.span_at(*start).end;
        [pair.base_mint.to_value(), pair.quote_mint.to_value(), start.to_value(), end.to_value()]
            .map(|value| value.into_owned())
    };
    let filters = [(Candle::base_mint, Equal), (Candle::quote_mint, Equal), (time, AtLeast), (time, Less)];
    query.for_each(&filters, spans.iter().map(key))
}

/// The trades of these minutes, stored and pruned, in order.
fn ticks(session: &mut dyn Session, spans: &BTreeSet<PairTime>) -> Result<Vec<Tick>> {
    let in_spans = |table, time| within(Query::on(table), time, spans, Resolution::Minute);
    let mut ticks: Vec<Tick> = session.fetch(&in_spans(Tick::TABLE, Tick::block_time))?;
    ticks.extend(Tick::not_yet_pruned(&session.fetch(&in_spans(Trade::TABLE, Trade::block_time))?, &ticks));
    ticks.sort_by_cached_key(Tick::order);
    Ok(ticks)
}

fn minute_of(pair: Pair, time: i64) -> PairTime {
    (pair, Resolution::Minute.span_at(time).start)
}

fn pruned_in(spans: &BTreeSet<PairTime>) -> Query {
    within(Query::on(PRUNED_CANDLES), Candle::start_time, spans, Resolution::Minute).order(&[Column::ID])
}

/// A pruned candle cannot know its venue's quote, so it is turned round when all the trades of its minute are. Gives the
/// minutes that this makes stale.
fn turn_pruned_minutes(session: &mut dyn Session, stale: &[PairTime]) -> Result<Vec<PairTime>> {
    let both_ways = |pair: Pair, time| [minute_of(pair, time), minute_of(pair.inverted(), time)];
    let spans = stale.iter().flat_map(|(pair, time)| both_ways(*pair, *time)).collect();
    let mut pruned = session.fetch_with_ids::<Candle>(pruned_in(&spans))?;
    let spans_of = |(_, candle): &(i64, Candle)| both_ways(candle.pair(), candle.start_time);
    let traded = ticks(session, &pruned.iter().flat_map(spans_of).collect())?;
    let traded: BTreeSet<_> = traded.iter().map(|tick| minute_of(tick.pair(), tick.block_time)).collect();
    pruned.retain(|row| spans_of(row).map(|span| traded.contains(&span)) == [false, true]);

    let turned: Vec<_> = pruned.iter().map(|(_, candle)| candle.inverted()).collect();
    if session.remove(&Query::on(PRUNED_CANDLES).any_of(Column::ID, pruned.iter().map(|(id, _)| id)))? > 0 {
        session.insert(
            PRUNED_CANDLES,
            &Vec::from_iter(turned.iter().map(Row::to_values)),
            OnConflict::Reject,
        )?;
    }
    Ok(pruned.iter().flat_map(spans_of).collect())
}

fn minutes(session: &mut dyn Session, spans: &BTreeSet<PairTime>) -> Result<Vec<Candle>> {
    let key = |candle: &Candle| (candle.pair(), candle.start_time);
    let pruned = Candle::roll_up(session.fetch(&pruned_in(spans))?, Resolution::Minute);
    let mut pruned: BTreeMap<_, _> =
        pruned.into_iter().map(|candle| (key(&candle), PrunedMinute::new(candle))).collect();
    let mut ticks = ticks(session, spans)?;
    ticks.retain(|tick| {
        !pruned.get_mut(&minute_of(tick.pair(), tick.block_time)).is_some_and(|minute| minute.absorb(*tick))
    });
    // Once all its trades are back, it is a minute like any other.
    ticks.extend(pruned.values().filter_map(PrunedMinute::trades).flatten());
    pruned.retain(|_, minute| minute.trades().is_none());

    let candles = Candles.rows(&ticks).map_err(|failure| StoreError::rejected(failure.message))?;
    let mut candles: BTreeMap<_, _> = candles.into_iter().map(|candle| (key(&candle), candle)).collect();
    for (key, minute) in pruned {
        let earlier = minute.candle.without_dust_prices();
        candles.entry(key).and_modify(|late| *late = earlier.including(*late)).or_insert(earlier);
    }
    Ok(candles.into_values().collect())
}
