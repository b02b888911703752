//! Work beside the sources: what earlier runs left pending, stale aggregates, and changes to the pipeline.

use std::time::Duration;

use kb_sol_engine::acquisition::Host;
use kb_sol_engine::{CoreExtractionSelectionFilter, Pipeline, StoreError, read};

use crate::cancel::CancelHandle;
use crate::context::Context;

/// A refresh takes its turn with the writer, so it is done for several batches at once.
const INTERVAL: Duration = Duration::from_millis(250);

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
    loop {
        let is_last = !work_ended.sleep(INTERVAL);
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
        while !cancel.is_cancelled() && pipeline.refresh(storage)? && is_last {}
        if is_last {
            return Ok(());
        }
    }
}
