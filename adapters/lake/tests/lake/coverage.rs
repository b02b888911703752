//! Which slots a lake says that it has.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use kb_sol_engine::{Commitment, Sighting};
use kb_sol_lake::{Options, Slots, status};
use kb_sol_testkit::builder::key;
use kb_sol_testkit::seeded;
use proptest::prelude::*;

use crate::{Lake, numbered, parts_of, sighting, transaction};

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

fn write_covering(lake: &Lake, options: &Options, sightings: Vec<Sighting>, slots: RangeInclusive<u64>) {
    let mut writer = lake.writer(options);
    sightings.into_iter().for_each(|seen| writer.add(seen).unwrap());
    writer.cover(slots).unwrap();
    writer.finish().unwrap();
}

#[test]
fn a_slot_is_partial_until_its_refused_or_failed_transaction_is_written() {
    for mut options in [parts_of(1), Options::default()] {
        let lake = Lake::new();
        let partial = || status(lake.path(), 0..=u64::MAX).unwrap().coverage.remove(0).partial;
        lake.write(&options, [sighting(transaction(0).with("/meta/fee", 6000))]);
        let mut sightings = numbered([0, 2, 22]);
        sightings.push(sighting(transaction(4).call(200)));
        write_covering(&lake, &options, sightings, 990..=1001);
        assert_eq!(partial(), slots([990..=990, 992..=992]));
        options.replace = true;
        write_covering(&lake, &options, numbered([0, 4]), 990..=992);
        assert_eq!(partial(), slots([]));
    }
}

#[test]
fn a_block_that_is_implausibly_far_from_its_parent_covers_only_its_slot() {
    let lake = Lake::new();
    let mut writer = lake.writer(&Options::default());
    writer.cover_block(500_990, 989).unwrap();
    writer.finish().unwrap();
    assert_eq!(status(lake.path(), 0..=u64::MAX).unwrap().coverage[0].covered, slots([500_990..=500_990]));
}

#[test]
fn a_wider_scope_fills_the_gaps_of_a_narrower_one_and_not_the_reverse() {
    let (lake, all, mut narrow) = (Lake::new(), Options::default(), Options::default());
    narrow.filter = narrow.filter.with_votes(false);
    for (options, slot) in [(&narrow, 10), (&all, 11), (&narrow, 12), (&all, 13)] {
        write_covering(&lake, options, Vec::new(), slot..=slot);
    }
    let coverage = status(lake.path(), 0..=u64::MAX).unwrap().coverage;
    let gaps = Vec::from_iter(coverage.iter().map(|own| (&*own.scope, own.gaps.clone())));
    assert_eq!(gaps, [("blocks", slots([])), ("blocks votes", slots([12..=12]))]);
}

#[test]
fn slots_that_were_written_without_a_later_table_are_listed_until_they_have_it() {
    let (lake, mut options) = (Lake::new(), Options::default());
    let incomplete = || {
        let all = status(lake.path(), 0..=u64::MAX).unwrap().incomplete;
        Vec::from_iter(all.into_iter().map(|own| (own.lacks, own.slots)))
    };
    lake.write(&options, numbered(0..4));
    options.documents = true;
    lake.write(&options, numbered(4..6));
    assert_eq!(incomplete(), [(vec!["raw_transactions".to_owned()], slots([990..=991]))]);
    lake.write(&options, numbered(0..4));
    assert_eq!(incomplete(), []);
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
