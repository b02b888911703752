//! Keeps candles and catalogs up to date.
//!
//! A minute is recomputed from its trades, stored and pruned, and each longer span from the resolution before it.

use std::collections::{BTreeMap, BTreeSet};

use super::catalogs;
use crate::Pubkey;
use crate::materialize::{Candle, Candles, Dataset, Pair, Resolution, Tick, Trade};
use crate::store::Comparison::{AtLeast, Equal, Less};
use crate::store::{
    Column, Field, Lock, OnConflict, PAGE_ROWS, Query, Result, Row, Session, StoreError, Table,
};

/// Minutes whose trades were deleted with no [`Tick`] kept, as they then stood.
pub(crate) const PRUNED_CANDLES: Table<'static> =
    Table::new("kb_sol_agg_pruned_candles", Candle::TABLE.columns).standalone();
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
    recompute(
        session,
        &Vec::from_iter(marks.iter().filter_map(|mark| Some((pair(mark), mark.block_time?)))),
    )?;
    catalogs::recompute(
        session,
        marks.iter().map(|mark| mark.pool).collect(),
        marks.iter().map(pair).collect(),
    )?;
    session.remove_ids::<StaleMarket>(ids)?;
    Ok(!marks.is_empty())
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

fn minutes(session: &mut dyn Session, spans: &BTreeSet<PairTime>) -> Result<Vec<Candle>> {
    let in_spans = |table, time| within(Query::on(table), time, spans, Resolution::Minute);
    let mut ticks: Vec<Tick> = session.fetch(&in_spans(Tick::TABLE, Tick::block_time))?;
    ticks.extend(session.fetch(&in_spans(Trade::TABLE, Trade::block_time))?.iter().filter_map(Tick::of));
    let pruned: Vec<Candle> = session.fetch(&in_spans(PRUNED_CANDLES, Candle::start_time))?;

    // Nothing says which trades such a minute had. One that fits into what is left of it counts as one of them.
    let key = |candle: &Candle| (candle.pair(), candle.start_time);
    let mut left: BTreeMap<_, _> = pruned.iter().map(|candle| (key(candle), (*candle, Vec::new()))).collect();
    ticks.sort_by_cached_key(Tick::order);
    ticks.retain(|tick| {
        let Some((left, counted)) =
            left.get_mut(&(tick.pair(), Resolution::Minute.span_at(tick.block_time).start))
        else {
            return true;
        };
        let Some(rest) = left.without(tick) else { return true };
        *left = rest;
        counted.push(*tick);
        false
    });
    // Once all its trades are back, it is a minute like any other.
    ticks.extend(
        left.extract_if(.., |_, (left, _)| left.trade_count == 0).flat_map(|(_, (_, counted))| counted),
    );

    let candles = Candles.rows(&ticks).map_err(|failure| StoreError::rejected(failure.message))?;
    let mut candles: BTreeMap<_, _> = candles.into_iter().map(|candle| (key(&candle), candle)).collect();
    for earlier in
        pruned.into_iter().filter(|candle| left.contains_key(&key(candle))).map(Candle::without_dust_prices)
    {
        candles.entry(key(&earlier)).and_modify(|late| *late = earlier.including(*late)).or_insert(earlier);
    }
    Ok(candles.into_values().collect())
}
