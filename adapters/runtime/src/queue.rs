//! The queue from the readers to the writer. It is bounded by messages and by bytes, so a slow store slows the
//! readers.

use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use kb_sol_engine::SlotEvidence;
use kb_sol_engine::acquisition::Span;
use kb_sol_engine::sources::{Delivery, SourceError, Update};

use crate::context::lock;

/// The readers can gather a whole batch while the last one is committed.
const MAX_MESSAGES: usize = 4000;
const MAX_BYTES: u64 = 16 << 20;

#[allow(clippy::large_enum_variant, reason = "most messages are transactions")]
pub(crate) enum Message {
    Update(Update, Delivery),
    /// The spans that hold once all before this is stored, and the feed's next slot after them.
    Coverage(Vec<Span>, Option<u64>),
    /// What settles slots once all before this is stored.
    Evidence(Vec<SlotEvidence>),
    /// A connection failed.
    Failure(Box<SourceError>),
    /// A source cannot go on, which ends the run.
    Fatal(Box<SourceError>),
}

#[derive(Default)]
struct Budget {
    used: Mutex<u64>,
    freed: Condvar,
}

/// The bytes of one message, which go back to the budget when it is received or dropped.
struct Permit(Arc<Budget>, u64);

impl Drop for Permit {
    fn drop(&mut self) {
        *lock(&self.0.used) -= self.1;
        self.0.freed.notify_all();
    }
}

#[derive(Clone)]
pub(crate) struct Sender(SyncSender<(Message, Permit)>, Arc<Budget>);

pub(crate) struct Receiver(mpsc::Receiver<(Message, Permit)>);

pub(crate) fn bounded() -> (Sender, Receiver) {
    let (sender, receiver) = mpsc::sync_channel(MAX_MESSAGES);
    (Sender(sender, Arc::default()), Receiver(receiver))
}

impl Sender {
    /// Waits for room, and says whether the writer is still there. A message over the bound waits alone.
    pub(crate) fn send(&self, message: Message, bytes: u64) -> bool {
        let (Self(sender, budget), bytes) = (self, bytes.min(MAX_BYTES));
        let room = budget.freed.wait_while(lock(&budget.used), |used| *used + bytes > MAX_BYTES);
        *room.unwrap_or_else(PoisonError::into_inner) += bytes;
        sender.send((message, Permit(budget.clone(), bytes))).is_ok()
    }
}

impl Receiver {
    /// The next message and its bytes.
    pub(crate) fn receive(&self, timeout: Duration) -> Result<(Message, u64), RecvTimeoutError> {
        self.0.recv_timeout(timeout).map(|(message, permit)| (message, permit.1))
    }
}
