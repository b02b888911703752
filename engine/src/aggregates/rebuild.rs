//! Brings stored pairs and candles to the present version of their rules.

use std::collections::BTreeSet;

use super::catalogs::{self, PoolRow};
use super::markets;
use super::minutes::minute_of;
use super::pool_candles::PoolCandle;
use super::pruned_minutes::PRUNED_CANDLES;
use super::usd_prices::PriceRow;
use crate::feed::Changes;
use crate::materialize::{Candle, Candles, Dataset, Pair, Tick, Trade};
use crate::store::{Column, Lock, PAGE_ROWS, Query, Result, Row, Session, Table, Value, settings};
use crate::{BlockContext, Signature};

const VERSION_SETTING: &str = "candles_version";

/// Whether the stored candles are of this version, or of a later one.
pub(crate) fn is_current(session: &mut dyn Session) -> Result<bool> {
    let number = |version: &str| version.parse::<u32>().ok();
    Ok(settings::get(session, VERSION_SETTING)?.as_deref().and_then(number) >= number(Candles.version()))
}

/// Turns round the pairs whose base now ranks as the quote, and recomputes every candle. It needs no document.
pub(crate) fn rebuild(session: &mut dyn Session) -> Result<()> {
    session.lock(Lock::Markets, false)?;
    let is_inverted = |pair: Pair| Pair::of(pair.mints(), Some(pair.quote_mint)) != pair;
    let mut pairs = BTreeSet::new();
    let mut affects = |pair: Pair| {
        is_inverted(pair) && {
            pairs.extend([pair, pair.inverted()]);
            true
        }
    };

    rewrite(session, Trade::TABLE, |trade: &Trade| {
        affects(trade.pair()).then(|| trade.clone().priced_in(trade.base_mint))
    })?;
    rewrite(session, Tick::TABLE, |tick: &Tick| affects(tick.pair()).then(|| tick.inverted()))?;
    rewrite(session, PRUNED_CANDLES, |&PoolCandle { pool, candle }| {
        affects(candle.pair()).then(|| PoolCandle { pool, candle: candle.inverted() })
    })?;
    rewrite(session, PRUNED_CANDLES, |&PoolCandle { pool, candle }| {
        let start_time = BlockContext::in_seconds(candle.start_time.try_into().ok()?);
        (start_time != candle.start_time)
            .then_some(PoolCandle { pool, candle: Candle { start_time, ..candle } })
    })?;
    rewrite(session, PoolRow::TABLE, |row: &PoolRow| {
        let mut inverted = row.clone();
        (inverted.base_mint, inverted.quote_mint) = (row.quote_mint, row.base_mint);
        affects(row.pair()).then_some(inverted)
    })?;

    for table in [Candle::TABLE, PoolCandle::TABLE, PriceRow::TABLE] {
        session.remove(&Query::on(table))?;
    }
    let mut trades = Query::of::<Trade>().order(&[Column::ID]);
    while let Some(page) = session.next_page::<Trade>(&mut trades)? {
        markets::mark_stale(session, &page)?;
    }
    let mut ticks = Query::of::<Tick>().order(&[Column::ID]);
    while let Some(page) = session.next_page(&mut ticks)? {
        markets::mark_ticks_stale(session, &page)?;
    }
    let mut minutes = Query::on(PRUNED_CANDLES).order(&[Column::ID]);
    while let Some(page) = session.next_page::<PoolCandle>(&mut minutes)? {
        let stale = page.iter().map(|row| (minute_of(row.candle.pair(), row.candle.start_time), row.pool));
        markets::recompute(session, stale.collect())?;
    }
    while markets::refresh(session)? {}
    catalogs::recompute(session, BTreeSet::new(), pairs)?;
    settings::set(session, VERSION_SETTING, Candles.version())
}

/// Puts what `change` gives in the place of each row that it gives something for.
fn rewrite<R: Row>(
    session: &mut dyn Session,
    table: Table<'_>,
    mut change: impl FnMut(&R) -> Option<R>,
) -> Result<()> {
    let mut page = Query::on(table).order(&[Column::ID]).limit(PAGE_ROWS);
    loop {
        let rows = session.fetch_with_ids::<R>(page.clone())?;
        let Some((last, _)) = rows.last() else { return Ok(()) };
        page.after = vec![Value::Integer((*last).into())];
        let changed = Vec::from_iter(rows.iter().filter_map(|(id, row)| Some((*id, change(row)?))));
        if table == Trade::TABLE {
            log_rewriting(session, &Vec::from_iter(changed.iter().map(|(id, _)| *id)))?;
        }
        session.replace(table, &changed)?;
    }
}

/// Trades are the only rows here that the feed gives.
fn log_rewriting(session: &mut dyn Session, ids: &[i64]) -> Result<()> {
    let trades = Query::of::<Trade>().any_of(Column::ID, ids);
    let (signatures, mut changes) =
        (session.column::<Signature>(trades, Column::SIGNATURE)?, Changes::default());
    changes.keep_former(session, Trade::TABLE, &BTreeSet::from_iter(signatures))?;
    changes.append(session, |_| ())
}
