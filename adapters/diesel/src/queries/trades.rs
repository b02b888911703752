//! Trades and routes.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use kb_sol_engine::internal::{Done, MarketFilter, Output, Page, StoredTrade};

use super::paging::paged;
use super::selection::bigint;
use super::{Conn, each_part, in_parts, raw};
use crate::entities::trade::{RouteRow, TradeRow};
use crate::error::Result;
use crate::schema::{route_events as routes, stale_markets as stale, trade_events as trades};

/// The order in which trades happened. An unknown position in the block comes after every known one.
pub(super) const ORDER: [&str; 5] =
    ["slot", "COALESCE(transaction_index, 4294967296)", "signature", "execution_index", "leg_index"];

pub(super) fn replace(conn: &mut Conn, batch: &[&Done<'_>]) -> Result<()> {
    let replaced: HashSet<_> =
        batch.iter().flat_map(|done| done.replaced()).map(|[signature, path, _]| (signature, path)).collect();
    let signatures = Vec::from_iter(replaced.iter().map(|(signature, _)| *signature).collect::<HashSet<_>>());
    mark_stale(conn, &signatures)?;
    macro_rules! delete_from {
        ($table:ident) => {
            let stored: Vec<(i64, String, String)> = in_parts(&signatures, |part| {
                let place = ($table::id, $table::signature, $table::instruction_path);
                $table::table.filter($table::signature.eq_any(part)).select(place).load(conn)
            })?;
            let gone = stored.iter().filter(|(_, signature, path)| replaced.contains(&(signature, path)));
            let gone: Vec<_> = gone.map(|(id, ..)| *id).collect();
            each_part(&gone, |part| {
                diesel::delete($table::table.filter($table::id.eq_any(part))).execute(conn)
            })?;
        };
    }
    delete_from!(trades);
    delete_from!(routes);
    insert(conn, batch)
}

/// A block's time may have come since the graph was read, so it is read again under the lock.
fn insert(conn: &mut Conn, batch: &[&Done<'_>]) -> Result<()> {
    let signatures: Vec<_> = batch.iter().map(|done| done.work.signature.as_str()).collect();
    let mut contexts = HashMap::new();
    for row in raw::rows(conn, &signatures)? {
        let raw = row.load(0)?;
        contexts.insert(raw.signature, raw.context);
    }
    let (mut legs, mut ends) = (Vec::new(), Vec::new());
    for attempt in batch.iter().flat_map(|done| &done.attempts) {
        let Ok(Output::Trades(output)) = &attempt.result else { continue };
        let context = contexts.get(&attempt.call.bundle().signature).copied().unwrap_or_default();
        for (leg, trade) in output.legs.iter().enumerate() {
            legs.push(TradeRow::new(attempt, context, leg, trade)?);
        }
        ends.extend(output.route.as_ref().map(|route| RouteRow::new(attempt, context, route)).transpose()?);
    }
    bulk_insert!(conn, trades::table, legs)?;
    bulk_insert!(conn, routes::table, ends)?;
    Ok(mark_stale(conn, &signatures)?)
}

/// Marks the catalogs and candles that these transactions' trades count in.
pub(super) fn mark_stale(conn: &mut Conn, signatures: &[&str]) -> QueryResult<()> {
    each_part(signatures, |part| {
        let market = (trades::pool, trades::base_mint, trades::quote_mint, trades::block_time);
        diesel::insert_into(stale::table)
            .values(trades::table.filter(trades::signature.eq_any(part)).select(market).distinct())
            .into_columns((stale::pool, stale::base_mint, stale::quote_mint, stale::block_time))
            .execute(conn)
    })
}

pub(crate) fn page(
    conn: &mut Conn,
    filter: &MarketFilter,
    page: Page<'_, StoredTrade>,
) -> QueryResult<Vec<TradeRow>> {
    let mut tests = Vec::new();
    tests.extend(filter.pool.map(|pool| format!("pool = '{pool}'")));
    tests.extend(filter.trader.map(|trader| format!("trader = '{trader}'")));
    paged(conn, ("kb_sol_mat_trade_events", "block_time"), (filter, tests), &ORDER, page, |trade| {
        let position = trade.transaction_index.map_or(1 << 32, u64::from);
        let rest =
            format!("{position}, '{}', {}, {}", trade.signature, trade.execution_index, trade.leg_index);
        (bigint(trade.slot), rest)
    })
}
