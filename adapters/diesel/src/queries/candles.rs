//! Candles. A minute is recomputed from its trades, and each longer span from the resolution before it.

use std::collections::{BTreeMap, BTreeSet};

use diesel::prelude::*;
use diesel::upsert::excluded;
use kb_sol_engine::StoreError;
use kb_sol_engine::internal::{Candle, MarketFilter, Page, Pair, Resolution};

use super::super::{for_each_key, take};
use super::paging::paged;
use super::{Conn, Lock, MAX_BINDS, catalogs, now, trades, with_keys};
use crate::entities::candle::{CandleRow, StaleMarket, StaleMarketRow};
use crate::entities::trade::TradeRow;
use crate::error::Result;
use crate::schema::{pair_candles as candles, stale_markets as stale};

const MARKS_AT_ONCE: i64 = 2000;
const COLUMNS: usize = 11;
const TABLE: &str = "kb_sol_agg_pair_candles";
const SAME_PAIR: &str = "t.base_mint = k.base AND t.quote_mint = k.quote";

/// A pair, and the second at which one of its candles starts.
type Span = (Pair, i64);

/// Recomputes the oldest of the stale candles and catalog rows, and says whether there were any.
pub(crate) fn refresh(conn: &mut Conn) -> Result<bool> {
    take(conn, Lock::Markets, false)?;
    let rows =
        stale::table.order(stale::id).limit(MARKS_AT_ONCE).select(StaleMarketRow::as_select()).load(conn)?;
    if rows.is_empty() {
        return Ok(false);
    }
    let marks = rows.iter().map(StaleMarketRow::load).collect::<std::result::Result<Vec<_>, _>>()?;
    let mut finer = None;
    for resolution in Resolution::ALL {
        recompute(conn, &marks, resolution, finer.replace(resolution))?;
    }
    catalogs::recompute(conn, &marks)?;
    diesel::delete(stale::table.filter(stale::id.eq_any(rows.iter().map(|row| row.id)))).execute(conn)?;
    Ok(true)
}

fn recompute(
    conn: &mut Conn,
    marks: &[StaleMarket],
    resolution: Resolution,
    finer: Option<Resolution>,
) -> Result<()> {
    let span_of = |pair: Pair, time: i64| (pair, resolution.span_at(time).start);
    let mut spans: BTreeSet<_> =
        marks.iter().filter_map(|mark| Some(span_of(mark.pair, mark.block_time?))).collect();
    if spans.is_empty() {
        return Ok(());
    }
    let mut parts = BTreeMap::<Span, Vec<_>>::new();
    for part in parts_of(conn, &keys(&spans, resolution), finer)? {
        parts.entry(span_of(part.pair, part.start_time)).or_default().push(part);
    }
    spans.retain(|span| !parts.contains_key(span));
    if !spans.is_empty() {
        let emptied = candles_within(resolution);
        let keys = keys(&spans, resolution);
        diesel::sql_query(format!("{keys} DELETE FROM {TABLE} WHERE id IN (SELECT t.id FROM {emptied})"))
            .execute(conn)?;
    }
    let rows =
        parts.into_values().filter_map(|parts| Candle::of_parts(resolution, parts)).map(CandleRow::new);
    Ok(upsert(conn, &rows.collect::<std::result::Result<Vec<_>, _>>()?)?)
}

fn keys(spans: &BTreeSet<Span>, resolution: Resolution) -> String {
    let row = |(pair, start): &Span| {
        format!("'{}', '{}', {start}, {}", pair.base_mint, pair.quote_mint, resolution.span_at(*start).end)
    };
    with_keys("base, quote, since, until", spans.iter().map(row))
}

fn candles_within(resolution: Resolution) -> String {
    let in_span = "start_time >= k.since AND start_time < k.until";
    for_each_key(TABLE, &format!("{SAME_PAIR} AND resolution = '{resolution}' AND {in_span}"))
}

/// What lies in the spans of `keys`, in order.
fn parts_of(conn: &mut Conn, keys: &str, finer: Option<Resolution>) -> Result<Vec<Candle>> {
    let parts: std::result::Result<_, StoreError> = if let Some(finer) = finer {
        let query = format!("{keys} SELECT t.* FROM {} ORDER BY start_time", candles_within(finer));
        diesel::sql_query(query).load(conn)?.into_iter().map(CandleRow::load).collect()
    } else {
        let in_span = format!("{SAME_PAIR} AND block_time >= k.since AND block_time < k.until");
        let rows = for_each_key("kb_sol_mat_trade_events", &in_span);
        let query = format!("{keys} SELECT t.* FROM {rows} ORDER BY {}", trades::ORDER.join(", "));
        let trades = diesel::sql_query(query).load(conn)?.into_iter().map(TradeRow::load);
        trades.filter_map(|trade| trade.map(|trade| Candle::of_trade(&trade)).transpose()).collect()
    };
    Ok(parts?)
}

fn upsert(conn: &mut Conn, rows: &[CandleRow]) -> QueryResult<()> {
    for part in rows.chunks(MAX_BINDS / COLUMNS) {
        diesel::insert_into(candles::table)
            .values(part)
            .on_conflict((candles::base_mint, candles::quote_mint, candles::resolution, candles::start_time))
            .do_update()
            .set((
                candles::open.eq(excluded(candles::open)),
                candles::high.eq(excluded(candles::high)),
                candles::low.eq(excluded(candles::low)),
                candles::close.eq(excluded(candles::close)),
                candles::base_volume.eq(excluded(candles::base_volume)),
                candles::quote_volume.eq(excluded(candles::quote_volume)),
                candles::trade_count.eq(excluded(candles::trade_count)),
                candles::updated_at.eq(now()),
            ))
            .execute(conn)?;
    }
    Ok(())
}

pub(crate) fn page(
    conn: &mut Conn,
    filter: &MarketFilter,
    resolution: Resolution,
    page: Page<'_, Candle>,
) -> QueryResult<Vec<CandleRow>> {
    let pairs_of = |table: &str, column: &str, key| {
        format!(
            "(base_mint, quote_mint) IN (SELECT base_mint, quote_mint FROM {table} WHERE {column} = '{key}')"
        )
    };
    let mut tests = vec![format!("resolution = '{resolution}'")];
    tests.extend(filter.pool.map(|pool| pairs_of("kb_sol_catalog_pools", "pool", pool)));
    tests.extend(filter.trader.map(|trader| pairs_of("kb_sol_mat_trade_events", "trader", trader)));
    paged(
        conn,
        (TABLE, "start_time"),
        (filter, tests),
        &["start_time", "base_mint", "quote_mint"],
        page,
        |candle| (candle.start_time, format!("'{}', '{}'", candle.pair.base_mint, candle.pair.quote_mint)),
    )
}
