//! Inserts of single core rows.

use crate::store::graph::{self, TransactionRow};
use crate::store::state::{self, Load};
use crate::store::{self, Storage};
use crate::{CoreRow, ExtractionBundle, StoreError};

/// Inserts rows one at a time, for tools that patch a store.
///
/// It leaves raw and the ledger alone, so a graph built this way is never current. To store an extraction,
/// use [`CoreExtractionStore`](crate::CoreExtractionStore).
pub trait CoreRowWriter {
    /// Inserts `row` for `bundle`'s transaction, which must be stored raw. A row that exists is rejected.
    fn insert_core_row(&self, bundle: &ExtractionBundle, row: CoreRow<'_>) -> Result<(), StoreError>;
}

impl<S: Storage> CoreRowWriter for S {
    fn insert_core_row(&self, bundle: &ExtractionBundle, row: CoreRow<'_>) -> Result<(), StoreError> {
        store::write(self, |session| {
            let stored = state::load(session, [&bundle.signature], Load::Locked)?
                .into_values()
                .find_map(|state| state.stored);
            let (id, raw) =
                stored.ok_or_else(|| StoreError::rejected("the transaction is not stored raw"))?;
            match row {
                CoreRow::Transaction => session.add([&TransactionRow::new(bundle, id, raw.context())]),
                row => graph::insert_children(session, [(bundle, row)]),
            }
        })
    }
}
