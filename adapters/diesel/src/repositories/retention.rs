//! The retention port.

use kb_sol_engine::internal::{Expiring, RetentionStore, Retirement};
use kb_sol_engine::{Digest, Signature, StoreError};

use super::texts;
use crate::Store;
use crate::sql_types::Moment;

impl RetentionStore for Store<'_> {
    fn retire(&self, batch: &[(Signature, Digest)], how: Retirement<'_>) -> Result<u64, StoreError> {
        on_backend!(self, |db| db.write(|conn| {
            let states = queries::raw::lock(conn, &texts(batch.iter().map(|(signature, _)| signature)))?;
            let unchanged = batch.iter().filter_map(|(signature, hash)| {
                states.get(signature).map(|row| &row.state.raw).filter(|raw| raw.canonical_hash == *hash)
            });
            let signatures = texts(unchanged.filter(|raw| how.applies_to(raw)).map(|raw| &raw.signature));
            match how {
                Retirement::Archive(file) => {
                    queries::retention::drop_documents(conn, &signatures, Some(file))
                }
                Retirement::Purge => queries::retention::drop_documents(conn, &signatures, None),
                Retirement::Delete => queries::retention::delete_with_traces(conn, &signatures),
                Retirement::DeleteArchived => queries::retention::delete(conn, &signatures),
            }?;
            Ok(signatures.len() as u64)
        }))
    }

    fn expire(&self, table: Expiring, before: i64, dry_run: bool) -> Result<u64, StoreError> {
        let before = Moment::from_seconds(before);
        on_backend!(self, |db| db.write(|conn| Ok(queries::retention::expire(conn, table, before, dry_run)?)))
    }
}
