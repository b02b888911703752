//! Locks, reads and state changes of raw rows.

use std::collections::HashMap;

use diesel::prelude::*;
use kb_sol_engine::{Diagnostic, ProcessingState};

use super::super::lock_raw_rows;
use super::{Conn, each_part, in_parts, now};
use crate::entities::free_text;
use crate::entities::raw::RawRow;
use crate::entities::results::{States, join_states};
use crate::error::Result;
use crate::schema::raw_transactions as raw;
use crate::sql_types::JsonText;

/// Locks the rows that exist, and then reads their state, which can no longer change.
///
/// A row that another writer commits in between is not locked, so it counts as absent.
pub(crate) fn lock(conn: &mut Conn, signatures: &[&str]) -> Result<States> {
    let locked = hold(conn, signatures)?;
    states(conn, &Vec::from_iter(locked.iter().map(String::as_str)))
}

/// Gives the signatures that no other writer can now change.
pub(crate) fn hold(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<String>> {
    let mut sorted = signatures.to_vec();
    sorted.sort_unstable();
    in_parts(&sorted, |part| lock_raw_rows(conn, part))
}

pub(crate) fn states(conn: &mut Conn, signatures: &[&str]) -> Result<States> {
    let rows = rows(conn, signatures)?;
    let stored: Vec<_> = rows.iter().map(|row| row.signature.as_str()).collect();
    let (ledger, graphs) =
        (super::ledger::of_extraction(conn, &stored)?, super::graph::stamps(conn, &stored)?);
    Ok(join_states(rows, &ledger, &graphs)?)
}

pub(crate) fn rows(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<RawRow>> {
    in_parts(signatures, |part| {
        raw::table.filter(raw::signature.eq_any(part)).select(RawRow::as_select()).load(conn)
    })
}

pub(crate) fn documents(conn: &mut Conn, signatures: &[&str]) -> QueryResult<HashMap<String, String>> {
    let rows: Vec<(String, Option<JsonText<'_>>)> = in_parts(signatures, |part| {
        raw::table
            .filter(raw::signature.eq_any(part))
            .select((raw::signature, raw::canonical_json))
            .load(conn)
    })?;
    Ok(rows.into_iter().filter_map(|(signature, json)| Some((signature, json?.0.into_owned()))).collect())
}

pub(crate) fn set_state(
    conn: &mut Conn,
    signatures: &[&str],
    state: ProcessingState,
    failure: Option<&Diagnostic>,
) -> QueryResult<()> {
    let (code, message) =
        failure.map(|failure| (free_text(&failure.code), free_text(&failure.message))).unzip();
    each_part(signatures, |part| {
        let diagnostic = (raw::error_code.eq(code.as_deref()), raw::error_message.eq(message.as_deref()));
        diesel::update(raw::table.filter(raw::signature.eq_any(part)))
            .set((raw::processing_state.eq(state.as_str()), diagnostic, raw::updated_at.eq(now())))
            .execute(conn)
    })
}
