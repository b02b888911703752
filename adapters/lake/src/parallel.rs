//! Work that is spread over threads, with results that do not depend on how many.

use std::panic::resume_unwind;
use std::sync::{Mutex, PoisonError};

/// The results are in the order of the items. The caller's thread is one of the `jobs`.
pub(crate) fn map<T: Send, R: Send>(jobs: usize, items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let helpers = jobs.min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items.into_iter().enumerate());
    let take_turns = || {
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        Vec::from_iter(std::iter::from_fn(next).map(|(position, item)| (position, work(item))))
    };
    let mut results = std::thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(take_turns)).collect();
        let mut results = take_turns();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
