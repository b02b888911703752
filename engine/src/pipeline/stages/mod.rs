//! Runs the stages whose unit of work is the instruction: decoding and materialization.

mod plan;
pub(crate) mod worker;

use std::ops::AddAssign;

use super::ROUNDS;
use super::pager::Pager;
use crate::dtos::ledger::Stage;
use crate::dtos::work::{Backlog, Done, Output, Processor};
use crate::ports::{StageStore, Venue, write_apart_if_rejected};
use crate::{
    CoreExtractionSelectionFilter, Decoder, Diagnostic, InstructionPath, Signature, StoreError,
    StoreErrorKind, WriteOutcome,
};
use worker::Worker;

/// What a run of a stage did. An instruction counts once for each decoder that worked on it.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct StageReport {
    /// Transactions taken from the queue.
    pub transactions: u64,
    /// Instructions that were processed.
    pub succeeded: u64,
    /// Instructions that their decoder does not know, and malformed ones that did not run to their end.
    pub unknown: u64,
    /// Instructions of new transactions whose program has no decoder.
    pub without_decoder: u64,
    /// Events or trades written.
    pub rows: u64,
    /// Routes written.
    #[doc(hidden)]
    pub routes: u64,
    /// What failed.
    pub failures: Vec<StageFailure>,
}

/// A failure of one instruction, or of a transaction whose rows are damaged.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageFailure {
    /// The transaction.
    pub signature: Signature,
    /// The instruction, and the decoder's name.
    pub instruction: Option<(InstructionPath, String)>,
    /// Why.
    pub diagnostic: Diagnostic,
}

impl AddAssign for StageReport {
    fn add_assign(&mut self, other: Self) {
        self.transactions += other.transactions;
        self.succeeded += other.succeeded;
        self.unknown += other.unknown;
        self.without_decoder += other.without_decoder;
        self.rows += other.rows;
        self.routes += other.routes;
        self.failures.extend(other.failures);
    }
}

impl StageReport {
    fn count(&mut self, done: &Done<'_>, registered: &[Processor]) {
        self.transactions += 1;
        if done.work.is_new() {
            let is_covered = |call| registered.iter().any(|processor| processor.covers(call));
            self.without_decoder += done.bundle.calls().filter(|call| !is_covered(*call)).count() as u64;
        }
        for attempt in &done.attempts {
            match &attempt.result {
                Ok(Output::Events(events)) => {
                    self.succeeded += 1;
                    self.rows += events.len() as u64;
                }
                Ok(Output::Trades(trades)) => {
                    self.succeeded += 1;
                    self.rows += trades.legs.len() as u64;
                    self.routes += u64::from(trades.route.is_some());
                }
                Ok(Output::Nothing(_)) => self.unknown += 1,
                Err(diagnostic) => self.failures.push(StageFailure {
                    signature: done.work.signature,
                    instruction: Some((attempt.call.path().clone(), attempt.processor.name.clone())),
                    diagnostic: diagnostic.clone(),
                }),
            }
        }
    }
}

/// A set of decoders that a store knows of, ready to do their pending work.
///
/// Several runners, with the same decoders or others, may work on one database. Each leaves the work of
/// decoders that it lacks in the queue.
pub struct StageRunner {
    stage: Stage,
    workers: Vec<(Processor, Worker)>,
}

impl StageRunner {
    /// Registers `decoders`. The instructions of one that is new, or has another version, become pending.
    ///
    /// If both versions are integers and the stored one is higher, the decoder is given no work.
    pub fn for_decoders(
        store: &impl StageStore,
        decoders: Vec<Box<dyn Decoder>>,
    ) -> Result<Self, StoreError> {
        Self::register(store, Stage::Decode, decoders.into_iter().map(Worker::Decoder))
    }

    #[doc(hidden)]
    pub fn for_venues(store: &impl StageStore, venues: Vec<Box<dyn Venue>>) -> Result<Self, StoreError> {
        Self::register(store, Stage::Materialization, venues.into_iter().map(Worker::Venue))
    }

    fn register(
        store: &impl StageStore,
        stage: Stage,
        workers: impl Iterator<Item = Worker>,
    ) -> Result<Self, StoreError> {
        let mut runner = Self { stage, workers: Vec::new() };
        for worker in workers {
            let processor = worker.processor()?;
            if runner.processors().any(|other| other.name == processor.name) {
                let message = format!("two decoders have the name {}", processor.name);
                return Err(StoreError::new(StoreErrorKind::Rejected, message));
            }
            runner.workers.push((processor, worker));
        }
        store.register(&runner.processors().cloned().collect::<Vec<_>>())?;
        Ok(runner)
    }

    /// Does the pending and replay-requested work of the transactions that `filter` selects, and then brings
    /// the stage's aggregates up to date.
    ///
    /// Work is committed batch by batch, so after an error the same call goes on where this one stopped.
    pub fn run(
        &self,
        store: &impl StageStore,
        filter: CoreExtractionSelectionFilter,
    ) -> Result<StageReport, StoreError> {
        let mut total = StageReport::default();
        self.work_through(store, filter, &mut |report| {
            total += report;
            true
        })?;
        while store.refresh_aggregates(self.stage)? {}
        Ok(total)
    }

    /// The same without the aggregates. `watch` is given each batch's report, and says whether to go on.
    #[doc(hidden)]
    pub fn work_through(
        &self,
        store: &impl StageStore,
        mut filter: CoreExtractionSelectionFilter,
        watch: &mut dyn FnMut(StageReport) -> bool,
    ) -> Result<(), StoreError> {
        let registered = store.processors()?;
        let active = self.processors().filter(|own| registered.contains(own));
        let names = active.map(|processor| processor.name.clone()).collect();
        filter.backlog = Some(Backlog::Queued(self.stage, names));
        let mut pager = Pager::new(filter);
        while let Some(batch) = pager.next(store)? {
            let (mut signatures, mut report) =
                (batch.iter().map(|raw| raw.signature).collect(), StageReport::default());
            // Whoever keeps changing a transaction leaves it queued.
            for _ in 0..ROUNDS {
                signatures = self.round(store, signatures, &mut report)?;
            }
            if !watch(report) {
                break;
            }
        }
        Ok(())
    }

    /// The names of the decoders that are given no work, because the store has another version of them.
    #[doc(hidden)]
    pub fn superseded(&self, store: &impl StageStore) -> Result<Vec<&str>, StoreError> {
        let registered = store.processors()?;
        Ok(self.processors().filter(|own| !registered.contains(own)).map(|own| &*own.name).collect())
    }

    fn processors(&self) -> impl Iterator<Item = &Processor> {
        self.workers.iter().map(|(processor, _)| processor)
    }

    /// Gives the transactions that changed under way.
    fn round(
        &self,
        store: &impl StageStore,
        signatures: Vec<Signature>,
        report: &mut StageReport,
    ) -> Result<Vec<Signature>, StoreError> {
        if signatures.is_empty() {
            return Ok(signatures);
        }
        let loaded = store.load_work(self.stage, &signatures, true)?;
        let registered = &loaded.processors;
        let active: Vec<_> = self.workers.iter().filter(|(own, _)| registered.contains(own)).collect();
        let mut batch = Vec::new();
        for work in &loaded.transactions {
            match &work.graph {
                Some(Ok(bundle)) => batch.extend(plan::work_on(work, bundle, &active, registered)),
                Some(Err(error)) => report.failures.push(StageFailure {
                    signature: work.signature,
                    instruction: None,
                    diagnostic: Diagnostic::new(
                        "graph_mismatch",
                        format!("{error}; run `kb-sol verify --repair`"),
                    ),
                }),
                None => {}
            }
        }
        plan::consult_documents(store, &mut batch, &active)?;

        let persist = |part: &[Done<'_>]| store.persist_work(self.stage, registered, part);
        let (outcomes, mut stale) = (write_apart_if_rejected(&batch, &persist)?, Vec::new());
        for (mut done, mut outcome) in batch.into_iter().zip(outcomes) {
            if let WriteOutcome::Rejected(error) = &outcome {
                for attempt in done.attempts.iter_mut().filter(|attempt| attempt.result.is_ok()) {
                    attempt.result = Err(super::store_rejected(error));
                }
                outcome = persist(std::slice::from_ref(&done))?.remove(0);
            }
            match outcome {
                WriteOutcome::Written => report.count(&done, registered),
                _ => stale.push(done.work.signature),
            }
        }
        Ok(stale)
    }
}

impl std::fmt::Debug for StageRunner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.processors()).finish()
    }
}
