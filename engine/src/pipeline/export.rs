//! Turns stored transactions into lines that ingest restores whole.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::document::read_stored;
use super::pager::Pager;
use crate::store::{self, Storage, multipliers, selection, state};
use crate::{
    BlockContext, CanonicalTransaction, Commitment, CoreExtractionSelectionFilter, Diagnostic, Digest,
    Multiplier, RawTransaction, Sighting, Source, StoreError, StoreErrorKind,
};

/// Gives `take` each selected transaction's line, or why it has none, until that says `false`.
///
/// All lines come from one snapshot, so a transaction that moves to another slot meanwhile is there exactly once.
/// The snapshot holds a connection, so `take` must not wait for one of the same store.
pub fn export(
    storage: &dyn Storage,
    filter: &CoreExtractionSelectionFilter,
    take: &mut dyn FnMut(&RawTransaction, Result<String, Diagnostic>) -> bool,
) -> Result<(), StoreError> {
    let mut has_begun = false;
    store::read(storage, |session| {
        if has_begun {
            return Err(StoreError::new(
                StoreErrorKind::Unavailable,
                "the database was lost or changed during the export",
            ));
        }
        let mut pager = Pager::new(filter.clone());
        while let Some(batch) = pager.next_from(|page| selection::list(session, page))? {
            let mut documents = state::documents(session, batch.iter().map(|raw| &raw.signature))?;
            let revealed = multipliers::load(session, batch.iter().map(|raw| &raw.signature))?;
            let revealed_by =
                |raw: &RawTransaction| revealed.get(&raw.signature).map_or(&[][..], Vec::as_slice);
            has_begun = true;
            if !batch
                .iter()
                .all(|raw| take(raw, line_of(raw, documents.remove(&raw.signature), revealed_by(raw))))
            {
                break;
            }
        }
        Ok(())
    })
}

fn line_of(
    raw: &RawTransaction,
    json: Option<String>,
    multipliers: &[Multiplier],
) -> Result<String, Diagnostic> {
    let place = raw.archive_location.as_ref().map(|file| format!(" to {file}")).unwrap_or_default();
    let gone =
        || Diagnostic::new("document_gone", format!("its document was {}{place}", raw.retention_state));
    Ok(export_line(
        &read_stored(&json.ok_or_else(gone)?, raw.canonical_hash)?,
        raw.commitment,
        raw.context,
        multipliers,
    ))
}

impl Sighting {
    /// The transaction and the facts beside it, as one line of an export.
    pub fn to_export_line(&self) -> String {
        export_line(&self.transaction, self.commitment, self.context, &self.multipliers)
    }
}

pub(super) fn export_line(
    transaction: &CanonicalTransaction,
    commitment: Commitment,
    context: BlockContext,
    multipliers: &[Multiplier],
) -> String {
    #[derive(Serialize)]
    struct Line<'a> {
        canonical_hash: Digest,
        commitment: Commitment,
        #[serde(flatten)]
        context: BlockContext,
        canonical: &'a CanonicalTransaction,
        #[serde(skip_serializing_if = "<[_]>::is_empty")]
        multipliers: &'a [Multiplier],
    }
    let line =
        Line { canonical_hash: transaction.hash(), commitment, context, canonical: transaction, multipliers };
    serde_json::to_string(&line).expect("a document has only string keys")
}

/// The sighting in a line that was kept in quarantine, if it is whole and has this hash.
pub(super) fn read_export_line(line: &[u8], hash: Digest) -> Option<Sighting> {
    #[derive(Deserialize)]
    struct Line<'a> {
        commitment: Commitment,
        block_time: Option<i64>,
        transaction_index: Option<u32>,
        cost_units: Option<u64>,
        #[serde(borrow)]
        canonical: &'a RawValue,
        #[serde(default)]
        multipliers: Vec<Multiplier>,
    }
    let line: Line<'_> = serde_json::from_slice(line).ok()?;
    let transaction = read_stored(line.canonical.get(), hash).ok()?;
    let context = BlockContext::new(line.block_time, line.transaction_index, line.cost_units);
    Some(Sighting {
        context,
        multipliers: line.multipliers,
        ..Sighting::new(transaction, line.commitment, Source::new("quarantine"))
    })
}
