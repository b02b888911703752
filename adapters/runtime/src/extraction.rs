//! Extracts what is stored, on several threads.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use kb_sol_engine::store::Storage;
use kb_sol_engine::{Pager, Pipeline, Report, StoreError};

/// Runs [`Pipeline::extract_batch`] on all that is left of `pager`, with up to `jobs` batches at once.
///
/// `watch` is given each batch's size and report, and says whether to go on. Unless there is an error, every batch
/// that the pager has given is stored when this returns.
pub fn extract(
    pipeline: &Pipeline,
    storage: &(dyn Storage + Sync),
    pager: &mut Pager,
    force: bool,
    jobs: NonZeroUsize,
    watch: &(dyn Fn(usize, Report) -> bool + Sync),
) -> Result<(), StoreError> {
    let (pager, has_ended) = (Mutex::new(pager), AtomicBool::new(false));
    let next = || pager.lock().expect("paging does not panic").next_batch(storage);
    let work = || {
        while !has_ended.load(Ordering::Relaxed)
            && let Some(batch) = next()?
            && watch(batch.len(), pipeline.extract_batch(storage, &batch, force)?)
        {}
        Ok(())
    };
    let job = || {
        let result = work();
        has_ended.store(true, Ordering::Relaxed);
        result
    };
    let jobs = if storage.has_one_writer() { 1 } else { jobs.get() };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs).map(|_| scope.spawn(job)).collect();
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
