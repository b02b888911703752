//! The port that inserts single rows.

use kb_sol_engine::{CoreRow, CoreRowWriter, ExtractionBundle, StoreError};

use crate::Store;
use crate::entities::graph::GraphRows;
use crate::error::rejected;

impl CoreRowWriter for Store<'_> {
    fn insert_core_row(&self, bundle: &ExtractionBundle, row: CoreRow<'_>) -> Result<(), StoreError> {
        on_backend!(self, |db| db.write(|conn| {
            let states = queries::raw::lock(conn, &[bundle.signature.as_str()])?;
            let raw =
                states.get(&bundle.signature).ok_or_else(|| rejected("the transaction is not stored raw"))?;
            let mut rows = GraphRows::default();
            rows.add(bundle, raw, [row])?;
            Ok(queries::graph::insert(conn, &rows)?)
        }))
    }
}
