//! Keeps candles, dollar prices and catalogs up to date.
//!
//! A minute is recomputed from its trades, stored and pruned, and each longer span from the resolution before it.

use std::collections::{BTreeMap, BTreeSet};

use super::minutes::{Minute, PairTime, minute_of, starting, within};
use super::pool_candles::PoolCandle;
use super::pruned_minutes::PRUNED_CANDLES;
use super::{catalogs, names, usd_prices};
use crate::Pubkey;
use crate::materialize::{Candle, Pair, Resolution, Tick, Trade};
use crate::store::Comparison::Equal;
use crate::store::{Column, Field, Lock, OnConflict, PAGE_ROWS, Query, Result, Session};

/// The leading columns that name a pair's candle.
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

/// A pair's minute, and a pool that has or had trades in it.
pub(crate) type StaleMinute = (PairTime, Option<Pubkey>);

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

/// The same for pruned trades. The base stands in for a pool that is unknown, because no pool's row has it.
pub(crate) fn mark_ticks_stale(session: &mut dyn Session, ticks: &[Tick]) -> Result<()> {
    let mark = |tick: &Tick| StaleMarket {
        pool: tick.pool.unwrap_or(tick.base_mint),
        base_mint: tick.base_mint,
        quote_mint: tick.quote_mint,
        block_time: Some(Resolution::Minute.span_at(tick.block_time).start),
    };
    session.add(&BTreeSet::from_iter(ticks.iter().map(mark)))
}

/// Recomputes the oldest of the stale candles and catalog rows, and says whether there were any.
pub(crate) fn refresh(session: &mut dyn Session) -> Result<bool> {
    session.lock(Lock::Markets, false)?;
    let oldest = Query::of::<StaleMarket>().order(&[Column::ID]).limit(PAGE_ROWS);
    let (ids, marks): (Vec<_>, Vec<StaleMarket>) = session.fetch_with_ids(oldest)?.into_iter().unzip();
    let pair = |mark: &StaleMarket| Pair { base_mint: mark.base_mint, quote_mint: mark.quote_mint };
    let stale =
        marks.iter().filter_map(|mark| Some((minute_of(pair(mark), mark.block_time?), Some(mark.pool))));
    let changed = recompute(session, stale.collect())?;
    let pairs = marks.iter().map(pair).chain(changed.iter().map(|(pair, _)| *pair)).collect();
    catalogs::recompute(session, marks.iter().map(|mark| mark.pool).collect(), pairs)?;
    session.remove_ids::<StaleMarket>(ids)?;
    Ok(names::refresh(session)? || !marks.is_empty())
}

/// Recomputes all that follows from these minutes. Gives them, and any others that changed with them.
pub(crate) fn recompute(
    session: &mut dyn Session,
    mut stale: BTreeSet<StaleMinute>,
) -> Result<BTreeSet<PairTime>> {
    let spans_of = |stale: &BTreeSet<StaleMinute>| BTreeSet::from_iter(stale.iter().map(|(span, _)| *span));
    let mut minutes = Minute::load(session, &spans_of(&stale))?;
    stale.extend(turn_pruned_candles(session, &mut minutes)?);
    let spans = spans_of(&stale);
    write_pool_candles(session, &stale, &minutes)?;
    write_pair_candles(session, &spans, &minutes)?;
    usd_prices::recompute(session, &spans)?;
    Ok(spans)
}

/// A pruned candle cannot know its venue's quote, so it is turned round when all the trades of its minute are. Gives the
/// minutes that this makes stale.
fn turn_pruned_candles(
    session: &mut dyn Session,
    minutes: &mut BTreeMap<PairTime, Minute>,
) -> Result<Vec<StaleMinute>> {
    let is_traded = |span: PairTime| minutes.get(&span).is_some_and(|minute| !minute.ticks.is_empty());
    let is_reversed =
        |&(pair, start): &PairTime| !is_traded((pair, start)) && is_traded((pair.inverted(), start));
    let (mut turned, mut stale) = (Vec::new(), Vec::new());
    for (pair, start) in Vec::from_iter(minutes.keys().copied().filter(is_reversed)) {
        for (id, row) in minutes.remove(&(pair, start)).unwrap_or_default().pruned {
            let row = PoolCandle { candle: row.candle.inverted(), ..row };
            stale.extend([pair, pair.inverted()].map(|pair| ((pair, start), row.pool)));
            minutes.entry((pair.inverted(), start)).or_default().pruned.push((id, row));
            turned.push((id, row));
        }
    }
    session.replace(PRUNED_CANDLES, &turned)?;
    Ok(stale)
}

fn write_pool_candles(
    session: &mut dyn Session,
    stale: &BTreeSet<StaleMinute>,
    minutes: &BTreeMap<PairTime, Minute>,
) -> Result<()> {
    let (mut candles, mut gone) = (Vec::new(), Vec::new());
    for (span @ (pair, start), pool) in stale.iter().filter(|(_, pool)| pool.is_some()) {
        match minutes.get(span).and_then(|minute| minute.candle(*pool)) {
            Some(candle) => candles.push(PoolCandle { pool: *pool, candle }),
            None => gone.push([
                pool.to_value(),
                start.to_value(),
                pair.base_mint.to_value(),
                pair.quote_mint.to_value(),
            ]),
        }
    }
    session.put(&candles, OnConflict::Update(1 + CANDLE_KEY))?;
    let key = [PoolCandle::POOL, Candle::start_time, Candle::base_mint, Candle::quote_mint];
    session.remove(&PoolCandle::minutes().for_each(&key.map(|column| (column, Equal)), gone)).map(drop)
}

fn write_pair_candles(
    session: &mut dyn Session,
    stale: &BTreeSet<PairTime>,
    minutes: &BTreeMap<PairTime, Minute>,
) -> Result<()> {
    let stored = |resolution| Query::of::<Candle>().equal(Candle::resolution, &resolution);
    let mut finer = None;
    for resolution in Resolution::STORED {
        let mut spans: BTreeSet<_> =
            stale.iter().map(|(pair, time)| (*pair, resolution.span_at(*time).start)).collect();
        let candles = match finer.replace(resolution) {
            None => spans.iter().filter_map(|span| minutes.get(span)?.candle(None)).collect(),
            Some(finer) => {
                let parts = within(stored(finer), Candle::start_time, &spans, resolution);
                Candle::roll_up(session.fetch(&parts.order(&[Candle::start_time]))?, resolution)
            }
        };
        session.put(&candles, OnConflict::Update(CANDLE_KEY))?;
        for candle in &candles {
            spans.remove(&(candle.pair(), candle.start_time));
        }
        session.remove(&starting(stored(resolution), &spans))?;
    }
    Ok(())
}
