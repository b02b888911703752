//! The port of the stages after extraction.

use kb_sol_engine::internal::{Done, Processor, Stage, WorkBatch};
use kb_sol_engine::{Signature, StageStore, StoreError, WriteOutcome};

use crate::Store;

impl StageStore for Store<'_> {
    fn processors(&self) -> Result<Vec<Processor>, StoreError> {
        on_backend!(self, |db| db.read(queries::registry::all))
    }

    fn register(&self, processors: &[Processor]) -> Result<(), StoreError> {
        // Most runs bring nothing new, and need not make every worker wait.
        let stored = self.processors()?;
        if !processors.iter().any(|processor| processor.is_news_to(&stored)) {
            return Ok(());
        }
        on_backend!(self, |db| db.write(|conn| queries::registry::register(conn, processors)))
    }

    fn load_work(
        &self,
        stage: Stage,
        signatures: &[Signature],
        with_graphs: bool,
    ) -> Result<WorkBatch, StoreError> {
        on_backend!(self, |db| db.read(|conn| queries::work::load(conn, stage, signatures, with_graphs)))
    }

    fn persist_work(
        &self,
        stage: Stage,
        processors: &[Processor],
        batch: &[Done<'_>],
    ) -> Result<Vec<WriteOutcome>, StoreError> {
        on_backend!(self, |db| db.write(|conn| queries::work::persist(conn, stage, processors, batch)))
    }

    fn request_replay(&self, rows: &[(Signature, i64)]) -> Result<(), StoreError> {
        on_backend!(self, |db| db.write(|conn| queries::work::request_replay(conn, rows)))
    }

    fn refresh_aggregates(&self, stage: Stage) -> Result<bool, StoreError> {
        on_backend!(self, |db| db.write(match stage {
            Stage::Decode => queries::usage::refresh,
            _ => queries::candles::refresh,
        }))
    }
}
