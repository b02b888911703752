//! The indexer and its builder.

use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::time::Duration;

use kb_sol_engine::acquisition::{AcquisitionError, RunEvent, Target};
use kb_sol_engine::materialize::Derived;
use kb_sol_engine::sources::{NodeApi, Source, TransactionFilter};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{Commitment, IngestOptions, Pipeline, Signature, StoreError};

use crate::cancel::CancelHandle;
use crate::context::{Context, Observer};
use crate::maintenance::Reload;
use crate::node::PacedNode;
use crate::preview::Preview;
use crate::settings::Settings;
use crate::summary::Summary;

/// Reads sources into a store, and derives rows from what they give.
pub struct Indexer {
    pub(crate) context: Arc<Context>,
    sources: Vec<Box<dyn Source>>,
    pub(crate) node: Option<Box<dyn NodeApi>>,
    reload: Option<Reload>,
    cancel: CancelHandle,
}

impl Indexer {
    /// A builder, which needs a store, a pipeline and a source.
    pub fn builder() -> IndexerBuilder {
        IndexerBuilder::default()
    }

    /// The handle that stops this indexer.
    pub fn cancel_handle(&self) -> CancelHandle {
        self.cancel.clone()
    }

    /// Blocks until the sources have ended and the node has been asked for everything, or until it is cancelled.
    ///
    /// Whatever ends it, what was committed stays, and the same run goes on from there.
    pub fn run(self) -> Result<Summary, AcquisitionError> {
        let node = self.node.map(|api| PacedNode::new(api, self.context.clone()));
        crate::run::run(&self.context, self.sources, node.as_ref(), self.reload, &self.cancel)
    }
}

/// Why an [`Indexer`] cannot be built.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum BuildError {
    #[error("an indexer needs a {0}")]
    Missing(&'static str),
    #[error("to fetch, backfill or follow, an indexer needs a source that is a node")]
    NoNode,
    #[error("an indexer asks only one node, and several of its sources are nodes")]
    SeveralNodes,
    #[error("the indexer's commitment is {asked}, and its node's is {node}")]
    OtherCommitment { asked: Commitment, node: Commitment },
    #[error("the most requests a second must be a number from 0.001 up")]
    InvalidRate,
}

/// Sets up an [`Indexer`].
#[derive(Default)]
#[must_use]
pub struct IndexerBuilder {
    storage: Option<Box<dyn Storage + Send + Sync>>,
    pipeline: Option<Pipeline>,
    reload: Option<Reload>,
    sources: Vec<Box<dyn Source>>,
    commitment: Option<Commitment>,
    observer: Option<Observer>,
    preview: Option<Preview>,
    cancel: CancelHandle,
    settings: Settings,
}

impl IndexerBuilder {
    /// Where the rows go.
    pub fn store(mut self, store: impl Storage + Send + Sync + 'static) -> Self {
        self.storage = Some(Box::new(store));
        self
    }

    /// What to derive from each transaction.
    pub fn pipeline(mut self, pipeline: Pipeline) -> Self {
        self.pipeline = Some(pipeline);
        self
    }

    /// Gives the pipeline anew when another process has changed the store's decoders, as by adding an IDL.
    pub fn reload_pipeline(
        mut self,
        load: impl FnMut() -> Result<Pipeline, StoreError> + Send + 'static,
    ) -> Self {
        self.reload = Some(Box::new(load));
        self
    }

    /// Adds a source. All are read side by side.
    ///
    /// One may be a node. It is asked for what [`fetch`](Self::fetch), [`backfill`](Self::backfill) and
    /// [`follow`](Self::follow) name, in that order. Live feeds are checked against it, and their gaps filled from it.
    pub fn source(mut self, source: impl Source + 'static) -> Self {
        self.sources.push(Box::new(source));
        self
    }

    /// Which transactions to store. The default is all but votes.
    pub fn filter(mut self, filter: TransactionFilter) -> Self {
        self.settings.acquisition.filter = filter;
        self
    }

    /// The commitment at which feeds are read. The default is the node's, or else `finalized`.
    ///
    /// Feeds at `processed` go with a node at `confirmed`, which is then asked only about them.
    pub fn commitment(mut self, commitment: Commitment) -> Self {
        self.commitment = Some(commitment);
        self
    }

    /// What to do with input that disagrees with the store.
    pub fn ingest_options(mut self, options: IngestOptions) -> Self {
        self.settings.ingest = options;
        self
    }

    /// Asks the node for these transactions, whether or not they are stored or match the filter.
    pub fn fetch(mut self, signatures: impl IntoIterator<Item = Signature>) -> Self {
        self.settings.fetch.extend(signatures);
        self
    }

    /// Whether to ask the node for the transactions that were refused and are not stored.
    pub fn fetch_quarantined(mut self, is_wanted: bool) -> Self {
        self.settings.fetch_quarantined = is_wanted;
        self
    }

    /// Asks the node for what is not yet covered of `target` in `slots`. A range with no end runs to the tip.
    pub fn backfill(mut self, target: Target, slots: impl RangeBounds<u64>) -> Self {
        let first = match slots.start_bound() {
            Bound::Included(slot) => Some(*slot),
            Bound::Excluded(slot) => slot.checked_add(1),
            Bound::Unbounded => Some(0),
        };
        let last = match slots.end_bound() {
            Bound::Included(slot) => Some(*slot),
            Bound::Excluded(slot) => slot.checked_sub(1),
            Bound::Unbounded => Some(u64::MAX),
        };
        self.settings.backfill.extend(first.zip(last).map(|(first, last)| (target, first..=last)));
        self
    }

    /// Bounds a backfill to each address's newest `count` transactions.
    pub fn backfill_limit(mut self, count: impl Into<Option<u64>>) -> Self {
        self.settings.limit = count.into();
        self
    }

    /// Whether a backfill asks again for what is covered or stored.
    pub fn refetch(mut self, is_wanted: bool) -> Self {
        self.settings.refetch = is_wanted;
        self
    }

    /// Polls the node for `target` until the run is cancelled. It starts where it left off, or else where a
    /// backfill of the address ends, or else at the tip.
    pub fn follow(mut self, target: Target) -> Self {
        self.settings.follow.push(target);
        self
    }

    /// The time from the start of one poll to the next. The default is 5 seconds.
    pub fn poll_interval(mut self, interval: Duration) -> Self {
        self.settings.poll_interval = interval;
        self
    }

    /// The slot at which live feeds and [`follow`](Self::follow) start, in place of where they left off.
    pub fn start_slot(mut self, slot: impl Into<Option<u64>>) -> Self {
        self.settings.first_slot = slot.into();
        self
    }

    /// Ends each live feed once it has accounted for this slot.
    pub fn end_slot(mut self, slot: impl Into<Option<u64>>) -> Self {
        self.settings.last_slot = slot.into();
        self
    }

    /// The most requests a second to the node. With none, the rate rises until the node refuses.
    pub fn max_rate(mut self, requests: impl Into<Option<f64>>) -> Self {
        self.settings.max_rate = requests.into();
        self
    }

    /// How often to send a request again, or to connect again to a source that has never answered. The default is 7.
    pub fn retries(mut self, count: u32) -> Self {
        self.settings.retries = count;
        self
    }

    /// How many connections share a batch, on a store that has several writers. The default is 2.
    pub fn jobs(mut self, count: usize) -> Self {
        self.settings.jobs = count;
        self
    }

    /// Drops the documents of transactions that are older than `age`, once an hour and when the run ends.
    pub fn purge_after(mut self, age: Duration) -> Self {
        self.settings.purge_after = Some(age);
        self
    }

    /// Deletes such transactions altogether, at the same times. Their candles stay.
    pub fn delete_after(mut self, age: Duration) -> Self {
        self.settings.delete_after = Some(age);
        self
    }

    /// Calls `observer` with each event, one at a time. The run waits for it.
    pub fn on_event(mut self, observer: impl FnMut(RunEvent<'_>) + Send + 'static) -> Self {
        self.observer = Some(Box::new(observer));
        self
    }

    /// Calls `callback` with each transaction's rows as it arrives, before they are stored. Its source waits for it.
    ///
    /// A repeat in the same slot is left out, among the last 50,000 transactions of this run. Nothing here is retracted
    /// or made up for after a stop: a [`Tail`](crate::Tail) does both.
    pub fn on_rows(mut self, callback: impl FnMut(&Derived) + Send + 'static) -> Self {
        self.preview = Some(Preview::new(callback));
        self
    }

    /// Stops the run when `handle` is cancelled.
    pub fn cancel_with(mut self, handle: CancelHandle) -> Self {
        self.cancel = handle;
        self
    }

    /// Checks the settings. It touches neither the store nor a source.
    pub fn build(self) -> Result<Indexer, BuildError> {
        let Self { storage, pipeline, reload, sources, commitment, observer, preview, cancel, mut settings } =
            self;
        let storage = storage.ok_or(BuildError::Missing("store"))?;
        let pipeline = pipeline.ok_or(BuildError::Missing("pipeline"))?;
        if sources.is_empty() {
            return Err(BuildError::Missing("source"));
        }
        if settings.max_rate.is_some_and(|rate| !(0.001..).contains(&rate)) {
            return Err(BuildError::InvalidRate);
        }
        let mut nodes: Vec<_> = sources.iter().filter_map(|source| source.node()).collect();
        let node = nodes.pop();
        if !nodes.is_empty() {
            return Err(BuildError::SeveralNodes);
        }
        settings.acquisition.commitment = match (commitment, node.as_ref().map(|node| node.commitment())) {
            (_, None) if settings.has_requests() => return Err(BuildError::NoNode),
            // A node has no history at `processed`.
            (Some(Commitment::Processed), Some(Commitment::Confirmed)) if !settings.has_requests() => {
                Commitment::Processed
            }
            (Some(asked), Some(node)) if asked != node => {
                return Err(BuildError::OtherCommitment { asked, node });
            }
            (asked, node) => asked.or(node).unwrap_or(Commitment::Finalized),
        };
        let context = Arc::new(Context::new(settings, storage, pipeline, observer, preview, cancel.child()));
        Ok(Indexer { context, sources, node, reload, cancel })
    }
}
