//! Finds the rate of requests that a node allows. Time is an argument, and counts from the start of the run.
//!
//! The rate rises while the node answers. A refusal holds every request back, and then one at a time probes the
//! node. Once a probe is answered, the rate falls to what the node has served since the last such probe. That
//! suits a limit on calls and one on bytes alike, whatever its window.

use std::time::Duration;

use kb_sol_engine::sources::SourceErrorKind;

use crate::retry::Pauses;

/// Requests a second, where there is no cap to start at. It is twice the rate of blocks.
const INITIAL_RATE: f64 = 10.0;
const MIN_RATE: f64 = 0.25;
/// The network does not keep requests as evenly spaced as they were sent, so they stay a little under a cap.
const SHARE_OF_CAP: f64 = 0.95;
/// An answer adds this share of the rate, and no more than this many requests a second. The second bound keeps a
/// high rate from growing faster than a limit's window can show.
const FAST_GROWTH: (f64, f64) = (0.1, 1.0);
const SLOW_GROWTH: (f64, f64) = (0.005, 0.05);
/// After a refusal it grows slowly for so many answers, and for this long.
const SLOW_PERIOD: (u32, Duration) = (60, Duration::from_secs(30));
/// Fewer answers between two refusals say too little of the limit.
const MIN_SAMPLE: u32 = 4;
/// A probe that is still under way holds the next one back for this long.
const PROBE_SPACING: Duration = Duration::from_secs(1);

pub(crate) struct AdaptiveRate {
    rate: f64,
    max_rate: f64,
    /// Counts the refusals that were acted on. A reply to a request from before one says nothing new.
    epoch: u64,
    held_until: Duration,
    /// While the node refuses: how many times in a row it has, and the pauses to come.
    refusals: Option<(u32, Pauses)>,
    /// When the last refusals ended, and the answers since then or since the start.
    recovered_at: Option<Duration>,
    first_sent_at: Option<Duration>,
    answers: u32,
}

/// A request that was let through.
#[derive(Clone, Copy)]
pub(crate) struct Ticket {
    epoch: u64,
    sent_at: Duration,
    /// Whether the rate delayed it. If not, a higher rate would be of no use, and would be untested.
    was_delayed: bool,
}

impl AdaptiveRate {
    pub(crate) fn new(cap: Option<f64>) -> Self {
        let max_rate = cap.map(|cap| cap * SHARE_OF_CAP);
        Self {
            rate: max_rate.unwrap_or(INITIAL_RATE),
            max_rate: max_rate.unwrap_or(f64::INFINITY),
            epoch: 0,
            held_until: Duration::ZERO,
            refusals: None,
            recovered_at: None,
            first_sent_at: None,
            answers: 0,
        }
    }

    /// The time between two requests.
    pub(crate) fn spacing(&self) -> Duration {
        Duration::from_secs_f64(1.0 / self.rate)
    }

    /// How much longer all requests are held back.
    pub(crate) fn hold(&self, now: Duration) -> Duration {
        self.held_until.saturating_sub(now)
    }

    pub(crate) fn send(&mut self, now: Duration, was_delayed: bool) -> Ticket {
        self.first_sent_at.get_or_insert(now);
        if self.refusals.is_some() {
            self.held_until = now + PROBE_SPACING;
        }
        Ticket { epoch: self.epoch, sent_at: now, was_delayed }
    }

    pub(crate) fn answered(&mut self, Ticket { epoch, sent_at, was_delayed }: Ticket) {
        self.answers = self.answers.saturating_add(1);
        if epoch != self.epoch {
            return;
        }
        let elapsed = sent_at.saturating_sub(self.recovered_at.or(self.first_sent_at).unwrap_or_default());
        if self.refusals.take().is_some() {
            let served = f64::from(self.answers) / elapsed.as_secs_f64();
            let rate = if self.answers < MIN_SAMPLE { self.rate / 2.0 } else { served };
            self.rate = rate.max(MIN_RATE).min(self.rate);
            (self.held_until, self.recovered_at, self.answers) = (Duration::ZERO, Some(sent_at), 0);
        } else if was_delayed {
            let is_slow =
                self.recovered_at.is_some() && (self.answers < SLOW_PERIOD.0 || elapsed < SLOW_PERIOD.1);
            let (share, most) = if is_slow { SLOW_GROWTH } else { FAST_GROWTH };
            self.rate = (self.rate + (self.rate * share).min(most)).min(self.max_rate);
        }
    }

    /// Gives how many refusals in a row this makes, or `None` if the request left before the last of them was known.
    pub(crate) fn refused(&mut self, ticket: Ticket, now: Duration, asked: Option<Duration>) -> Option<u32> {
        if ticket.epoch != self.epoch {
            self.held_until = self.held_until.max(now.saturating_add(asked.unwrap_or_default()));
            return None;
        }
        let (count, pauses) = self.refusals.get_or_insert_with(|| (0, Pauses::after_refusals()));
        *count += 1;
        self.epoch += 1;
        self.held_until = now.saturating_add(pauses.next(SourceErrorKind::RateLimited(asked)));
        Some(*count)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::VecDeque;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    /// Sends requests without a break for `seconds`, and counts the answers and the refusals.
    fn simulate(cap: Option<f64>, seconds: u32, mut allows: impl FnMut(Duration) -> bool) -> (u32, u32) {
        let (mut rate, mut now, mut answers, mut refusals) = (AdaptiveRate::new(cap), Duration::ZERO, 0, 0);
        loop {
            now += rate.spacing().max(rate.hold(now));
            if now > SECOND * seconds {
                return (answers, refusals);
            }
            let ticket = rate.send(now, true);
            if allows(now) {
                rate.answered(ticket);
                answers += 1;
            } else {
                assert!(rate.refused(ticket, now, None) <= Some(7), "the default retries would run out");
                refusals += 1;
            }
        }
    }

    fn sliding_window(calls: usize, window: Duration) -> impl FnMut(Duration) -> bool {
        let mut served = VecDeque::new();
        move |now| {
            let has_room =
                served.len() < calls || served.pop_front_if(|time| now - *time >= window).is_some();
            served.extend(has_room.then_some(now));
            has_room
        }
    }

    fn fixed_window(calls: usize, window: Duration) -> impl FnMut(Duration) -> bool {
        let (mut current, mut used) = (0, 0);
        move |now| {
            let number = now.as_millis() / window.as_millis();
            (current, used) = (number, if number == current { used + 1 } else { 1 });
            used <= calls
        }
    }

    #[test]
    fn under_any_limit_most_of_the_allowance_is_used_and_few_requests_are_refused() {
        for (calls, seconds) in [(10, 10), (40, 10), (20, 30), (100, 60), (10, 1), (500, 1)] {
            let (window, allowance) = (SECOND * seconds, calls as u32 * 1200 / seconds);
            for (answers, refusals) in [
                simulate(None, 1200, sliding_window(calls, window)),
                simulate(None, 1200, fixed_window(calls, window)),
            ] {
                let figures = format!("{calls} in {seconds} s: {answers} of {allowance}, {refusals} refused");
                println!("{figures}");
                assert!(answers * 10 >= allowance * 8 && refusals * 10 <= answers, "{figures}");
            }
        }
    }

    #[test]
    fn the_rate_rises_without_a_cap_and_never_passes_one() {
        assert!(simulate(None, 5, |_| true).0 > 1000);
        for cap in [1, 7, 60] {
            let (answers, refusals) = simulate(Some(cap as f64), 100, sliding_window(cap, SECOND));
            assert!(refusals == 0 && answers >= cap as u32 * 94, "{answers} under {cap}");
        }
    }

    #[test]
    fn it_recovers_once_a_limit_is_lifted() {
        let mut limit = sliding_window(10, 10 * SECOND);
        let (answers, _) = simulate(Some(50.0), 300, |now| now > 100 * SECOND || limit(now));
        assert!(answers > 4000, "{answers}");
    }

    #[test]
    fn requests_that_were_under_way_together_count_as_one_refusal() {
        let mut rate = AdaptiveRate::new(None);
        let tickets = [(); 3].map(|()| rate.send(SECOND, true));
        assert_eq!(
            tickets.map(|ticket| rate.refused(ticket, SECOND, Some(5 * SECOND))),
            [Some(1), None, None]
        );
        assert_eq!(rate.hold(2 * SECOND), 4 * SECOND);
    }
}
