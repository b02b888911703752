//! Makes the requests of all threads take turns, at the rate that the node allows.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use kb_sol_engine::sources::{Reply, SourceError, SourceErrorKind};
use ratelimit::{Ratelimiter, TryWaitError};

use crate::cancel::{CHECK_INTERVAL, CancelHandle};
use crate::context::lock;
use crate::rate::{AdaptiveRate, Ticket};

pub(crate) struct Throttle {
    /// It starts empty, because another run may just have used up the allowance.
    limiter: Ratelimiter,
    rate: Mutex<AdaptiveRate>,
    /// Held while a request waits, so that the others queue behind it.
    turn: Mutex<()>,
    /// The last refusal that went beyond the retries, and when it came.
    final_refusal: Mutex<Option<(Instant, Box<SourceError>)>>,
    retries: u32,
    start: Instant,
}

impl Throttle {
    pub(crate) fn new(max_rate: Option<f64>, retries: u32) -> Self {
        let (limiter, rate) = (Ratelimiter::new(1), AdaptiveRate::new(max_rate));
        limiter.set_period(rate.spacing());
        let (turn, final_refusal) = Default::default();
        Self { limiter, rate: Mutex::new(rate), turn, final_refusal, retries, start: Instant::now() }
    }

    /// Waits for the turn of a request that was first made at `since`.
    ///
    /// Refusals hold all requests back, so all that waited through the last of the retries fail with it.
    pub(crate) fn acquire(&self, since: Instant, stop: &CancelHandle) -> Reply<Ticket> {
        let (_turn, mut was_delayed) = (lock(&self.turn), false);
        loop {
            if stop.is_cancelled() {
                return Err(SourceError::new("node", SourceErrorKind::Transient, "cancelled", "cancelled"));
            }
            if let Some((_, error)) = lock(&self.final_refusal).as_ref().filter(|(time, _)| *time > since) {
                return Err(error.clone());
            }
            let mut rate = lock(&self.rate);
            let wait = match rate.hold(self.start.elapsed()) {
                Duration::ZERO => match self.limiter.try_wait() {
                    Err(TryWaitError::Insufficient(wait)) => wait,
                    _ => return Ok(rate.send(self.start.elapsed(), was_delayed)),
                },
                hold => hold,
            };
            drop(rate);
            was_delayed = true;
            std::thread::sleep(wait.min(CHECK_INTERVAL));
        }
    }

    pub(crate) fn answered(&self, ticket: Ticket) {
        let mut rate = lock(&self.rate);
        rate.answered(ticket);
        self.limiter.set_period(rate.spacing());
    }

    /// Gives how long all requests now wait, or `None` if they were already waiting for an earlier refusal.
    pub(crate) fn refused(
        &self,
        ticket: Ticket,
        error: &SourceError,
        asked: Option<Duration>,
    ) -> Option<Duration> {
        let (now, mut rate) = (self.start.elapsed(), lock(&self.rate));
        let (count, hold) = (rate.refused(ticket, now, asked)?, rate.hold(now));
        drop(rate);
        if count > self.retries {
            *lock(&self.final_refusal) = Some((Instant::now(), Box::new(error.clone())));
        }
        Some(hold)
    }
}
