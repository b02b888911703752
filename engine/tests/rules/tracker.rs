//! Which slots a feed's updates cover.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::sync::Mutex;

use kb_sol_engine::acquisition::{CoverageTracker, Span, SpanState, overlay};
use kb_sol_engine::sources::{SlotStatus, SourceErrorKind, Update};
use kb_sol_engine::{Commitment, Input, Sighting};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::seeded;
use proptest::prelude::*;

use SpanState::{Covered, Missing, Skipped};

const HELIUS: bool = false;
const YELLOWSTONE: bool = true;
const FAR_ABOVE: u64 = 900_000_000;

fn read(json: &str) -> Input {
    read_json(json, &ReadOptions::default()).remove(0)
}

/// Each slot's transaction is built once, because that takes most of the time.
fn transaction(slot: u64) -> Update {
    static BUILT: Mutex<BTreeMap<u64, Sighting>> = Mutex::new(BTreeMap::new());
    let build = || read(&Tx::new(1).with("/slot", slot).json()).unwrap();
    Update::Input(Ok(BUILT.lock().unwrap().entry(slot).or_insert_with(build).clone()))
}

/// A tracker, and all that it has said.
struct Run {
    tracker: CoverageTracker,
    has_blocks: bool,
    spans: Vec<Span>,
}

impl Run {
    fn of(mut tracker: CoverageTracker, has_blocks: bool) -> Self {
        tracker.connect();
        Self { tracker, has_blocks, spans: Vec::new() }
    }

    /// A first run, whose feed has announced slot 99.
    fn start(has_blocks: bool) -> Self {
        let mut run = Self::of(CoverageTracker::new(None, has_blocks), has_blocks);
        run.announce(99..=99);
        run
    }

    fn see(&mut self, update: Update) {
        self.spans = overlay(&self.spans, &self.tracker.see(&update), false);
    }

    fn block(&mut self, slot: u64, parent_slot: u64) {
        self.see(match self.has_blocks {
            true => Update::Block { slot, parent_slot, block_time: None },
            false => Update::Tip { slot, parent_slot, root: slot - 32 },
        });
    }

    fn status(&mut self, slot: u64, status: SlotStatus) {
        self.see(Update::Slot { slot, status, parent_slot: None, bank: None });
    }

    fn announce(&mut self, slots: RangeInclusive<u64>) {
        slots.for_each(|slot| self.block(slot, slot - 1));
    }

    fn reconnect_without_replay(&mut self) {
        self.tracker.fail(SourceErrorKind::Gone);
        assert_eq!(self.tracker.connect(), None);
    }

    fn spans(&self) -> Vec<(RangeInclusive<u64>, SpanState)> {
        self.spans.iter().map(|span| (span.slots.clone(), span.state)).collect()
    }

    fn reasons(&self) -> Vec<&str> {
        self.spans.iter().filter_map(|span| span.reason.as_deref()).collect()
    }
}

#[test]
fn a_quiet_feed_covers_its_chain_and_not_a_dead_fork() {
    for (has_blocks, last) in [(HELIUS, 136), (YELLOWSTONE, 192)] {
        let mut run = Run::start(has_blocks);
        run.announce(100..=112);
        run.block(113, 110);
        run.announce(114..=200);
        assert_eq!(run.spans(), [(100..=110, Covered), (111..=112, Skipped), (113..=last, Covered)]);
    }
}

#[test]
fn a_feed_that_reports_finality_covers_no_fork_however_long() {
    let mut run = Run::start(YELLOWSTONE);
    run.status(99, SlotStatus::Finalized);
    run.announce(100..=130);
    run.status(102, SlotStatus::Finalized);
    assert_eq!((run.spans(), run.tracker.is_past(103)), (vec![(100..=102, Covered)], false));
    run.block(131, 102);
    run.announce(132..=150);
    run.status(132, SlotStatus::Finalized);
    assert_eq!(run.spans(), [(100..=102, Covered), (103..=130, Skipped), (131..=132, Covered)]);
    assert_eq!(run.tracker.connect(), Some(132));
}

#[test]
fn at_processed_the_block_that_was_under_way_when_a_replay_ended_is_a_gap() {
    let whole = vec![(100..=112, Covered)];
    let with_gap = |last| vec![(100..=last, Missing), (last + 1..=112, Covered)];
    // The next slot may start before or after that block's metadata comes.
    for (commitment, first_started, expected) in [
        (Commitment::Confirmed, 104, whole),
        (Commitment::Processed, 104, with_gap(103)),
        (Commitment::Processed, 105, with_gap(104)),
    ] {
        let mut run = Run::of(CoverageTracker::resuming(Some(100), true).at(commitment), YELLOWSTONE);
        run.status(98, SlotStatus::Finalized);
        run.announce(99..=103);
        (first_started..=120).for_each(|slot| run.status(slot, SlotStatus::Started));
        run.announce(104..=120);
        run.status(112, SlotStatus::Finalized);
        assert_eq!(run.spans(), expected);
    }
}

#[test]
fn one_message_far_above_the_tip_changes_nothing() {
    let messages: [fn(&mut Run); 4] = [
        |run| run.block(FAR_ABOVE, FAR_ABOVE - 1),
        |run| run.block(FAR_ABOVE, 105),
        |run| run.see(Update::Tip { slot: FAR_ABOVE, parent_slot: 105, root: FAR_ABOVE }),
        |run| run.see(transaction(FAR_ABOVE)),
    ];
    for (has_blocks, last) in [(HELIUS, 136), (YELLOWSTONE, 192)] {
        for message in messages {
            let mut run = Run::start(has_blocks);
            run.announce(100..=105);
            message(&mut run);
            assert_eq!((run.spans(), run.tracker.is_past(100)), (vec![], false));
            run.announce(106..=200);
            assert_eq!(run.spans(), [(100..=last, Covered)]);

            let mut run = Run::of(CoverageTracker::new(None, has_blocks), has_blocks);
            message(&mut run);
            run.announce(99..=200);
            assert_eq!(run.spans(), [(100..=last, Covered)]);
        }
    }
}

#[test]
fn a_slot_that_was_overtaken_before_a_break_is_a_gap() {
    for has_blocks in [HELIUS, YELLOWSTONE] {
        let mut run = Run::start(has_blocks);
        for slot in [100, 101, 103, 102, 104, 106] {
            run.see(transaction(slot));
            run.announce(slot..=slot);
        }
        run.reconnect_without_replay();
        run.announce(110..=112);
        assert_eq!((run.spans(), run.reasons()), (vec![(100..=110, Missing)], vec!["disconnected"]));
    }
}

#[test]
fn metadata_ahead_of_its_transactions_leaves_the_block_to_the_replay() {
    let mut run = Run::start(YELLOWSTONE);
    run.announce(100..=122);
    run.see(transaction(120));
    assert_eq!(run.spans(), [(100..=114, Covered)]);
    assert_eq!(run.tracker.connect(), Some(114));
    // A kill leaves the same.
    assert_eq!(CoverageTracker::resuming(run.tracker.next_slot(), YELLOWSTONE).connect(), Some(114));
    run.announce(114..=130);
    assert_eq!(run.spans(), [(100..=122, Covered)]);
}

#[test]
fn transactions_that_fall_behind_the_announcements_hold_coverage_back() {
    for has_blocks in [HELIUS, YELLOWSTONE] {
        let mut run = Run::start(has_blocks);
        for tip in 100..500 {
            let half_way = 50 + tip / 2;
            run.see(transaction(half_way));
            run.announce(tip..=tip);
            assert!(run.tracker.next_slot() <= Some(half_way));
        }
        assert!(run.tracker.is_past(280) && run.reasons().is_empty());
    }
}

#[test]
fn a_missing_announcement_or_an_unreadable_message_puts_all_that_waits_in_a_gap() {
    let mut run = Run::start(YELLOWSTONE);
    run.announce(100..=120);
    run.announce(122..=140);
    run.see(Update::Input(read("{")));
    run.announce(141..=160);
    let expected = [
        (100..=112, Covered),
        (113..=122, Missing),
        (123..=132, Covered),
        (133..=141, Missing),
        (142..=152, Covered),
    ];
    assert_eq!((run.spans(), run.reasons()), (expected.into(), vec!["not_sent", "refused"]));
}

#[test]
fn a_feed_that_announces_nothing_leaves_a_gap_behind_its_transactions() {
    let mut run = Run::of(CoverageTracker::new(None, HELIUS), HELIUS);
    [100, 101, 103, 102, 104, 106, 107, 108, 109, 110]
        .into_iter()
        .for_each(|slot| run.see(transaction(slot)));
    assert_eq!(run.spans(), [(101..=106, Missing)]);
}

#[test]
fn a_run_that_resumes_wants_the_last_block_again_unless_that_slot_had_none() {
    for (parent_slot, state) in [(99, Missing), (98, Covered)] {
        let mut run = Run::of(CoverageTracker::resuming(Some(100), YELLOWSTONE), YELLOWSTONE);
        run.block(100, parent_slot);
        run.announce(101..=108);
        assert_eq!(run.spans(), [(100..=100, state)]);
    }
}

/// What befalls a connection at some moment.
#[derive(Debug, Clone, Copy)]
enum Fault {
    /// The next message cannot be read.
    Garbled,
    /// It breaks, and the next one begins so many blocks later.
    Break { blocks: usize, replay: Replay },
    /// It stays open, and drops the messages of so many blocks.
    Outage(usize),
    /// It sends a slot far above the tip.
    Outlier { is_linked: bool },
    /// It sends so many of its last messages again.
    Repeat(usize),
}

#[derive(Debug, Clone, Copy)]
enum Replay {
    Given,
    Refused,
    Ignored,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Message {
    Transaction,
    Announcement { parent_slot: u64, root: u64 },
}

/// A block: the slots that were skipped before it, how late its announcement is, and how late each transaction is.
type Block = (u64, usize, Vec<usize>);

fn chain() -> impl Strategy<Value = Vec<Block>> {
    let skipped = prop_oneof![6 => Just(0), 1 => 1..5u64];
    prop::collection::vec((skipped, 0..2usize, prop::collection::vec(0..100usize, 0..3)), 150..250)
}

fn fault() -> impl Strategy<Value = Fault> {
    let replay = prop::sample::select(vec![Replay::Given, Replay::Refused, Replay::Ignored]);
    prop_oneof![
        Just(Fault::Garbled),
        (0..40usize, replay).prop_map(|(blocks, replay)| Fault::Break { blocks, replay }),
        (4..40usize).prop_map(Fault::Outage),
        any::<bool>().prop_map(|is_linked| Fault::Outlier { is_linked }),
        (1..30usize).prop_map(Fault::Repeat),
    ]
}

/// Each message with its moment and its slot, in the order of sending. A moment lasts one block. A transaction comes
/// at any moment from the announcement of its block's parent to the end of the documented wait.
fn messages(chain: &[Block], has_blocks: bool) -> Vec<(usize, u64, Message)> {
    let (root_distance, wait) = if has_blocks { (0, 8) } else { (32, 32) };
    let (mut messages, mut slots) = (Vec::new(), vec![100]);
    for (moment, (skipped, lateness, transactions)) in (1usize..).zip(chain) {
        let parent_slot = slots[moment - 1];
        let slot = parent_slot + skipped + 1;
        slots.push(slot);
        let root = slots[moment.saturating_sub(root_distance)];
        messages.push((moment + lateness, slot, Message::Announcement { parent_slot, root }));
        for late in transactions {
            messages.push((moment + 1 + late % (root_distance + wait - 1), slot, Message::Transaction));
        }
    }
    // Within a moment the later slot goes first, so a late announcement follows its child's.
    messages.sort_by_key(|&(moment, slot, message)| (moment, message != Message::Transaction, !slot));
    messages
}

/// Plays the chain to a tracker, and checks each span at the moment when it is given.
fn play(chain: &[Block], faults: &[(usize, Fault)], has_blocks: bool) -> Run {
    let messages = messages(chain, has_blocks);
    let mut run = Run::of(CoverageTracker::new(None, has_blocks), has_blocks);
    let (mut queue, mut delivered) = (Vec::from_iter((0..messages.len()).rev()), BTreeSet::new());
    let mut step = 0;
    while let Some(at) = queue.pop() {
        let (moment, slot, message) = messages[at];
        let announce = |slot, parent_slot, root| match has_blocks {
            true => Update::Block { slot, parent_slot, block_time: None },
            false => Update::Tip { slot, parent_slot, root },
        };
        let live =
            |blocks| (0..messages.len()).rev().filter(|at| messages[*at].0 >= moment + blocks).collect();
        step += 1;
        let update = match (faults.iter().find(|fault| fault.0 == step).map(|fault| fault.1), message) {
            (Some(Fault::Garbled), _) => Update::Input(read("{")),
            (Some(Fault::Outlier { is_linked }), _) => {
                queue.push(at);
                let far = FAR_ABOVE + 10 * step as u64;
                announce(far, if is_linked { slot } else { far - 1 }, far)
            }
            (Some(Fault::Outage(blocks)), _) => {
                queue.retain(|at| messages[*at].0 >= moment + blocks);
                continue;
            }
            (Some(Fault::Repeat(count)), _) => {
                queue.push(at);
                queue.extend((at.saturating_sub(count)..at).rev().filter(|at| delivered.contains(at)));
                continue;
            }
            (Some(Fault::Break { blocks, replay }), _) => {
                queue = match (run.tracker.connect(), replay) {
                    (Some(from), Replay::Given) => {
                        (0..messages.len()).rev().filter(|at| messages[*at].1 >= from).collect()
                    }
                    (Some(_), Replay::Refused) => {
                        run.reconnect_without_replay();
                        live(blocks)
                    }
                    _ => live(blocks),
                };
                continue;
            }
            (None, Message::Transaction) => {
                delivered.insert(at);
                transaction(slot)
            }
            (None, Message::Announcement { parent_slot, root }) => {
                delivered.insert(at);
                announce(slot, parent_slot, root)
            }
        };

        let mut next = run.tracker.next_slot();
        let spans = run.tracker.see(&update);
        for span in &spans {
            assert_eq!(Some(*span.slots.start()), next, "a slot is passed over");
            assert!(*span.slots.end() < FAR_ABOVE, "{span:?}");
            next = Some(span.slots.end() + 1);
            let mut held = (0..).zip(&messages).filter(|(_, (_, slot, _))| span.slots.contains(slot));
            let is_true = match span.state {
                Covered => held.all(|(at, _)| delivered.contains(&at)),
                Skipped => held.next().is_none(),
                _ => true,
            };
            assert!(is_true, "{span:?}");
        }
        run.spans = overlay(&run.spans, &spans, false);
    }
    run
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn whatever_the_order_losses_and_breaks_no_slot_is_covered_before_all_of_it_came(
        chain in chain(),
        faults in prop::collection::vec((1..500usize, fault()), 0..8),
        has_blocks: bool,
    ) {
        play(&chain, &faults, has_blocks);
    }

    #[test]
    fn a_feed_that_loses_nothing_leaves_no_gap_and_keeps_up(chain in chain(), has_blocks: bool) {
        let run = play(&chain, &[], has_blocks);
        prop_assert_eq!(run.reasons(), [""; 0]);
        let covered = run.spans.iter().filter(|span| span.state == Covered).flat_map(|span| span.slots.clone());
        let waiting = chain.len() - covered.count();
        prop_assert!(waiting <= if has_blocks { 20 } else { 100 }, "{waiting} blocks wait");
    }
}
