//! Turns stored transactions into lines that ingest restores whole.

use super::read_stored;
use crate::dtos::sighting::export_line;
use crate::{Diagnostic, RawReader, RawTransaction, StoreError};

/// The line of each transaction, or why it has none.
pub fn export_batch(
    store: &impl RawReader,
    batch: &[RawTransaction],
) -> Result<Vec<Result<String, Diagnostic>>, StoreError> {
    let signatures: Vec<_> = batch.iter().map(|raw| raw.signature).collect();
    let line = |(raw, json): (&RawTransaction, Option<String>)| {
        let place = raw.archive_location.as_ref().map(|file| format!(" to {file}")).unwrap_or_default();
        let gone =
            || Diagnostic::new("document_gone", format!("its document was {}{place}", raw.retention_state));
        let transaction = read_stored(&json.ok_or_else(gone)?, raw.canonical_hash)?;
        Ok(export_line(&transaction, raw.commitment, raw.context))
    };
    Ok(batch.iter().zip(store.canonical_documents(&signatures)?).map(line).collect())
}
