//! The processing ledger.

use diesel::dsl::{Concat, Eq};
use diesel::prelude::*;
use diesel::upsert::excluded;
use kb_sol_engine::Diagnostic;
use kb_sol_engine::internal::{Done, ExtractionState, LedgerStatus, Stage};

use super::{Conn, MAX_BINDS, each_part, in_parts, now};
use crate::entities::ledger::{EntryRow, LedgerRow, NewLedgerRow};
use crate::error::Result;
use crate::schema::ledger;

const COLUMNS: usize = 11;

pub(crate) fn of_extraction(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<LedgerRow>> {
    in_parts(signatures, |part| {
        let rows = ledger::table.filter(ledger::signature.eq_any(part).and(is_of(Stage::CoreExtraction)));
        rows.select(LedgerRow::as_select()).load(conn)
    })
}

pub(crate) fn entries(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<EntryRow>> {
    in_parts(signatures, |part| {
        ledger::table.filter(ledger::signature.eq_any(part)).select(EntryRow::as_select()).load(conn)
    })
}

/// The `|| ''` hides the column from the planner. Without statistics it takes a stage for rare, and reads the
/// whole of the index that starts with it for every batch.
fn is_of(stage: Stage) -> Eq<Concat<ledger::stage, &'static str>, &'static str> {
    ledger::stage.concat("").eq(stage.as_str())
}

/// Records an attempt on each state, which failed if it has a diagnostic.
///
/// An older version's row goes, so the rows left of that version are the work left to do.
pub(crate) fn record_extractions<'a>(
    conn: &mut Conn,
    version: u32,
    attempts: impl Iterator<Item = (&'a ExtractionState, Option<&'a Diagnostic>)>,
) -> Result<()> {
    let (mut first, mut repeated, mut outdated) = (Vec::new(), Vec::new(), Vec::new());
    for (state, failure) in attempts {
        let row = NewLedgerRow::after(state, version, failure)?;
        match &state.ledger {
            Some(entry) if entry.processor_version == version => repeated.push(row),
            older => {
                outdated.extend(older.as_ref().map(|_| state.raw.signature.as_str()));
                first.push(row);
            }
        }
    }
    delete(conn, Stage::CoreExtraction, &outdated)?;
    bulk_insert!(conn, ledger::table, first)?;
    Ok(upsert(conn, &repeated)?)
}

/// Records the attempts on instructions. Here too, the row of another version goes.
pub(crate) fn record_work(conn: &mut Conn, batch: &[&Done<'_>]) -> Result<()> {
    let (mut first, mut repeated) = (Vec::new(), Vec::new());
    let mut gone: Vec<_> = batch.iter().flat_map(|done| &done.withdrawn).map(|entry| entry.id).collect();
    for attempt in batch.iter().flat_map(|done| &done.attempts) {
        let row = NewLedgerRow::of_instruction(attempt)?;
        if attempt.repeats().is_some() {
            repeated.push(row);
        } else {
            gone.extend(attempt.earlier.map(|entry| entry.id));
            first.push(row);
        }
    }
    each_part(&gone, |part| diesel::delete(ledger::table.filter(ledger::id.eq_any(part))).execute(conn))?;
    bulk_insert!(conn, ledger::table, first)?;
    upsert(conn, &repeated)?;
    let outdated: Vec<_> = batch.iter().flat_map(|done| &done.outdated).map(|entry| entry.id).collect();
    Ok(request_replay(conn, &outdated)?)
}

pub(crate) fn request_replay(conn: &mut Conn, ids: &[i64]) -> QueryResult<()> {
    each_part(ids, |part| {
        diesel::update(ledger::table.filter(ledger::id.eq_any(part)))
            .set((ledger::status.eq(LedgerStatus::ReplayRequested.as_str()), ledger::updated_at.eq(now())))
            .execute(conn)
    })
}

fn upsert(conn: &mut Conn, rows: &[NewLedgerRow<'_>]) -> QueryResult<()> {
    for part in rows.chunks(MAX_BINDS / COLUMNS) {
        diesel::insert_into(ledger::table)
            .values(part)
            .on_conflict((
                ledger::stage,
                ledger::processor_name,
                ledger::processor_version,
                ledger::input_key,
            ))
            .do_update()
            .set((
                ledger::slot.eq(excluded(ledger::slot)),
                ledger::input_hash.eq(excluded(ledger::input_hash)),
                ledger::status.eq(excluded(ledger::status)),
                ledger::attempt_count.eq(excluded(ledger::attempt_count)),
                ledger::error_code.eq(excluded(ledger::error_code)),
                ledger::error_message.eq(excluded(ledger::error_message)),
                ledger::updated_at.eq(excluded(ledger::updated_at)),
            ))
            .execute(conn)?;
    }
    Ok(())
}

pub(super) fn delete(conn: &mut Conn, stage: Stage, signatures: &[&str]) -> QueryResult<()> {
    each_part(signatures, |part| {
        let rows = ledger::table.filter(ledger::signature.eq_any(part).and(is_of(stage)));
        diesel::delete(rows).execute(conn)
    })
}

pub(crate) fn move_to_slot(conn: &mut Conn, signature: &str, slot: i64) -> QueryResult<usize> {
    diesel::update(ledger::table.filter(ledger::signature.eq(signature)))
        .set(ledger::slot.eq(slot))
        .execute(conn)
}
