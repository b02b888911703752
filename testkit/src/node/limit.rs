//! A provider's allowance of calls or bytes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// An allowance over a sliding window. Its refusals do not say when to come back.
pub struct Limit {
    /// How many requests it has served.
    pub served: usize,
    /// How many it has refused.
    pub refused: usize,
    allowance: usize,
    counts_bytes: bool,
    window: Duration,
    used: VecDeque<(Instant, usize)>,
}

impl Limit {
    /// So many calls, and then HTTP 429.
    pub fn calls(allowance: usize, window: Duration) -> Self {
        Self { served: 0, refused: 0, allowance, counts_bytes: false, window, used: VecDeque::new() }
    }

    /// So many bytes of results, and then HTTP 413.
    pub fn bytes(allowance: usize, window: Duration) -> Self {
        Self { counts_bytes: true, ..Self::calls(allowance, window) }
    }

    /// The status that refuses a request, unless there is room for an answer of so many bytes.
    pub(super) fn refuse(&mut self, bytes: usize) -> Option<u16> {
        self.used.retain(|(time, _)| time.elapsed() < self.window);
        if self.used.iter().map(|(_, cost)| cost).sum::<usize>() >= self.allowance {
            self.refused += 1;
            return Some(if self.counts_bytes { 413 } else { 429 });
        }
        self.used.push_back((Instant::now(), if self.counts_bytes { bytes } else { 1 }));
        self.served += 1;
        None
    }
}
