//! When to send a request, and when to send it again. Time and chance are arguments.

use std::time::Duration;

use crate::ports::SourceErrorKind;

/// The network does not keep requests as evenly spaced as they were sent, so they leave a little slower.
const MARGIN: f64 = 1.05;
const FIRST_BACK_OFF: Duration = Duration::from_millis(100);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(20);
/// A null result is usually final.
const NULL_RETRIES: u32 = 2;

/// Spaces requests evenly. Times count from the start of the run.
#[derive(Debug)]
pub struct Pacer {
    interval: Duration,
    next: Duration,
}

impl Pacer {
    /// For at most `rate` requests a second. Even the first waits, because another run may just have ended.
    pub fn new(rate: f64) -> Self {
        let interval = Duration::from_secs_f64(MARGIN / rate);
        Self { interval, next: interval }
    }

    /// Admits a request at `now`, or says how long to wait before asking again.
    pub fn admit(&mut self, now: Duration) -> Result<(), Duration> {
        if now < self.next {
            return Err(self.next - now);
        }
        self.next = now + self.interval;
        Ok(())
    }

    /// Admits nothing before `time`.
    pub fn hold_until(&mut self, time: Duration) {
        self.next = self.next.max(time);
    }
}

/// The pause before a request that has failed `failures` times is sent again, or `None` to give up.
///
/// `chance` lies between 0 and 1.
pub fn back_off(kind: SourceErrorKind, failures: u32, retries: u32, chance: f64) -> Option<Duration> {
    let (retries, at_least) = match kind {
        SourceErrorKind::Transient => (retries, Duration::ZERO),
        SourceErrorKind::RateLimited(asked) => (retries, asked.unwrap_or_default()),
        SourceErrorKind::Null | SourceErrorKind::UnknownCursor => (retries.min(NULL_RETRIES), Duration::ZERO),
        SourceErrorKind::NoBlock
        | SourceErrorKind::Gone
        | SourceErrorKind::WrongUrl
        | SourceErrorKind::Fatal => return None,
    };
    let ceiling = FIRST_BACK_OFF.saturating_mul(2u32.saturating_pow(failures)).min(LONGEST_BACK_OFF);
    (failures <= retries).then(|| ceiling.mul_f64(0.5 + chance / 2.0).max(at_least))
}
