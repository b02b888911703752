//! Which slots a lake says that it has.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use kb_sol_engine::Commitment;
use kb_sol_lake::{Options, Slots, status};
use kb_sol_testkit::builder::key;
use kb_sol_testkit::seeded;
use proptest::prelude::*;

use crate::{Lake, numbered};

fn slots<const N: usize>(ranges: [RangeInclusive<u64>; N]) -> Slots {
    ranges.into_iter().collect()
}

#[test]
fn blocks_cover_the_slots_since_their_parents_and_loose_transactions_cover_none() {
    let lake = Lake::new();
    let mut writer = lake.writer(&Options::default());
    numbered([0, 1, 24, 60]).into_iter().for_each(|seen| writer.add(seen).unwrap());
    for (slot, parent) in [(990, 0), (1002, 995), (1010, 1009)] {
        writer.cover_block(slot, parent).unwrap();
    }
    writer.finish().unwrap();

    let all = status(lake.path(), 0..=u64::MAX).unwrap().coverage.remove(0);
    assert_eq!((&*all.scope, all.partial), ("blocks votes", slots([1020..=1020])));
    assert_eq!(all.covered, slots([990..=990, 996..=1002, 1010..=1010]));
    assert_eq!(all.gaps, slots([991..=995, 1003..=1009, 1011..=1019]));
    let some = status(lake.path(), 980..=997).unwrap().coverage.remove(0);
    assert_eq!((some.covered, some.gaps), (slots([990..=990, 996..=997]), slots([980..=989, 991..=995])));
}

#[test]
fn slots_are_covered_only_for_what_the_filter_wanted() {
    let (lake, mut options) = (Lake::new(), Options::default());
    options.filter = options.filter.with_votes(false);
    options.slots = 991..=2000;
    let mut writer = lake.writer(&options);
    let mut sightings = numbered(0..5);
    sightings[4].commitment = Commitment::Processed;
    sightings.into_iter().for_each(|seen| writer.add(seen).unwrap());
    writer.cover(900..=991).unwrap();
    let summary = writer.finish().unwrap();
    assert_eq!((summary.new, summary.filtered), (2, 3));

    let status = status(lake.path(), 0..=u64::MAX).unwrap();
    assert_eq!(status.covered(&options.filter.with_accounts([key(1).parse().unwrap()])), slots([991..=991]));
    assert_eq!(status.covered(&Options::default().filter), slots([]));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_set_of_slots_is_a_set(
        [a, b] in prop::array::uniform2(prop::collection::vec((0..30_u64, 0..30_u64), 0..6)),
        offset in prop::sample::select(&[0, u64::MAX - 29]),
    ) {
        let ranges = |ends: &[(u64, u64)]| Vec::from_iter(ends.iter().map(|(first, last)| offset + first..=offset + last));
        let [plain_a, plain_b] = [&a, &b].map(|ends| BTreeSet::from_iter(ranges(ends).into_iter().flatten()));
        let rest = Slots::from_iter(ranges(&a)).without(&Slots::from_iter(ranges(&b)));
        prop_assert_eq!(&rest, &Slots::from_iter((&plain_a - &plain_b).into_iter().map(|slot| slot..=slot)));
        prop_assert_eq!(Vec::from_iter(rest.ranges().flatten()), Vec::from_iter(&plain_a - &plain_b));
        prop_assert_eq!(rest.count(), (&plain_a - &plain_b).len() as u64);
    }
}
