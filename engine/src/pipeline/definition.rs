//! What a pipeline consists of, and its pure call.

use std::sync::Arc;

use super::step::{self, Step, Worker};
use crate::materialize::{self, Dataset, Derived, Inference, Venue};
use crate::{BlockContext, CanonicalTransaction, Decoder, DocumentError, ExtractionBundle, Stage};

/// The decoders, venues and datasets that turn a transaction into rows.
///
/// [`derive`](Self::derive) needs no database. The other methods run the same code on a [store](crate::store::Storage),
/// and commit all of a transaction's rows at once, with its ledger. Call [`register`](Self::register) before them.
/// `kb_sol_decoders::pipeline()` gives one with the built-in decoders and venues.
#[derive(Clone)]
pub struct Pipeline {
    pub(super) steps: Vec<Arc<Step>>,
    pub(super) through: Option<Stage>,
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Pipeline {
    /// One that runs every stage, with the built-in datasets and no decoder or venue.
    pub fn new() -> Self {
        Self::empty(Stage::Materialization).with(materialize::built_in().into_iter().map(Worker::Dataset))
    }

    pub(super) fn empty(through: Stage) -> Self {
        Self { steps: Vec::new(), through: Some(through) }
    }

    /// Adds decoders.
    pub fn with_decoders(self, decoders: impl IntoIterator<Item = Box<dyn Decoder>>) -> Self {
        self.with(decoders.into_iter().map(Worker::Decoder))
    }

    /// Adds venues.
    pub fn with_venues(self, venues: impl IntoIterator<Item = Box<dyn Venue>>) -> Self {
        self.with(venues.into_iter().map(Worker::Venue))
    }

    /// Looks for swaps in the programs that have no venue. It takes the place of any earlier inference.
    pub fn with_inference(mut self, inference: impl Inference + 'static) -> Self {
        self.steps.retain(|step| !step.processor.is_inference());
        self.with([Worker::Inference(Box::new(inference))])
    }

    /// Adds a dataset, which sees the rows of those before it.
    pub fn with_dataset(self, dataset: impl Dataset) -> Self {
        self.with([Worker::Dataset(materialize::erase(dataset))])
    }

    /// Stops after this stage or, with `None`, only stores documents. The later stages' work is queued. A transaction
    /// that is extracted again still goes as far as it had come before.
    pub fn through(self, last: Option<Stage>) -> Self {
        Self { through: last, ..self }
    }

    /// The last stage that it runs.
    pub fn last_stage(&self) -> Option<Stage> {
        self.through
    }

    /// Everything that follows from a transaction: its core rows, events, trades and other datasets' rows.
    pub fn derive(
        &self,
        transaction: CanonicalTransaction,
        context: BlockContext,
    ) -> Result<Derived, DocumentError> {
        let token_accounts = transaction.token_accounts();
        Ok(self.run(Derived::new(transaction.extract()?, context, token_accounts)))
    }

    /// The same from core rows, where the document is gone. They name only the token accounts that changed.
    pub fn derive_from_bundle(&self, bundle: ExtractionBundle, context: BlockContext) -> Derived {
        self.run(Derived::new(bundle, context, Vec::new()))
    }

    fn run(&self, mut derived: Derived) -> Derived {
        let steps =
            self.steps.iter().map(|step| &**step).filter(|step| Some(step.processor.stage) <= self.through);
        step::run(&Vec::from_iter(steps), &[], &mut derived, false);
        derived
    }

    fn with(mut self, workers: impl IntoIterator<Item = Worker>) -> Self {
        self.steps.extend(workers.into_iter().map(Step::new).map(Arc::new));
        self
    }
}

impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.steps.iter().map(|step| &step.processor)).finish()
    }
}
