//! A feed's account of its slots, and when a batch is due.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::time::Duration;

use kb_sol_engine::internal::{
    BATCH_BYTES, BATCH_ROWS, CoverageTracker, SourceErrorKind, SpanState, StreamBatch, StreamMessage, Update,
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

#[derive(Debug, Clone, Copy, PartialEq)]
enum Message {
    Transaction,
    Block { parent_slot: u64 },
    Tip,
}

fn fate() -> impl Strategy<Value = Fate> {
    prop_oneof![8 => Just(Fate::Sent), 1 => Just(Fate::Garbled), 1 => (0..6usize).prop_map(Fate::Lost)]
}

proptest! {
    #![proptest_config(seeded(256))]

    /// `chain` has the number of transactions in every tenth slot, or `None` for one that was skipped. The node's
    /// tip and root are `leads` ahead of the transactions.
    #[test]
    fn a_slot_is_settled_only_if_all_of_it_came_and_no_slot_is_passed_over(
        chain in prop::collection::vec(prop::option::weighted(0.8, 0..3usize), 1..20),
        fates in prop::collection::vec(fate(), 0..60),
        has_blocks: bool,
        replays: bool,
        has_start: bool,
        leads in (0..40u64, 0..=32u64),
    ) {
        let (mut messages, mut parent_slot) = (Vec::new(), 0);
        for (slot, count) in (1..).step_by(10).zip(&chain).filter_map(|(slot, count)| Some((slot, (*count)?))) {
            messages.extend(std::iter::repeat_n((slot, Message::Transaction), count));
            messages.push((slot, if has_blocks { Message::Block { parent_slot } } else { Message::Tip }));
            parent_slot = slot;
        }
        let (mut tracker, mut fates) = (CoverageTracker::new(has_start.then_some(1), has_blocks), fates.into_iter());
        let connect = |tracker: &mut CoverageTracker, live: usize| match tracker.connect() {
            Some(from) if replays => messages.partition_point(|(slot, _)| *slot < from),
            Some(_) => {
                tracker.fail(SourceErrorKind::Gone);
                assert_eq!(tracker.connect(), None);
                live
            }
            None => live,
        };

        let (mut at, mut came) = (connect(&mut tracker, 0), BTreeSet::new());
        let mut is_fixed = has_start;
        while let Some(&(slot, message)) = messages.get(at) {
            let update = match (fates.next().unwrap_or(Fate::Sent), message) {
                (Fate::Lost(count), _) => {
                    at = connect(&mut tracker, at + count);
                    continue;
                }
                (Fate::Garbled, _) => read("{"),
                (Fate::Sent, Message::Block { parent_slot }) => Update::Block { slot, parent_slot, block_time: None },
                (Fate::Sent, Message::Tip) => Update::Tip { slot: slot + leads.0, root: slot + leads.1 },
                (Fate::Sent, Message::Transaction) => {
                    came.insert(at);
                    transaction(slot)
                }
            };
            at += 1;
            let mut next = tracker.next_slot();
            for span in tracker.see(&update) {
                prop_assert_eq!(Some(*span.slots.start()), next);
                (next, is_fixed) = (Some(span.slots.end() + 1), true);
                let mut held = (0..).zip(&messages).filter(|(_, (slot, _))| span.slots.contains(slot));
                prop_assert!(match span.state {
                    SpanState::Covered => held.all(|(at, (_, sent))| *sent != Message::Transaction || came.contains(&at)),
                    SpanState::Skipped => held.next().is_none(),
                    _ => true,
                }, "{span:?}");
            }
            // Until its first span, a start that the feed has named may still move back.
            prop_assert!(tracker.next_slot() == next || !is_fixed && (next.is_none() || tracker.next_slot() < next));
        }
    }
}

fn spans(tracker: &mut CoverageTracker, update: Update) -> Vec<(RangeInclusive<u64>, SpanState)> {
    tracker.see(&update).into_iter().map(|span| (span.slots, span.state)).collect()
}

#[test]
fn a_quiet_feed_covers_slots_well_below_the_root() {
    let mut tracker = CoverageTracker::new(None, false);
    tracker.connect();
    let mut tip = |slot| spans(&mut tracker, Update::Tip { slot, root: slot - 32 });
    assert_eq!([tip(100), tip(160), tip(200)], [vec![], vec![], vec![(101..=135, SpanState::Covered)]]);
}

#[test]
fn finalized_transactions_that_trail_the_tip_show_where_a_connection_began() {
    let mut tracker = CoverageTracker::new(None, false);
    tracker.connect();
    assert_eq!(spans(&mut tracker, Update::Tip { slot: 100, root: 68 }), []);
    assert_eq!((tracker.next_slot(), tracker.is_past(80)), (Some(101), false));
    assert_eq!(spans(&mut tracker, transaction(69)), []);
    assert_eq!(spans(&mut tracker, transaction(72)), [(70..=71, SpanState::Covered)]);

    tracker.connect();
    assert_eq!(spans(&mut tracker, Update::Tip { slot: 110, root: 78 }), [(72..=78, SpanState::Missing)]);
    assert_eq!(spans(&mut tracker, transaction(79)), [(79..=79, SpanState::Missing)]);
    assert_eq!(spans(&mut tracker, transaction(81)), [(80..=80, SpanState::Covered)]);
}

#[test]
fn a_run_that_resumes_wants_the_last_block_again_unless_that_slot_had_none() {
    for (parent_slot, state) in [(9, SpanState::Missing), (8, SpanState::Covered)] {
        let mut tracker = CoverageTracker::resuming(Some(10), true);
        assert_eq!(tracker.connect(), Some(9));
        let block = Update::Block { slot: 10, parent_slot, block_time: None };
        assert_eq!(spans(&mut tracker, block), [(10..=10, state)]);
    }
}

#[test]
fn a_batch_is_due_by_time_rows_or_bytes_and_waits_longer_for_its_blocks_end() {
    let batch = |updates: Vec<Update>, has_blocks| {
        let mut batch = StreamBatch::default();
        updates.into_iter().for_each(|update| {
            batch.push(StreamMessage::Update { update, spans: Vec::new(), next: None, has_blocks })
        });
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
        within_block.push(StreamMessage::Update { update, spans: Vec::new(), next: None, has_blocks: true });
        assert_eq!(within_block.patience(now), after_the_block);
    }
}
