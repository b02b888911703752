//! Requests to the node: side by side, under one rate, with retries.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use kb_sol_engine::acquisition::{Host, Requester, RunEvent};
use kb_sol_engine::sources::{NodeApi, Reply, SourceErrorKind};

use crate::cancel::CancelGuard;
use crate::context::Context;
use crate::retry::{self, Pauses};
use crate::throttle::Throttle;

/// Replies that follow each other this closely share a commit, up to so many bytes.
const GROUP_WAIT: Duration = Duration::from_millis(100);
const GROUP_BYTES: u64 = 16 << 20;
/// The replies under way should hold no more than this, if each is as large as the largest so far.
const WINDOW_BYTES: u64 = 128 << 20;
/// So many requests start at once. Each reply allows one more, as its size becomes known.
const INITIAL_WINDOW: usize = 4;
/// The tip that lag is measured against is no older than this, or than the second while `follow` waits to poll.
const TIP_AGE: Duration = Duration::from_secs(5);
const TIP_AGE_WHEN_IDLE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub(crate) struct PacedNode {
    api: Arc<dyn NodeApi>,
    throttle: Arc<Throttle>,
    context: Arc<Context>,
}

impl PacedNode {
    pub(crate) fn new(api: Box<dyn NodeApi>, context: Arc<Context>) -> Self {
        let throttle = Throttle::new(context.settings.max_rate, context.settings.retries);
        Self { api: api.into(), throttle: Arc::new(throttle), context }
    }

    /// The node's tip, if one request gives it within `timeout`.
    pub(crate) fn tip_within(&self, timeout: Duration) -> Option<u64> {
        let ((sender, receiver), node) = (mpsc::channel(), self.clone());
        std::thread::spawn(move || sender.send(node.tip()).ok());
        receiver.recv_timeout(timeout).ok()?
    }

    fn tip(&self) -> Option<u64> {
        let slot = self.ask_with_retries(0, |node| node.tip()).ok()?;
        self.context.notify(RunEvent::Tip { feed: None, slot });
        Some(slot)
    }

    /// Asks for the tip whenever nothing else has for a while. A run that is behind is too busy to.
    pub(crate) fn watch_tip(&self) -> TipWatch {
        let (node, stop, is_idle) =
            (self.clone(), self.context.stop.child(), Arc::new(AtomicBool::new(false)));
        let watch = TipWatch { is_idle: is_idle.clone(), _ends_thread: stop.on_drop() };
        std::thread::spawn(move || {
            let mut asked_at = None;
            while stop.sleep(TIP_AGE / 10) {
                let max_age = if is_idle.load(Ordering::Relaxed) { TIP_AGE_WHEN_IDLE } else { TIP_AGE };
                if asked_at.max(node.context.node_tip_at()).is_none_or(|time| time.elapsed() >= max_age) {
                    node.tip();
                    asked_at = Some(Instant::now());
                }
            }
        });
        watch
    }

    fn ask_with_retries<T>(&self, retries: u32, request: impl Fn(&dyn NodeApi) -> Reply<T>) -> Reply<T> {
        let (stop, since) = (&self.context.stop, Instant::now());
        let (mut pauses, mut failures) = (Pauses::after_failures(), 0);
        loop {
            let ticket = self.throttle.acquire(since, stop)?;
            let reply = request(&*self.api);
            if !reply.as_ref().is_err_and(|error| error.kind.is_outage()) {
                self.throttle.answered(ticket);
            }
            let Err(error) = reply else { return reply };
            let (pause, own_pause) = match error.kind {
                SourceErrorKind::RateLimited(asked) => match self.throttle.refused(ticket, &error, asked) {
                    Some(hold) => (hold, Duration::ZERO),
                    None => continue,
                },
                kind => {
                    let pause = pauses.next(kind);
                    (pause, pause)
                }
            };
            failures += 1;
            if failures > retry::allowed(error.kind, retries) {
                return Err(error);
            }
            self.context.notify(RunEvent::Retrying(&error, pause));
            stop.sleep(own_pause);
        }
    }
}

impl Requester for PacedNode {
    fn ask<T>(&self, request: impl Fn(&dyn NodeApi) -> Reply<T>) -> Reply<T> {
        self.ask_with_retries(self.context.settings.retries, request)
    }

    fn ask_each<I: Copy + Send + 'static, T: Send + 'static>(
        &self,
        mut items: impl Iterator<Item = I>,
        at_once: usize,
        request: fn(&dyn NodeApi, I) -> Reply<T>,
        size: fn(&T) -> u64,
    ) -> impl Iterator<Item = Vec<(I, Reply<T>)>> {
        let mut window: VecDeque<(I, Receiver<Reply<T>>)> = VecDeque::new();
        let (mut replies, mut largest) = (0, 1);
        std::iter::from_fn(move || {
            let (mut group, mut bytes, mut deadline) = (Vec::new(), 0, Instant::now() + GROUP_WAIT);
            while !self.context.is_cancelled() {
                let width =
                    at_once.min(INITIAL_WINDOW + replies).min((WINDOW_BYTES / largest) as usize).max(1);
                for item in items.by_ref().take(width.saturating_sub(window.len())) {
                    let ((sender, receiver), node) = (mpsc::channel(), self.clone());
                    std::thread::spawn(move || sender.send(node.ask(|api| request(api, item))).is_ok());
                    window.push_back((item, receiver));
                }
                let has_room = group.len() < at_once && bytes < GROUP_BYTES;
                let Some((item, receiver)) = window.front().filter(|_| has_room) else { break };
                match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                    // A request that cancellation cut short has not failed.
                    Ok(Err(_)) if self.context.is_cancelled() => break,
                    Ok(reply) => {
                        let size = reply.as_ref().map_or(0, size);
                        (replies, bytes, largest) = (replies + 1, bytes + size, largest.max(size));
                        group.push((*item, reply));
                        window.pop_front();
                    }
                    Err(RecvTimeoutError::Timeout) if group.is_empty() => {
                        deadline = Instant::now() + GROUP_WAIT
                    }
                    Err(RecvTimeoutError::Timeout) => break,
                    Err(RecvTimeoutError::Disconnected) => panic!("a request panicked"),
                }
            }
            Some(group).filter(|group| !group.is_empty())
        })
    }
}

/// Keeps the node's tip fresh until it is dropped.
pub(crate) struct TipWatch {
    is_idle: Arc<AtomicBool>,
    _ends_thread: CancelGuard,
}

impl TipWatch {
    pub(crate) fn set_idle(&self, is_idle: bool) {
        self.is_idle.store(is_idle, Ordering::Relaxed);
    }
}
