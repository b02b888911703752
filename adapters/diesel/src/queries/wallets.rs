//! Watched addresses, and the rows of an owner.

use std::ops::RangeInclusive;

use diesel::prelude::*;
use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::Wallet;

use super::selection::bigint;
use super::{Conn, now};
use crate::entities::wallet::MovementRow;
use crate::schema::{balance_changes as changes, wallets};

pub(crate) fn watch(conn: &mut Conn, Wallet { address, label }: &Wallet) -> QueryResult<usize> {
    let row = (wallets::address.eq(address.as_str()), wallets::label.eq(label));
    let insert = diesel::insert_into(wallets::table).values(row).on_conflict(wallets::address);
    match label {
        Some(_) => {
            insert.do_update().set((wallets::label.eq(label), wallets::updated_at.eq(now()))).execute(conn)
        }
        None => insert.do_nothing().execute(conn),
    }
}

pub(crate) fn unwatch(conn: &mut Conn, address: &Pubkey) -> QueryResult<usize> {
    diesel::delete(wallets::table.filter(wallets::address.eq(address.as_str()))).execute(conn)
}

pub(crate) fn all(conn: &mut Conn) -> QueryResult<Vec<(String, Option<String>)>> {
    wallets::table.order(wallets::address).select((wallets::address, wallets::label)).load(conn)
}

pub(crate) fn token_accounts(conn: &mut Conn, owner: &Pubkey, since: u64) -> QueryResult<Vec<String>> {
    let is_owned = changes::pre_owner.eq(owner.as_str()).or(changes::post_owner.eq(owner.as_str()));
    changes::table
        .filter(is_owned.and(changes::slot.ge(bigint(since))))
        .select(changes::account)
        .distinct()
        .load(conn)
}

/// Token amounts come as text from their table, because the view rounds them in SQLite from 2^63 up.
pub(crate) fn movements(
    conn: &mut Conn,
    owner: &Pubkey,
    slots: &RangeInclusive<u64>,
) -> QueryResult<Vec<MovementRow>> {
    let within = format!("BETWEEN {} AND {}", bigint(*slots.start()), bigint(*slots.end()));
    let tokens = |side: &str, sign: &str| {
        format!(
            "SELECT t.signature, t.slot, block_time, transaction_index, mint, decimals, '{sign}' || {side}_amount
             FROM kb_sol_core_balance_changes b JOIN kb_sol_core_transactions t ON t.signature = b.signature
             WHERE {side}_owner = '{owner}' AND b.slot {within}"
        )
    };
    let query = format!(
        "SELECT signature, slot, block_time, transaction_index, mint, decimals, CAST(delta AS TEXT) AS delta
         FROM kb_sol_core_owner_activity WHERE owner = '{owner}' AND component <> 'token' AND slot {within}
         UNION ALL {} UNION ALL {}",
        tokens("post", ""),
        tokens("pre", "-"),
    );
    diesel::sql_query(query).load(conn)
}
