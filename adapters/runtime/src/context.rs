//! What the threads of a run share.

use std::ops::RangeInclusive;
use std::panic::resume_unwind;
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::Instant;

use kb_sol_engine::acquisition::{AcquisitionError, Batch, Host, RunEvent};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, Pager, Pipeline, ProcessingState, Report, Sighting, StoreError,
};

use crate::cancel::CancelHandle;
use crate::preview::Preview;
use crate::settings::Settings;
use crate::summary::Summary;

pub(crate) type Observer = Box<dyn FnMut(RunEvent<'_>) + Send>;

pub(crate) struct Context {
    pub(crate) settings: Settings,
    /// Cancelled by the user's handle, by the first error, and at the end of the run.
    pub(crate) stop: CancelHandle,
    storage: Box<dyn Storage + Send + Sync>,
    pipeline: RwLock<Pipeline>,
    preview: Mutex<Option<Preview>>,
    outcome: Mutex<Outcome>,
}

#[derive(Default)]
struct Outcome {
    observer: Option<Observer>,
    summary: Summary,
    error: Option<AcquisitionError>,
    node_tip_at: Option<Instant>,
}

/// A panic ends the run by way of its thread's join, so a poisoned lock has nothing to add.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Context {
    pub(crate) fn new(
        settings: Settings,
        storage: Box<dyn Storage + Send + Sync>,
        pipeline: Pipeline,
        observer: Option<Observer>,
        preview: Option<Preview>,
        stop: CancelHandle,
    ) -> Self {
        let outcome = Mutex::new(Outcome { observer, ..Outcome::default() });
        Self {
            settings,
            stop,
            storage,
            pipeline: RwLock::new(pipeline),
            preview: Mutex::new(preview),
            outcome,
        }
    }

    pub(crate) fn pipeline(&self) -> RwLockReadGuard<'_, Pipeline> {
        self.pipeline.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits for the commits that use the old one.
    pub(crate) fn replace_pipeline(&self, pipeline: Pipeline) {
        *self.pipeline.write().unwrap_or_else(PoisonError::into_inner) = pipeline;
    }

    /// Passes a report on, and says whether to go on.
    pub(crate) fn report(&self, report: Report) -> bool {
        self.notify(RunEvent::Derived(Box::new(report)));
        !self.is_cancelled()
    }

    /// Ends the run with `error`, unless it is already ending.
    pub(crate) fn fail(&self, error: AcquisitionError) {
        // Cancellation cuts a request's retries short, and that is no failure of the source.
        if !(self.is_cancelled() && matches!(error, AcquisitionError::Source(_))) {
            lock(&self.outcome).error.get_or_insert(error);
        }
        self.stop.cancel();
    }

    pub(crate) fn update_summary(&self, update: impl FnOnce(&mut Summary)) {
        update(&mut lock(&self.outcome).summary);
    }

    /// When the node last named its tip.
    pub(crate) fn node_tip_at(&self) -> Option<Instant> {
        lock(&self.outcome).node_tip_at
    }

    /// Drops the callbacks, so that a thread that is still blocked on a socket never calls them.
    pub(crate) fn finish(&self) -> Result<Summary, AcquisitionError> {
        lock(&self.preview).take();
        let Outcome { summary, error, .. } = std::mem::take(&mut *lock(&self.outcome));
        error.map_or(Ok(summary), Err)
    }
}

impl Host for Context {
    fn storage(&self) -> &dyn Storage {
        &*self.storage
    }

    fn commit(&self, mut batch: Batch) -> Result<(), StoreError> {
        let pipeline = self.pipeline();
        let commit = |batch: Batch| {
            batch.commit(&pipeline, self.storage(), self.settings.ingest, &|event| self.notify(event))
        };
        // One connection keeps one core of the server busy.
        let jobs = if self.storage.has_one_writer() { 1 } else { self.settings.jobs };
        std::thread::scope(|scope| {
            let jobs: Vec<_> =
                batch.split_off_rows(jobs).into_iter().map(|part| scope.spawn(|| commit(part))).collect();
            jobs.into_iter().try_for_each(|job| job.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        commit(batch)
    }

    fn extract_pending(&self, slots: RangeInclusive<u64>) -> Result<(), StoreError> {
        if self.pipeline().last_stage().is_none() {
            return Ok(());
        }
        let mut filter = CoreExtractionSelectionFilter::default();
        (filter.slots, filter.state) = (Some(slots), Some(ProcessingState::Pending));
        let mut pager = Pager::new(filter);
        while let Some(listed) = pager.next_batch(self.storage())?
            && self.report(self.pipeline().extract_batch(self.storage(), &listed, false)?)
        {}
        Ok(())
    }

    fn preview(&self, seen: &Sighting) {
        if let Some(preview) = &mut *lock(&self.preview) {
            // The guard is not held over the user's code.
            let pipeline = self.pipeline().clone();
            preview.show(&pipeline, seen);
        }
    }

    fn notify(&self, event: RunEvent<'_>) {
        let mut outcome = lock(&self.outcome);
        outcome.summary.add(&event);
        if let RunEvent::Tip { feed: None, .. } = event {
            outcome.node_tip_at = Some(Instant::now());
        }
        if let Some(observer) = &mut outcome.observer {
            observer(event);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.stop.is_cancelled()
    }
}
