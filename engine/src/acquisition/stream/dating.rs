//! Gives stored transactions their block's time, which feeds send late or never.

use crate::dtos::ingest_plan::{IngestPlan, RawChange, RawWrite, StoredRaw};
use crate::pipeline::pager::Pager;
use crate::ports::AcquisitionStore;
use crate::{CoreExtractionSelectionFilter, StoreError};

/// Sets the time of the transactions in `slot` that have none. Their documents and graphs stay.
pub(super) fn date(store: &impl AcquisitionStore, slot: u64, time: i64) -> Result<(), StoreError> {
    let mut pager =
        Pager::new(CoreExtractionSelectionFilter { slots: Some(slot..=slot), ..Default::default() });
    while let Some(rows) = pager.next(store)? {
        let undated = rows.iter().filter(|raw| raw.context.block_time.is_none());
        let offered: Vec<_> = undated.map(|raw| (raw.signature, raw.canonical_hash)).collect();
        if !offered.is_empty() {
            store.apply_ingest(&offered, &|stored| plan(stored, slot, time))?;
        }
    }
    Ok(())
}

fn plan<'a>(stored: Vec<StoredRaw>, slot: u64, time: i64) -> IngestPlan<'a> {
    // Another writer may have dated or replaced a row since it was listed.
    let rows = stored.into_iter().map(|stored| stored.raw);
    let mut rows: Vec<_> = rows.filter(|raw| raw.slot == slot && raw.context.block_time.is_none()).collect();
    rows.sort_by_key(|raw| raw.signature);
    rows.iter_mut().for_each(|raw| raw.context.block_time = Some(time));
    let write = |raw| RawWrite { change: RawChange::Annotate, raw, canonical_json: None };
    IngestPlan { writes: rows.into_iter().map(write).collect(), ..IngestPlan::default() }
}
