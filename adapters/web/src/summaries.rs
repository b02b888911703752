//! Keeps results that read more than they return: counts, rankings, and a wallet's totals.
//!
//! One is good until the store changes. A slow one is then still used for a while, so that asking for it again and
//! again beside a writer takes a tenth of one reader's time at most.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::lock;
use crate::reply::{Failure, Result};

const MOST_KEPT: usize = 128;
/// What takes less is never given stale.
const SLOW: Duration = Duration::from_millis(100);
const STALE_FOR_COSTS: u32 = 10;

/// Its lock is held while it is computed, so that is done once for all who ask meanwhile.
type Slot = Arc<Mutex<Option<Kept>>>;

#[derive(Default)]
pub(crate) struct Summaries(Mutex<HashMap<String, (Slot, Instant)>>);

struct Kept {
    /// Running out of time is kept too, or each attempt would take all of it again.
    value: Result<Arc<dyn Any + Send + Sync>>,
    revision: Option<String>,
    start: Instant,
    cost: Duration,
}

impl Kept {
    fn is_current(&self, revision: Option<&str>) -> bool {
        self.value.is_ok() && revision.is_some() && self.revision.as_deref() == revision
    }

    fn may_be_stale(&self) -> bool {
        self.cost >= SLOW && self.start.elapsed() < self.cost * STALE_FOR_COSTS
    }
}

impl Summaries {
    /// Gives the value, and its age if the store has changed since it was computed.
    pub(crate) fn get<T: Send + Sync + 'static>(
        &self,
        key: String,
        revision: Option<&str>,
        compute: impl FnOnce() -> Result<T>,
    ) -> (Result<Arc<T>>, Option<Duration>) {
        let slot = self.slot(key);
        let mut slot = lock(&slot);
        let (kept, age) = match slot.take() {
            Some(kept) if kept.is_current(revision) => (kept, None),
            Some(kept) if kept.may_be_stale() => {
                let age = kept.start.elapsed();
                (kept, Some(age))
            }
            _ => {
                let start = Instant::now();
                let value = compute().map(|value| Arc::new(value) as _);
                (Kept { value, revision: revision.map(String::from), start, cost: start.elapsed() }, None)
            }
        };
        let value = kept.value.clone();
        *slot = Some(kept).filter(|kept| !kept.value.as_ref().is_err_and(|failure| failure.cause.is_some()));
        (
            value.and_then(|value| {
                value.downcast().map_err(|_| Failure::internal("two summaries have one key"))
            }),
            age,
        )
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

    #[test]
    fn a_summary_is_computed_again_after_a_change_unless_it_was_slow() {
        let summaries = Summaries::default();
        let get = |revision, now: u32| {
            let (value, age) = summaries.get("key".into(), revision, || Ok(now));
            (*value.unwrap(), age.is_some())
        };
        let set_cost = |cost| lock(&summaries.slot("key".into())).as_mut().unwrap().cost = cost;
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
