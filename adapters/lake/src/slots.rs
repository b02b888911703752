//! Sets of slots.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A set of slots. In JSON it is a list of inclusive ranges, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Run>")]
pub struct Slots(Vec<Run>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Run {
    first_slot: u64,
    last_slot: u64,
}

impl Slots {
    /// Its runs, in order. No two touch.
    pub fn ranges(&self) -> impl DoubleEndedIterator<Item = RangeInclusive<u64>> + '_ {
        self.0.iter().map(|run| run.first_slot..=run.last_slot)
    }

    /// How many slots it has.
    pub fn count(&self) -> u64 {
        self.0.iter().fold(0, |sum, run| sum.saturating_add(run.last_slot - run.first_slot).saturating_add(1))
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its slots that `other` does not have.
    #[must_use]
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = Self::default();
        for run in &self.0 {
            let mut first = Some(run.first_slot);
            for cut in &other.0[other.touching(run.first_slot, run.last_slot)] {
                if let (Some(first), Some(last)) = (first, cut.first_slot.checked_sub(1)) {
                    rest.insert(first..=last);
                }
                first = cut.last_slot.checked_add(1);
            }
            rest.extend(first.map(|first| first..=run.last_slot));
        }
        rest
    }

    pub(crate) fn insert(&mut self, slots: RangeInclusive<u64>) {
        if slots.is_empty() {
            return;
        }
        let (mut first_slot, mut last_slot) = slots.into_inner();
        let joined = self.touching(first_slot.saturating_sub(1), last_slot.saturating_add(1));
        for run in &self.0[joined.clone()] {
            (first_slot, last_slot) = (first_slot.min(run.first_slot), last_slot.max(run.last_slot));
        }
        self.0.splice(joined, [Run { first_slot, last_slot }]);
    }

    pub(crate) fn overlaps(&self, slots: &RangeInclusive<u64>) -> bool {
        !self.touching(*slots.start(), *slots.end()).is_empty()
    }

    /// From its first slot to its last.
    pub(crate) fn span(&self) -> Option<RangeInclusive<u64>> {
        Some(self.0.first()?.first_slot..=self.0.last()?.last_slot)
    }

    /// The positions of the runs that have a slot from `first` to `last`.
    fn touching(&self, first: u64, last: u64) -> std::ops::Range<usize> {
        self.0.partition_point(|run| run.last_slot < first)
            ..self.0.partition_point(|run| run.first_slot <= last)
    }
}

impl Extend<RangeInclusive<u64>> for Slots {
    fn extend<I: IntoIterator<Item = RangeInclusive<u64>>>(&mut self, ranges: I) {
        ranges.into_iter().for_each(|slots| self.insert(slots));
    }
}

impl FromIterator<RangeInclusive<u64>> for Slots {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u64>>>(ranges: I) -> Self {
        let mut slots = Self::default();
        slots.extend(ranges);
        slots
    }
}

impl From<Vec<Run>> for Slots {
    fn from(runs: Vec<Run>) -> Self {
        runs.into_iter().map(|run| run.first_slot..=run.last_slot).collect()
    }
}
