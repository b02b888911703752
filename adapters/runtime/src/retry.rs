//! How long to wait before trying again.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use kb_sol_engine::sources::SourceErrorKind;

/// A null result or an unknown cursor is usually final.
const RETRIES_OF_DENIAL: u32 = 2;

/// Pauses that double, each lengthened at random by up to as much again.
pub(crate) struct Pauses(ExponentialBackoff);

impl Pauses {
    /// After failures: from 0.1 to 0.2 s, up to 10 to 20 s.
    pub(crate) fn after_failures() -> Self {
        Self(doubling(Duration::from_millis(100), Duration::from_secs(10)).with_jitter().build())
    }

    /// After refusals, when all requests wait as one and need no jitter. Seven outlast a limit's window of a minute.
    pub(crate) fn after_refusals() -> Self {
        Self(doubling(Duration::from_millis(500), Duration::from_secs(30)).build())
    }

    /// The next pause, and no less than the server asked for in a failure of `kind`.
    pub(crate) fn next(&mut self, kind: SourceErrorKind) -> Duration {
        let asked = if let SourceErrorKind::RateLimited(asked) = kind { asked } else { None };
        self.0.next().max(asked).unwrap_or_default()
    }
}

fn doubling(first: Duration, longest: Duration) -> ExponentialBuilder {
    ExponentialBuilder::new().with_min_delay(first).with_max_delay(longest).without_max_times()
}

/// How many of its `retries` a request may use on a failure of `kind`.
pub(crate) fn allowed(kind: SourceErrorKind, retries: u32) -> u32 {
    match kind {
        SourceErrorKind::Null | SourceErrorKind::UnknownCursor => retries.min(RETRIES_OF_DENIAL),
        kind if kind.is_outage() => retries,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_ceiling_and_are_no_shorter_than_the_server_asks() {
        let mut pauses = Pauses::after_failures();
        for least in [100, 200, 400, 800, 1600, 3200, 6400, 10_000, 10_000] {
            let pause = pauses.next(SourceErrorKind::Transient).as_millis();
            assert!((least..=2 * least + 1).contains(&pause), "{pause} ms for {least}");
        }
        let asked = Duration::from_secs(90);
        assert_eq!(pauses.next(SourceErrorKind::RateLimited(Some(asked))), asked);
    }
}
