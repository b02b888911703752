//! The ingest port.

use kb_sol_engine::internal::{IngestPlan, RawChange, StoredRaw};
use kb_sol_engine::{Digest, IngestStore, ObservationStatus, Signature, StoreError};

use super::texts;
use crate::Store;
use crate::entities::observation::{ObservationRow, QuarantineRow};
use crate::entities::raw::NewRawRow;

impl IngestStore for Store<'_> {
    fn apply_ingest<'a>(
        &self,
        offered: &[(Signature, Digest)],
        plan: &dyn Fn(Vec<StoredRaw>) -> IngestPlan<'a>,
    ) -> Result<Vec<ObservationStatus>, StoreError> {
        on_backend!(self, |db| db.write(|conn| {
            let stored = queries::raw::lock(conn, &texts(offered.iter().map(|(signature, _)| signature)))?;
            let differing = offered.iter().filter(|(signature, hash)| {
                stored.get(signature).is_some_and(|row| row.state.raw.canonical_hash != *hash)
            });
            let mut documents =
                queries::raw::documents(conn, &texts(differing.map(|(signature, _)| signature)))?;
            let with_document = stored.into_values().map(|row| StoredRaw {
                canonical_json: documents.remove(row.state.raw.signature.as_str()),
                raw: row.state.raw,
            });
            let plan = plan(with_document.collect());

            let (mut new_rows, mut updated) = (Vec::new(), Vec::new());
            for write in &plan.writes {
                match (NewRawRow::new(write)?, write.change) {
                    (row, RawChange::Insert) => new_rows.push(row),
                    (row, change) => {
                        queries::ingest::update_raw(conn, &row, change)?;
                        updated.push(row.signature);
                    }
                }
            }
            queries::context::pass_on(conn, &updated)?;
            queries::ingest::insert_raw(conn, &new_rows)?;
            let observations =
                plan.observations.iter().map(ObservationRow::new).collect::<Result<Vec<_>, _>>()?;
            queries::ingest::insert_observations(conn, &observations)?;
            for entry in &plan.quarantine {
                queries::ingest::quarantine_once(conn, &QuarantineRow::new(entry))?;
            }
            if let Some(progress) = plan.progress {
                queries::acquisition::record(conn, progress)?;
            }
            Ok(plan.observations.iter().map(|observation| observation.status).collect())
        }))
    }
}
