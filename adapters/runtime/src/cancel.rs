//! Stops a run from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Whatever waits looks for cancellation this often.
pub(crate) const CHECK_INTERVAL: Duration = Duration::from_millis(50);

/// Stops a run. Clones share their state.
///
/// A cancelled run commits the batch under way and returns its summary. The next run goes on from there.
#[derive(Debug, Clone, Default)]
pub struct CancelHandle {
    is_cancelled: Arc<AtomicBool>,
    parent: Option<Box<Self>>,
}

impl CancelHandle {
    /// A handle that is not cancelled.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks the run to stop, and does not wait for it.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Release);
    }

    /// Whether [`cancel`](Self::cancel) has been called.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Acquire)
            || self.parent.as_ref().is_some_and(|parent| parent.is_cancelled())
    }

    /// A handle that is cancelled with this one, or alone.
    pub(crate) fn child(&self) -> Self {
        Self { is_cancelled: Arc::default(), parent: Some(Box::new(self.clone())) }
    }

    /// Sleeps, and says whether it did so to the end.
    pub(crate) fn sleep(&self, pause: Duration) -> bool {
        let start = Instant::now();
        while !self.is_cancelled() && start.elapsed() < pause {
            std::thread::sleep(pause.saturating_sub(start.elapsed()).min(CHECK_INTERVAL));
        }
        !self.is_cancelled()
    }

    /// Cancels when the guard is dropped, which a panic does too.
    pub(crate) fn on_drop(&self) -> CancelGuard {
        CancelGuard(self.clone())
    }
}

pub(crate) struct CancelGuard(CancelHandle);

impl Drop for CancelGuard {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
