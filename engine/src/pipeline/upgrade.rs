//! The part of a migration that needs the engine's rules.

use super::ingest::set_block_times;
use crate::aggregates::rebuild;
use crate::store::tables::{QuarantineRow, RawRow, StoredHash};
use crate::store::{Column, Comparison, OnConflict, Query, Result, Session};
use crate::{BATCH_ROWS, BlockContext, Digest};

/// Brings stored rows to this release's rules. A store calls it in the transaction that migrates its schema.
pub fn upgrade(session: &mut dyn Session) -> Result<()> {
    crate::feed::log::start(session)?;
    clean_quarantine(session)?;
    convert_block_times(session)?;
    if rebuild::is_current(session)? { Ok(()) } else { rebuild::rebuild(session) }
}

/// Drops refused bytes that are no transaction, with the hash and the cause, which may quote them.
fn clean_quarantine(session: &mut dyn Session) -> Result<()> {
    let with_payload =
        Query::of::<QuarantineRow>().filter(QuarantineRow::payload, Comparison::NotEqual, &None::<Vec<u8>>);
    // One at a time, because each may be large.
    for id in session.column::<i64>(with_payload, Column::ID)? {
        let Some(row) =
            session.fetch::<QuarantineRow>(&Query::of::<QuarantineRow>().equal(Column::ID, &id))?.pop()
        else {
            continue;
        };
        let is_own_export = ["conflict", "replaced"].contains(&&*row.reason);
        if is_own_export || row.payload.as_deref().is_some_and(crate::canonical::may_quarantine) {
            continue;
        }
        let message = "it is not recognisably a transaction or a block, so its bytes are not kept".into();
        let content_hash = StoredHash(Digest::of(&row.origin));
        session.remove_ids::<QuarantineRow>([id])?;
        session.put([&QuarantineRow { content_hash, message, payload: None, ..row }], OnConflict::Skip(1))?;
    }
    Ok(())
}

/// A file may have given a block time in milliseconds, and no true time would win against that.
fn convert_block_times(session: &mut dyn Session) -> Result<()> {
    let too_late = Query::of::<RawRow>().filter(
        RawRow::block_time,
        Comparison::AtLeast,
        &BlockContext::SMALLEST_IN_MILLISECONDS,
    );
    for signatures in session.column(too_late, Column::SIGNATURE)?.chunks(BATCH_ROWS) {
        set_block_times(session, signatures, |raw| {
            raw.context.block_time.map(|time| BlockContext::in_seconds(time.cast_unsigned()))
        })?;
    }
    Ok(())
}
