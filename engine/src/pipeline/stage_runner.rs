//! Decoding alone.

use super::definition::Pipeline;
use crate::{CoreExtractionSelectionFilter, Decoder, Stage, StageReport, StageStore, StoreError};

/// A set of decoders that a store knows of, ready to do their pending work. A [`Pipeline`] runs every stage.
///
/// Several runners, with the same decoders or others, may work on one database. Each leaves the work of
/// decoders that it lacks in the queue.
#[derive(Debug)]
pub struct StageRunner(Pipeline);

impl StageRunner {
    /// Registers `decoders`. The instructions of one that is new, or has another version, become pending.
    ///
    /// If both versions are integers and the stored one is higher, the decoder is given no work.
    pub fn for_decoders(
        store: &impl StageStore,
        decoders: Vec<Box<dyn Decoder>>,
    ) -> Result<Self, StoreError> {
        let pipeline = Pipeline::empty(Stage::Decode).with_decoders(decoders);
        pipeline.register(store)?;
        Ok(Self(pipeline))
    }

    /// Does the pending and replay-requested work of the transactions that `filter` selects, and then brings
    /// the aggregates up to date.
    ///
    /// Work is committed batch by batch, so after an error the same call goes on where this one stopped.
    pub fn run(
        &self,
        store: &impl StageStore,
        filter: CoreExtractionSelectionFilter,
    ) -> Result<StageReport, StoreError> {
        let mut total = StageReport::default();
        self.0.catch_up(store, filter, &mut |report| {
            total += report.decode;
            true
        })?;
        while self.0.refresh(store)? {}
        Ok(total)
    }
}
