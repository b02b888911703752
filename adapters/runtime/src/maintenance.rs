//! Work beside the sources: what earlier runs left pending, stale aggregates, retention, and changes to the pipeline.

use std::time::{Duration, Instant, UNIX_EPOCH};

use kb_sol_engine::acquisition::Host;
use kb_sol_engine::{CoreExtractionSelectionFilter, Pipeline, StoreError, read};

use crate::cancel::CancelHandle;
use crate::context::Context;
use crate::retention::Pruner;

/// A refresh takes its turn with the writer, so it is done for several batches at once.
const MIN_PAUSE: Duration = Duration::from_millis(250);
/// It reads every trade of a pair's minute, so under load it pauses this many times as long as it took.
const PAUSE_FACTOR: u32 = 8;
const MAX_PAUSE: Duration = Duration::from_secs(2);
/// Finding what is old enough reads every raw row.
const RETENTION_INTERVAL: Duration = Duration::from_secs(3600);

pub(crate) type Reload = Box<dyn FnMut() -> Result<Pipeline, StoreError> + Send>;

/// Runs until `work_ended`, and then leaves no aggregate stale, unless the user has cancelled.
pub(crate) fn run(
    context: &Context,
    mut reload: Option<Reload>,
    work_ended: &CancelHandle,
    cancel: &CancelHandle,
) -> Result<(), StoreError> {
    let storage = context.storage();
    let catch_up = |pipeline: &Pipeline| {
        pipeline
            .catch_up(storage, CoreExtractionSelectionFilter::default(), &mut |report| context.report(report))
    };
    let (mut pipeline, mut registered) = (context.pipeline().clone(), read::processors(storage)?);
    catch_up(&pipeline)?;
    let (mut last_pruned, mut pause) = (Instant::now(), MIN_PAUSE);
    loop {
        let is_last = !work_ended.sleep(pause);
        if let Some(reload) = &mut reload
            && !cancel.is_cancelled()
            && read::processors(storage)? != registered
        {
            pipeline = reload()?;
            pipeline.register(storage)?;
            registered = read::processors(storage)?;
            context.replace_pipeline(pipeline.clone());
            catch_up(&pipeline)?;
        }
        if !context.is_cancelled() && (is_last || last_pruned.elapsed() >= RETENTION_INTERVAL) {
            prune(context, &pipeline)?;
            last_pruned = Instant::now();
        }
        let start = Instant::now();
        while !cancel.is_cancelled() && pipeline.refresh(storage)? && is_last {}
        pause = (start.elapsed() * PAUSE_FACTOR).clamp(MIN_PAUSE, MAX_PAUSE);
        if is_last {
            return Ok(());
        }
    }
}

fn prune(context: &Context, pipeline: &Pipeline) -> Result<(), StoreError> {
    let older_than = |age: Duration| {
        let mut filter = CoreExtractionSelectionFilter::default();
        filter.older_than =
            Some(UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(age).as_secs().cast_signed());
        filter
    };
    let goes_on = &mut |_| !context.is_cancelled();
    let mut pruner = Pruner::new(pipeline, context.storage(), goes_on);
    context.settings.delete_after.map_or(Ok(0), |age| pruner.delete(older_than(age)))?;
    context.settings.purge_after.map_or(Ok(0), |age| pruner.purge(older_than(age))).map(drop)
}
