//! Every table that follows from a transaction, for a sink that is no store.

use super::definition::Pipeline;
use super::step::Worker;
use crate::materialize::Derived;
use crate::store::tables::Processor;
use crate::store::{Row, Table, Value, graph};
use crate::{EventRow, Stage, StoreError};

impl Pipeline {
    /// The tables that it fills, with a store's columns but no row ids: the core tables, the events, and each dataset's.
    ///
    /// It fails on a name that [`register`](Self::register) would refuse.
    pub fn tables(&self) -> Result<Vec<Table<'static>>, StoreError> {
        self.validate()?;
        let events = (self.through >= Some(Stage::Decode)).then_some(EventRow::TABLE);
        let datasets = self.steps_in_use().filter_map(|step| match &step.worker {
            Worker::Dataset(dataset) => Some(dataset.table()),
            _ => None,
        });
        Ok(graph::portable_tables().into_iter().chain(events).chain(datasets).collect())
    }

    /// The decoders, venues and datasets that it runs.
    pub fn processors(&self) -> impl Iterator<Item = &Processor> {
        self.steps_in_use().map(|step| &step.processor)
    }
}

impl Derived {
    /// Its rows in each of [`Pipeline::tables`]. A dataset that failed is left out.
    pub fn all_tables(&self) -> impl Iterator<Item = (Table<'static>, Vec<Vec<Value<'_>>>)> {
        let core = graph::portable_tables().into_iter().zip(graph::portable_rows(&self.bundle, self.context));
        core.chain([(EventRow::TABLE, self.events.iter().map(Row::to_values).collect())]).chain(self.tables())
    }
}
