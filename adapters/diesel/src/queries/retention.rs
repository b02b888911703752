//! Drops documents and rows.

use diesel::prelude::*;
use kb_sol_engine::RetentionState;
use kb_sol_engine::internal::Expiring;

use super::{Conn, each_part, now};
use crate::schema::{observations, quarantine, raw_transactions as raw};
use crate::sql_types::{JsonText, Moment};

pub(crate) fn drop_documents(conn: &mut Conn, signatures: &[&str], archive: Option<&str>) -> QueryResult<()> {
    let state = if archive.is_some() { RetentionState::Archived } else { RetentionState::Purged };
    each_part(signatures, |part| {
        diesel::update(raw::table.filter(raw::signature.eq_any(part)))
            .set((
                raw::canonical_json.eq(None::<JsonText<'_>>),
                raw::retention_state.eq(state.as_str()),
                raw::archive_location.eq(archive),
                raw::updated_at.eq(now()),
            ))
            .execute(conn)
    })
}

/// The graph, the ledger and the trades follow by cascade. Their candles are not marked stale, and so stay.
pub(crate) fn delete(conn: &mut Conn, signatures: &[&str]) -> QueryResult<()> {
    super::usage::mark_stale(conn, signatures)?;
    each_part(signatures, |part| diesel::delete(raw::table.filter(raw::signature.eq_any(part))).execute(conn))
}

/// Also from the two tables that have no foreign key.
pub(crate) fn delete_with_traces(conn: &mut Conn, signatures: &[&str]) -> QueryResult<()> {
    each_part(signatures, |part| {
        diesel::delete(observations::table.filter(observations::signature.eq_any(part))).execute(conn)?;
        diesel::delete(quarantine::table.filter(quarantine::signature.eq_any(part))).execute(conn)
    })?;
    delete(conn, signatures)
}

pub(crate) fn expire(conn: &mut Conn, table: Expiring, before: Moment, dry_run: bool) -> QueryResult<u64> {
    macro_rules! from {
        ($table:ident) => {{
            let old = $table::table.filter($table::created_at.lt(before));
            if dry_run {
                old.count().get_result(conn).map(i64::unsigned_abs)
            } else {
                diesel::delete(old).execute(conn).map(|n| n as u64)
            }
        }};
    }
    match table {
        Expiring::Observations => from!(observations),
        Expiring::Quarantine => from!(quarantine),
    }
}
