//! All the SQL. It is built once for each backend, whose module is `super` and supplies `Conn`.

pub(crate) mod acquisition;
pub(crate) mod candles;
pub(crate) mod catalogs;
pub(crate) mod context;
pub(crate) mod events;
pub(crate) mod graph;
pub(crate) mod ingest;
pub(crate) mod ledger;
pub(crate) mod migrations;
mod paging;
pub(crate) mod queue;
pub(crate) mod raw;
pub(crate) mod registry;
pub(crate) mod retention;
pub(crate) mod selection;
pub(crate) mod status;
pub(crate) mod trades;
pub(crate) mod usage;
mod usage_totals;
pub(crate) mod wallets;
pub(crate) mod work;

use std::fmt::Display;

use diesel::expression::SqlLiteral;
use diesel::prelude::*;

use super::Conn;
pub(super) use crate::entities::Lock;
use crate::sql_types::Instant;

/// SQLite binds each item of a list, and a statement may have no more than 32,766 binds.
const MAX_BINDS: usize = 30_000;

/// Runs `query` on as many parts of `signatures` as the bind limit calls for.
fn in_parts<T>(
    signatures: &[&str],
    mut query: impl FnMut(&[&str]) -> QueryResult<Vec<T>>,
) -> QueryResult<Vec<T>> {
    let mut rows = Vec::new();
    for part in signatures.chunks(MAX_BINDS) {
        rows.append(&mut query(part)?);
    }
    Ok(rows)
}

fn each_part<T>(keys: &[T], mut statement: impl FnMut(&[T]) -> QueryResult<usize>) -> QueryResult<()> {
    keys.chunks(MAX_BINDS).try_for_each(|part| statement(part).map(drop))
}

/// `'a', 'b'`, of values that cannot hold a quote: numbers, keys, hex and labels.
fn quoted<T: Display>(values: impl IntoIterator<Item = T>) -> String {
    values.into_iter().map(|value| format!("'{value}'")).collect::<Vec<_>>().join(", ")
}

/// Starts a statement in which `k` is a table of `rows`, so that many keys cost one round trip.
fn with_keys(columns: &str, rows: impl IntoIterator<Item = String>) -> String {
    format!("WITH k ({columns}) AS (VALUES ({}))", rows.into_iter().collect::<Vec<_>>().join("), ("))
}

fn now() -> SqlLiteral<Instant> {
    diesel::dsl::sql(super::NOW)
}
