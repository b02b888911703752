//! A feed's account of its slots, and when a batch is due.

use std::collections::BTreeSet;
use std::time::Duration;

use kb_sol_engine::internal::{
    Arrival, BATCH_BYTES, BATCH_ROWS, SourceErrorKind, SpanState, StreamBatch, Tracker, Update,
};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::seeded;
use proptest::prelude::*;

fn read(json: &str) -> Update {
    Update::Input(read_json(json, &ReadOptions::default()).remove(0))
}

fn transaction(slot: u64) -> Update {
    read(&Tx::new(1).with("/slot", slot).json())
}

#[derive(Debug, Clone, Copy)]
enum Fate {
    Sent,
    Garbled,
    /// The connection breaks before it, and the next one begins so many messages later.
    Lost(usize),
}

fn fate() -> impl Strategy<Value = Fate> {
    prop_oneof![8 => Just(Fate::Sent), 1 => Just(Fate::Garbled), 1 => (0..6usize).prop_map(Fate::Lost)]
}

proptest! {
    #![proptest_config(seeded(256))]

    /// `chain` has the number of transactions in each slot from 1 on, or `None` for one that was skipped.
    #[test]
    fn a_slot_is_settled_only_if_all_of_it_came_and_no_slot_is_passed_over(
        chain in prop::collection::vec(prop::option::weighted(0.8, 0..3usize), 1..20),
        fates in prop::collection::vec(fate(), 0..60),
        has_blocks: bool,
        replays: bool,
    ) {
        // Each is a slot, and the parent if it is the block's end.
        let (mut messages, mut parent) = (Vec::new(), 0);
        for (slot, count) in (1..).zip(&chain).filter_map(|(slot, count)| Some((slot, (*count)?))) {
            messages.extend(std::iter::repeat_n((slot, None), count));
            messages.extend(has_blocks.then_some((slot, Some(parent))));
            parent = slot;
        }
        let (mut tracker, mut fates) = (Tracker::new(Some(1), has_blocks), fates.into_iter());
        let connect = |tracker: &mut Tracker, live: usize| match tracker.connect() {
            Some(from) if replays => messages.partition_point(|(slot, _)| *slot < from),
            Some(_) => {
                tracker.fail(SourceErrorKind::Gone);
                assert_eq!(tracker.connect(), None);
                live
            }
            None => live,
        };

        let (mut at, mut came, mut next) = (connect(&mut tracker, 0), BTreeSet::new(), 1);
        while let Some(&(slot, parent)) = messages.get(at) {
            let update = match (fates.next().unwrap_or(Fate::Sent), parent) {
                (Fate::Lost(count), _) => {
                    at = connect(&mut tracker, at + count);
                    continue;
                }
                (Fate::Garbled, _) => read("{"),
                (Fate::Sent, Some(parent_slot)) => Update::Block { slot, parent_slot, block_time: None },
                (Fate::Sent, None) => {
                    came.insert(at);
                    transaction(slot)
                }
            };
            at += 1;
            for span in tracker.see(&update) {
                prop_assert_eq!(*span.slots.start(), next);
                next = span.slots.end() + 1;
                let mut held = (0..).zip(&messages).filter(|(_, (slot, _))| span.slots.contains(slot));
                prop_assert!(match span.state {
                    SpanState::Covered => held.all(|(at, (_, parent))| parent.is_some() || came.contains(&at)),
                    SpanState::Skipped => held.next().is_none(),
                    _ => true,
                }, "{span:?}");
            }
            prop_assert_eq!(tracker.next_slot(), Some(next));
        }
    }
}

#[test]
fn a_quiet_feed_covers_slots_well_below_the_root() {
    let mut tracker = Tracker::new(None, false);
    tracker.connect();
    assert_eq!(tracker.see(&Update::Tip { slot: 100, root: 68 }), []);
    assert_eq!(tracker.see(&Update::Tip { slot: 160, root: 128 }), []);
    let spans = tracker.see(&Update::Tip { slot: 200, root: 168 });
    assert_eq!(
        spans.iter().map(|span| (span.slots.clone(), span.state)).collect::<Vec<_>>(),
        [(101..=135, SpanState::Covered)]
    );
}

#[test]
fn a_batch_is_due_by_time_rows_or_bytes_and_waits_longer_for_its_blocks_end() {
    let batch = |updates: Vec<Update>, has_blocks| {
        let mut batch = StreamBatch::default();
        updates
            .into_iter()
            .for_each(|update| batch.push(Arrival::Update { update, spans: Vec::new(), has_blocks }));
        batch
    };
    let (rows, now) = (|count| (0..count).map(|_| transaction(1)).collect::<Vec<_>>(), Duration::ZERO);
    assert!(batch(rows(BATCH_ROWS - 1), false).patience(now).is_some());
    assert!(batch(rows(BATCH_ROWS), false).patience(now).is_none());
    assert!(batch(rows(1), true).patience(Duration::from_millis(100)).is_none());
    assert!(batch(vec![read(&" ".repeat(BATCH_BYTES as usize))], true).patience(now).is_none());

    for (count, after_the_block) in [(1, Some(now)), (BATCH_ROWS, None)] {
        let mut within_block = batch(rows(count), true);
        assert!(within_block.patience(now) > Some(now));
        let update = Update::Block { slot: 1, parent_slot: 0, block_time: None };
        within_block.push(Arrival::Update { update, spans: Vec::new(), has_blocks: true });
        assert_eq!(within_block.patience(now), after_the_block);
    }
}
