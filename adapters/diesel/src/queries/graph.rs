//! The six core tables.

use diesel::prelude::*;
use kb_sol_engine::internal::Stage;

use super::{Conn, each_part, in_parts};
use crate::entities::graph::GraphRows;
use crate::entities::graph_rows::{
    AccountKeyRow, BalanceChangeRow, InnerInstructionRow, InstructionRow, LogRow, TransactionRow,
};
use crate::schema::{account_keys, balance_changes, inner_instructions, instructions, logs, transactions};

pub(crate) fn insert(conn: &mut Conn, rows: &GraphRows<'_>) -> QueryResult<()> {
    bulk_insert!(conn, transactions::table, rows.transactions)?;
    bulk_insert!(conn, account_keys::table, rows.account_keys)?;
    bulk_insert!(conn, instructions::table, rows.instructions)?;
    bulk_insert!(conn, inner_instructions::table, rows.inner_instructions)?;
    bulk_insert!(conn, logs::table, rows.logs)?;
    bulk_insert!(conn, balance_changes::table, rows.balance_changes)?;
    Ok(())
}

pub(crate) fn load(conn: &mut Conn, signatures: &[&str]) -> QueryResult<GraphRows<'static>> {
    macro_rules! rows {
        ($table:ident, $row:ident) => {
            in_parts(signatures, |part| {
                $table::table.filter($table::signature.eq_any(part)).select($row::as_select()).load(conn)
            })?
        };
    }
    Ok(GraphRows {
        transactions: rows!(transactions, TransactionRow),
        account_keys: rows!(account_keys, AccountKeyRow),
        instructions: rows!(instructions, InstructionRow),
        inner_instructions: rows!(inner_instructions, InnerInstructionRow),
        logs: rows!(logs, LogRow),
        balance_changes: rows!(balance_changes, BalanceChangeRow),
    })
}

/// The other tables follow by cascade, and so does the output of later stages, whose work starts anew.
pub(crate) fn delete(conn: &mut Conn, signatures: &[&str]) -> QueryResult<()> {
    super::usage::mark_stale(conn, signatures)?;
    super::trades::mark_stale(conn, signatures)?;
    super::ledger::delete(conn, Stage::Decode, signatures)?;
    super::ledger::delete(conn, Stage::Materialization, signatures)?;
    each_part(signatures, |part| {
        diesel::delete(transactions::table.filter(transactions::signature.eq_any(part))).execute(conn)
    })
}

/// The signature of each graph, with the processor version and the hash that it was built from.
pub(crate) fn stamps(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<(String, i32, String)>> {
    in_parts(signatures, |part| {
        let stamp = (transactions::signature, transactions::processor_version, transactions::input_hash);
        transactions::table.filter(transactions::signature.eq_any(part)).select(stamp).load(conn)
    })
}
