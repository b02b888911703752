//! Walks a selection in batches of bounded size.

use crate::dtos::selection::Subset;
use crate::store::{self, Result, Storage, selection};
use crate::{CoreExtractionSelectionFilter, RawTransaction};

/// The most transactions in a batch.
pub const BATCH_ROWS: usize = 500;

/// A batch ends with the document that takes it past this size.
pub const BATCH_BYTES: u64 = 16 << 20;

/// The rest of a selection.
#[derive(Debug, Clone)]
pub struct Pager {
    filter: CoreExtractionSelectionFilter,
    remaining: u64,
}

impl Pager {
    /// Starts at the selection's first row.
    pub fn new(mut filter: CoreExtractionSelectionFilter) -> Self {
        // Work that cannot be done stays outstanding, and would use up the limit of every run.
        if filter.limit.is_some() && filter.outstanding_for.is_some() {
            filter.subset.get_or_insert(Subset::WithDocument);
        }
        Self { remaining: filter.limit.unwrap_or(u64::MAX), filter }
    }

    /// The next batch, which is not empty.
    pub fn next_batch(&mut self, storage: &dyn Storage) -> Result<Option<Vec<RawTransaction>>> {
        self.next_from(|page| store::read(storage, |session| selection::list(session, page)))
    }

    pub(super) fn next_from(
        &mut self,
        list: impl FnOnce(&CoreExtractionSelectionFilter) -> Result<Vec<RawTransaction>>,
    ) -> Result<Option<Vec<RawTransaction>>> {
        if self.remaining == 0 {
            return Ok(None);
        }
        let asked = self.remaining.min(BATCH_ROWS as u64);
        self.filter.limit = Some(asked);
        let mut rows = list(&self.filter)?;
        self.remaining = if (rows.len() as u64) < asked { rows.len() as u64 } else { self.remaining };

        let mut bytes = 0;
        rows.retain(|row| {
            let had_room = bytes < BATCH_BYTES;
            bytes += u64::from(row.canonical_size);
            had_room
        });
        self.remaining -= rows.len() as u64;
        let Some(last) = rows.last() else { return Ok(None) };
        self.filter.after = Some(last.position());
        Ok(Some(rows))
    }

    /// The slot at which the last batch ended.
    pub fn last_slot(&self) -> Option<u64> {
        self.filter.after.map(|position| position.slot)
    }
}
