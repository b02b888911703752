//! A transaction's block context, which may come after its rows are written.

use diesel::prelude::*;

use super::super::NOW;
use super::selection::bigint;
use super::{Conn, each_part, now, quoted, trades};
use crate::schema::raw_transactions as raw;

pub(crate) fn undated_slots(conn: &mut Conn, first: u64, limit: u64) -> QueryResult<Vec<i64>> {
    let undated = raw::table.filter(raw::slot.ge(bigint(first)).and(raw::block_time.is_null()));
    undated.select(raw::slot).distinct().order(raw::slot).limit(bigint(limit)).load(conn)
}

pub(crate) fn date_slot(conn: &mut Conn, slot: u64, time: i64) -> QueryResult<()> {
    let undated = raw::table.filter(raw::slot.eq(bigint(slot)).and(raw::block_time.is_null()));
    let signatures: Vec<String> = undated.select(raw::signature).load(conn)?;
    let signatures: Vec<_> = signatures.iter().map(String::as_str).collect();
    super::raw::hold(conn, &signatures)?;
    // The test is made again, because another writer may have dated or replaced a row before it was locked.
    each_part(&signatures, |part| {
        diesel::update(undated.filter(raw::signature.eq_any(part)))
            .set((raw::block_time.eq(time), raw::updated_at.eq(now())))
            .execute(conn)
    })?;
    pass_on(conn, &signatures)
}

/// Gives core rows, trades and routes the context that their raw rows, which are locked, now have.
pub(crate) fn pass_on(conn: &mut Conn, signatures: &[&str]) -> QueryResult<()> {
    let copy = |conn: &mut Conn, table: &str, columns: &str| {
        each_part(signatures, |part| {
            let of_raw =
                format!("SELECT {columns} FROM kb_sol_raw_transactions WHERE signature = {table}.signature");
            let changes = format!("({columns}) = ({of_raw}), updated_at = {NOW}");
            diesel::sql_query(format!("UPDATE {table} SET {changes} WHERE signature IN ({})", quoted(part)))
                .execute(conn)
        })
    };
    copy(conn, "kb_sol_core_transactions", "block_time, transaction_index, cost_units")?;
    // A trade leaves one candle and joins another.
    trades::mark_stale(conn, signatures)?;
    copy(conn, "kb_sol_mat_trade_events", "block_time, transaction_index")?;
    copy(conn, "kb_sol_mat_route_events", "block_time, transaction_index")?;
    trades::mark_stale(conn, signatures)
}
