//! All the SQL. It is built once for each backend, whose module is `super` and supplies `Conn`.

pub(crate) mod acquisition;
pub(crate) mod graph;
pub(crate) mod ingest;
pub(crate) mod ledger;
pub(crate) mod migrations;
pub(crate) mod raw;
pub(crate) mod retention;
pub(crate) mod selection;
pub(crate) mod status;

use diesel::QueryResult;
use diesel::expression::SqlLiteral;

use super::Conn;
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

fn each_part(
    signatures: &[&str],
    mut statement: impl FnMut(&[&str]) -> QueryResult<usize>,
) -> QueryResult<()> {
    signatures.chunks(MAX_BINDS).try_for_each(|part| statement(part).map(drop))
}

fn now() -> SqlLiteral<Instant> {
    diesel::dsl::sql(super::NOW)
}
