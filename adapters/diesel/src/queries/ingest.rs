//! The writes of an ingest plan.

use diesel::prelude::*;
use diesel::result::{DatabaseErrorKind, Error};
use kb_sol_engine::internal::RawChange;
use kb_sol_engine::{ProcessingState, StoreError, StoreErrorKind};

use super::{Conn, graph, ledger, now};
use crate::entities::observation::{ObservationRow, QuarantineRow};
use crate::entities::raw::NewRawRow;
use crate::error::{Failure, Result};
use crate::schema::{observations, quarantine, raw_transactions as raw};

/// A row that does not exist cannot be locked, so two writers may both insert it. The second must plan again.
pub(crate) fn insert_raw(conn: &mut Conn, rows: &[NewRawRow<'_>]) -> Result<()> {
    bulk_insert!(conn, raw::table, rows).map(drop).map_err(|error| match error {
        Error::DatabaseError(DatabaseErrorKind::UniqueViolation, _) => {
            StoreError::new(StoreErrorKind::Contention, "another writer stored the same transactions first")
                .into()
        }
        error => Failure::from(error),
    })
}

pub(crate) fn update_raw(conn: &mut Conn, row: &NewRawRow<'_>, change: RawChange) -> QueryResult<()> {
    diesel::update(raw::table.filter(raw::signature.eq(row.signature)))
        .set((row, raw::updated_at.eq(now())))
        .execute(conn)?;
    if change >= RawChange::Enrich {
        super::raw::set_state(conn, &[row.signature], ProcessingState::Pending, None)?;
    }
    if change == RawChange::Replace {
        graph::delete(conn, &[row.signature])?;
        ledger::move_to_slot(conn, row.signature, row.slot)?;
    }
    Ok(())
}

pub(crate) fn insert_observations(conn: &mut Conn, rows: &[ObservationRow<'_>]) -> QueryResult<()> {
    bulk_insert!(conn, observations::table, rows).map(drop)
}

pub(crate) fn quarantine_once(conn: &mut Conn, row: &QuarantineRow<'_>) -> QueryResult<usize> {
    diesel::insert_into(quarantine::table)
        .values(row)
        .on_conflict(quarantine::content_hash)
        .do_nothing()
        .execute(conn)
}
