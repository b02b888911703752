//! Caches results that read more than they return: counts, rankings, and a wallet's totals.
//!
//! One is good until the store changes. A slow one is then still used for a while, so that asking for it again and
//! again beside a writer takes a tenth of one reader's time at most.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::watch;

use crate::lock;
use crate::reply::{Failure, Result};

const MOST_KEPT: usize = 128;
/// What takes less is never given stale.
const SLOW: Duration = Duration::from_millis(100);
const STALE_FOR_COSTS: u32 = 10;

/// Is closed when the computation of a summary ends, in whatever way.
pub(crate) type Computation = watch::Receiver<()>;

/// A summary is computed once for all who ask meanwhile. The lock is not held for that.
type Slot = Arc<Mutex<(Option<Kept>, Option<Computation>)>>;

/// How new a request's snapshot is, and how new a summary has to be for it.
pub(crate) struct Freshness {
    pub(crate) revision: Option<String>,
    /// When the request came.
    pub(crate) asked: Instant,
    /// The snapshot has every commit before this.
    pub(crate) taken: Instant,
}

pub(crate) enum Summary<T> {
    /// The value, and its age if it is stale.
    Ready(Result<Arc<T>>, Option<Duration>),
    /// Another request is computing it.
    Pending(Computation),
}

#[derive(Default)]
pub(crate) struct Summaries(Mutex<HashMap<String, (Slot, Instant)>>);

struct Kept {
    /// Running out of time is kept too, or each attempt would take all of it again.
    value: Result<Arc<dyn Any + Send + Sync>>,
    revision: Option<String>,
    taken: Instant,
    start: Instant,
    cost: Duration,
}

impl Kept {
    /// One that was read after the request came counts too, or a busy writer could keep a request waiting.
    fn is_current(&self, wanted: &Freshness) -> bool {
        let is_same = wanted.revision.is_some() && self.revision == wanted.revision;
        self.value.is_ok() && (is_same || self.taken > wanted.asked)
    }

    fn may_be_stale(&self) -> bool {
        self.cost >= SLOW && self.start.elapsed() < self.cost * STALE_FOR_COSTS
    }
}

impl Summaries {
    pub(crate) fn get<T: Send + Sync + 'static>(
        &self,
        key: String,
        freshness: &Freshness,
        compute: impl FnOnce() -> Result<T>,
    ) -> Summary<T> {
        let ready = |kept: &Kept, age| {
            let typed = kept.value.clone().and_then(|value| {
                value.downcast::<T>().map_err(|_| Failure::internal("two summaries have one key"))
            });
            Summary::Ready(typed, age)
        };
        let slot = self.slot(key);
        let _open_while_computing = match &mut *lock(&slot) {
            (Some(kept), _) if kept.is_current(freshness) => return ready(kept, None),
            (Some(kept), _) if kept.may_be_stale() => return ready(kept, Some(kept.start.elapsed())),
            (_, Some(other)) if other.has_changed().is_ok() => return Summary::Pending(other.clone()),
            (_, computation) => {
                let (sender, receiver) = watch::channel(());
                *computation = Some(receiver);
                sender
            }
        };
        let (start, revision) = (Instant::now(), freshness.revision.clone());
        let value = compute().map(|value| Arc::new(value) as _);
        let kept = Kept { value, revision, taken: freshness.taken, start, cost: start.elapsed() };
        let summary = ready(&kept, None);
        lock(&slot).0 =
            Some(kept).filter(|kept| !kept.value.as_ref().is_err_and(|failure| failure.cause.is_some()));
        summary
    }

    fn slot(&self, key: String) -> Slot {
        let mut slots = lock(&self.0);
        if slots.len() >= MOST_KEPT
            && !slots.contains_key(&key)
            && let Some(unused) = slots.iter().min_by_key(|(_, (_, used))| *used).map(|(key, _)| key.clone())
        {
            slots.remove(&unused);
        }
        let (slot, used) = slots.entry(key).or_insert_with(|| (Slot::default(), Instant::now()));
        *used = Instant::now();
        slot.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(revision: Option<&str>) -> Freshness {
        Freshness { revision: revision.map(String::from), asked: Instant::now(), taken: Instant::now() }
    }

    #[test]
    fn a_summary_that_is_being_computed_blocks_nobody_and_serves_those_who_asked_before() {
        let (summaries, mut pending) = (Summaries::default(), None);
        let early = at(Some("b"));
        let first = Freshness { taken: early.asked + Duration::from_nanos(1), ..at(Some("a")) };
        summaries.get("key".into(), &first, || {
            let Summary::Pending(other) = summaries.get("key".into(), &early, || Ok(2)) else {
                panic!("it was computed twice")
            };
            pending = Some(other);
            Ok(1)
        });
        assert!(pending.unwrap().has_changed().is_err());
        let again = summaries.get("key".into(), &early, || Ok(3));
        assert!(matches!(again, Summary::Ready(Ok(value), None) if *value == 1));
    }

    #[test]
    fn a_summary_is_computed_again_after_a_change_unless_it_was_slow() {
        let summaries = Summaries::default();
        let get = |revision, now: u32| match summaries.get("key".into(), &at(revision), || Ok(now)) {
            Summary::Ready(value, age) => (*value.unwrap(), age.is_some()),
            Summary::Pending(_) => panic!("nothing is computing it"),
        };
        let set_cost = |cost| lock(&summaries.slot("key".into())).0.as_mut().unwrap().cost = cost;
        assert_eq!([get(Some("a"), 1), get(Some("a"), 2)], [(1, false); 2]);
        for (revision, now) in [(Some("b"), 3), (None, 4), (None, 5), (Some("c"), 6)] {
            set_cost(Duration::ZERO);
            assert_eq!(get(revision, now), (now, false));
        }
        set_cost(Duration::from_secs(60));
        assert_eq!(get(Some("d"), 7), (6, true));

        (0..2 * MOST_KEPT).for_each(|key| drop(summaries.slot(key.to_string())));
        assert_eq!(lock(&summaries.0).len(), MOST_KEPT);
    }
}
