use std::collections::BTreeSet;

use kb_sol_engine::Commitment::{self, Confirmed, Finalized, Processed};
use kb_sol_engine::ObservationStatus::{self, Conflict, Duplicate, Forked, New, Replaced};
use kb_sol_engine::feed::Feed;
use kb_sol_engine::materialize::{Resolution, Trade};
use kb_sol_engine::{
    Execution, Expiring, IngestOptions, PruneAction, Settled, Sighting, SlotEvidence, expire, read,
};
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, TestDatabase};
use kb_sol_testkit::wait_until;

use crate::decoders::with_venue;
use crate::markets::{CATALOGS, TRADES, candles, sale};
use crate::{AnyStore, prune, seen, sig};

on_every_store!(
    a_skipped_slot_leaves_every_table_and_aggregate_in_one_commit,
    finalizing_changes_only_the_raw_row,
    only_a_whole_list_shows_that_a_block_lacks_a_transaction,
    a_finalized_transaction_is_never_retracted,
    a_late_repeat_stays_out_unless_it_is_finalized,
    a_transaction_follows_whichever_fork_wins,
    a_dead_slot_comes_back_in_the_version_that_is_finalized,
    a_block_undoes_a_false_claim_that_its_slot_was_skipped,
    a_files_assumed_commitment_makes_nothing_final,
    only_replace_makes_a_finalized_transaction_provisional_again,
    a_pruned_transaction_is_retracted_too,
    landings_expire_with_their_documents_and_a_skipped_slot_stays_barred,
    a_feed_reader_hears_of_each_move_retraction_and_finalization_once,
    a_writer_and_a_settler_at_once_lose_no_true_landing,
);

const LANDINGS: &str = "kb_sol_ops_fork_landings";
const QUARANTINE: &str = "kb_sol_ops_quarantine";

/// Sale `n` as it ran in `slot`. Its price is `slot` times ten.
fn landing(n: u32, slot: u64, commitment: Commitment) -> Sighting {
    let mut sighting = seen(&sale(n, slot, Some(0), slot as u8));
    sighting.commitment = commitment;
    sighting
}

fn offer(store: &AnyStore, mut sighting: Sighting, is_live: bool) -> ObservationStatus {
    sighting.source.protocol = Some(if is_live { "grpc" } else { "file" }.into());
    let (pipeline, mut options) = (with_venue(), IngestOptions::default());
    options.is_live = is_live;
    pipeline.register(store).unwrap();
    let status = pipeline.ingest(store, &[Ok(sighting)], options).unwrap().0[0];
    while pipeline.refresh(store).unwrap() {}
    status
}

fn stream(store: &AnyStore, n: u32, slot: u64, commitment: Commitment) -> ObservationStatus {
    offer(store, landing(n, slot, commitment), true)
}

/// No refresh follows it.
fn settle(store: &AnyStore, evidence: SlotEvidence) -> Settled {
    with_venue().settle(store, &[evidence]).unwrap()
}

fn finalized(slot: u64, sent: &[Sighting]) -> SlotEvidence {
    SlotEvidence::Finalized { slot, block_time: None, executions: sent.iter().map(Execution::of).collect() }
}

fn listed(slot: u64, numbers: &[u32], is_whole: bool) -> SlotEvidence {
    SlotEvidence::Listed {
        slot,
        block_time: None,
        signatures: numbers.iter().copied().map(sig).collect(),
        is_whole,
    }
}

fn places(store: &AnyStore) -> Vec<String> {
    store.lines(RAW, "slot commitment")
}

fn a_skipped_slot_leaves_every_table_and_aggregate_in_one_commit(store: &AnyStore) {
    let counted = [TRADES, LEDGER, RAW, "kb_sol_mat_route_events", "kb_sol_obs_program_observations"];
    let counts = || {
        Vec::from_iter(
            [&CORE_TABLES[..], &CATALOGS, &counted].concat().into_iter().map(|table| store.count(table)),
        )
    };
    stream(store, 1, 7, Confirmed);
    let with_one = counts();
    stream(store, 2, 8, Confirmed);
    assert_eq!(candles(store, Resolution::Day), ["0 70 80 70 80 2"]);

    assert_eq!(settle(store, SlotEvidence::Skipped { slot: 8 }).retracted, [(sig(2), 8)]);
    assert_eq!((counts(), candles(store, Resolution::Day)), (with_one, vec!["0 70 70 70 70 1".into()]));
    let kept = format!("retracted slot 8 was skipped {}", landing(2, 8, Confirmed).to_export_line());
    assert_eq!(store.lines(QUARANTINE, "reason message payload"), [kept]);

    settle(store, SlotEvidence::Skipped { slot: 7 });
    assert_eq!((counts().iter().sum::<usize>(), store.count("kb_sol_agg_pair_candles")), (0, 0));
}

fn finalizing_changes_only_the_raw_row(store: &AnyStore) {
    assert_eq!(
        [stream(store, 1, 7, Confirmed), stream(store, 2, 7, Processed), stream(store, 3, 8, Confirmed)],
        [New; 3]
    );
    let rows = || {
        [
            store.lines(TRADES, "id"),
            store.lines(CORE_TABLES[0], "id"),
            store.lines(LEDGER, "id attempt_count"),
        ]
    };
    let place = |n| crate::listed(store, n).position();
    let (before, all) = (rows(), BTreeSet::from([1, 2, 3].map(place)));
    assert_eq!(read::provisional(store, &all).unwrap(), all);

    // What was only processed may be of another version of the slot.
    assert_eq!(
        settle(store, finalized(7, &[])).finalized + settle(store, listed(7, &[1, 2], true)).finalized,
        1
    );
    assert_eq!(read::provisional(store, &all).unwrap(), [2, 3].map(place).into());
    assert_eq!(settle(store, finalized(7, &[landing(2, 7, Processed)])).finalized, 1);
    assert_eq!((rows(), read::status(store).unwrap().provisional), (before, 1));
}

fn only_a_whole_list_shows_that_a_block_lacks_a_transaction(store: &AnyStore) {
    assert_eq!([1, 2].map(|n| stream(store, n, 7, Confirmed)), [New; 2]);
    assert_eq!(settle(store, listed(7, &[1], false)).retracted, []);
    assert_eq!(settle(store, listed(7, &[1], true)).retracted, [(sig(2), 7)]);
    settle(store, finalized(7, &[]));
    assert_eq!((stream(store, 2, 7, Confirmed), places(store)), (Forked, vec!["7 finalized".into()]));
}

fn a_finalized_transaction_is_never_retracted(store: &AnyStore) {
    stream(store, 1, 7, Finalized);
    stream(store, 2, 7, Confirmed);
    // The first shows that the slot has a block.
    assert_eq!(settle(store, SlotEvidence::Skipped { slot: 7 }), Settled::default());
    settle(
        store,
        SlotEvidence::Dead {
            slot: 7,
            commitment: Processed,
            signatures: [1, 2].map(sig).into(),
            is_whole: true,
        },
    );
    settle(store, listed(7, &[2], true));
    assert_eq!(places(store), ["7 finalized"; 2]);
    assert_eq!([stream(store, 1, 9, Processed), stream(store, 1, 8, Finalized)], [Forked, Conflict]);
}

fn a_late_repeat_stays_out_unless_it_is_finalized(store: &AnyStore) {
    stream(store, 1, 7, Processed);
    settle(store, SlotEvidence::Skipped { slot: 7 });
    for (n, is_live) in [(1, true), (1, false), (2, true), (2, false)] {
        assert_eq!(offer(store, landing(n, 7, Confirmed), is_live), Forked);
    }
    assert_eq!(store.count(RAW), 0);
    assert_eq!([stream(store, 1, 6, Processed), stream(store, 1, 7, Confirmed)], [New, Forked]);
    assert_eq!(offer(store, landing(2, 7, Finalized), false), New);
    assert_eq!(places(store), ["6 processed", "7 finalized"]);
}

fn a_transaction_follows_whichever_fork_wins(store: &AnyStore) {
    let candle = |slot: u64| vec![format!("0 {slot}0 {slot}0 {slot}0 {slot}0 1")];
    assert_eq!(
        [7, 9, 8, 9, 7].map(|slot| stream(store, 1, slot, Processed)),
        [New, Replaced, Forked, Duplicate, Forked]
    );
    assert_eq!((places(store), candles(store, Resolution::Day)), (vec!["9 processed".into()], candle(9)));

    let settled = settle(store, SlotEvidence::Skipped { slot: 9 });
    assert_eq!((settled.retracted, settled.report.extraction.extracted), (vec![], 1));
    assert_eq!((places(store), candles(store, Resolution::Day)), (vec!["8 processed".into()], candle(8)));

    assert_eq!(settle(store, finalized(7, &[landing(1, 7, Processed)])).finalized, 1);
    let direct = store.another();
    stream(&direct, 1, 7, Finalized);
    assert_eq!((store.content(), candles(store, Resolution::Day)), (direct.content(), candle(7)));
    assert_eq!(store.lines(LANDINGS, "slot state"), ["8 not_in_block", "9 skipped"]);
}

fn a_dead_slot_comes_back_in_the_version_that_is_finalized(store: &AnyStore) {
    let mut rerun = seen(&sale(1, 7, Some(0), 7).with("/meta/fee", 6000).with("/transactionIndex", 3));
    rerun.commitment = Processed;
    assert_eq!([1, 2, 3].map(|n| stream(store, n, 7, Processed)), [New; 3]);
    let dead = |is_whole| SlotEvidence::Dead {
        slot: 7,
        commitment: Processed,
        signatures: [sig(1)].into(),
        is_whole,
    };
    assert_eq!([false, true].map(|is_whole| settle(store, dead(is_whole)).retracted.len()), [1, 2]);
    assert_eq!(
        [offer(store, rerun.clone(), true), offer(store, landing(3, 7, Confirmed), false)],
        [Forked; 2]
    );
    // Another node has confirmed the slot.
    assert_eq!(stream(store, 3, 7, Confirmed), New);

    settle(store, finalized(7, &[rerun.clone()]));
    let stored = crate::listed(store, 1);
    assert_eq!((stored.canonical_hash, stored.context), (rerun.transaction.hash(), rerun.context));
    assert_eq!((places(store), store.count(TRADES)), (vec!["7 finalized".into(); 2], 2));
}

fn a_block_undoes_a_false_claim_that_its_slot_was_skipped(store: &AnyStore) {
    stream(store, 1, 7, Confirmed);
    settle(store, SlotEvidence::Skipped { slot: 7 });
    assert_eq!(stream(store, 2, 7, Confirmed), Forked);
    assert_eq!(settle(store, finalized(7, &[])).finalized, 2);
    assert_eq!((stream(store, 3, 7, Confirmed), store.count(TRADES)), (New, 3));
}

fn a_files_assumed_commitment_makes_nothing_final(store: &AnyStore) {
    let from_file = |n, slot| offer(store, landing(n, slot, Confirmed), false);
    assert_eq!([from_file(1, 7), from_file(2, 7), stream(store, 3, 7, Processed)], [New; 3]);
    assert_eq!(
        [stream(store, 2, 7, Processed), from_file(3, 7), from_file(3, 8)],
        [Duplicate, Duplicate, Forked]
    );
    assert_eq!(crate::listed(store, 3).commitment, Processed);
    assert_eq!(settle(store, finalized(7, &[])).finalized, 0);

    assert_eq!(settle(store, finalized(7, &[landing(2, 7, Processed)])).finalized, 1);
    assert_eq!(settle(store, listed(7, &[1, 2], false)).finalized, 1);
    assert_eq!([1, 2, 3].map(|n| crate::listed(store, n).commitment), [Finalized, Finalized, Processed]);
}

fn only_replace_makes_a_finalized_transaction_provisional_again(store: &AnyStore) {
    stream(store, 1, 7, Finalized);
    assert_eq!(offer(store, landing(1, 8, Confirmed), false), Conflict);
    assert_eq!(crate::put_with(store, [landing(1, 7, Confirmed)], true), [Duplicate]);
    assert_eq!(places(store), ["7 finalized"]);
    assert_eq!(crate::put_with(store, [landing(1, 8, Confirmed)], true), [Replaced]);
    assert_eq!(places(store), ["8 confirmed"]);
}

#[test]
fn a_fork_that_waits_for_the_candles_holds_up_no_other_writer() {
    let db = TestDatabase::postgres();
    let write = |n, slot| {
        let mut options = IngestOptions::default();
        options.is_live = true;
        with_venue().ingest(&crate::open(&db), &[Ok(landing(n, slot, Confirmed))], options).unwrap();
    };
    let retract =
        || drop(with_venue().settle(&crate::open(&db), &[SlotEvidence::Skipped { slot: 7 }]).unwrap());
    let relocate = || write(2, 9);
    with_venue().register(&crate::open(&db)).unwrap();
    write(1, 7);
    write(2, 8);
    let forks: [&(dyn Fn() + Sync); 2] = [&retract, &relocate];
    for (n, fork) in (3..).zip(forks) {
        let (gate, at_gate) = db.holding("LOCK kb_sol_agg_pair_candles IN EXCLUSIVE MODE");
        std::thread::scope(|scope| {
            scope.spawn(fork);
            wait_until(|| db.count(&at_gate) > 0);
            let other = scope.spawn(|| write(n, 20));
            wait_until(|| other.is_finished());
            drop(gate);
        });
    }
    assert_eq!(db.count(RAW), 3);
}

fn a_pruned_transaction_is_retracted_too(store: &AnyStore) {
    assert_eq!([(1, 7), (2, 8), (3, 8)].map(|(n, slot)| stream(store, n, slot, Confirmed)), [New; 3]);
    assert_eq!(
        prune(store, &[1, 2], PruneAction::Delete) + prune(store, &[3], PruneAction::Archive("old.zst")),
        3
    );
    assert_eq!(settle(store, SlotEvidence::Skipped { slot: 8 }).retracted, [(sig(3), 8)]);
    assert_eq!(candles(store, Resolution::Day), ["0 70 70 70 70 1"]);
    assert_eq!(
        store.lines(QUARANTINE, "origin payload"),
        [format!("{} in slot 8, archived to old.zst -", sig(3))]
    );
}

fn landings_expire_with_their_documents_and_a_skipped_slot_stays_barred(store: &AnyStore) {
    stream(store, 1, 7, Processed);
    settle(store, SlotEvidence::Skipped { slot: 7 });
    let expire_before =
        |time| (expire(store, Expiring::Quarantine, time, false).unwrap(), store.count(LANDINGS));
    assert_eq!([1, i64::MAX].map(expire_before), [(0, 1), (1, 0)]);
    assert_eq!(stream(store, 1, 7, Processed), Forked);
}

fn a_feed_reader_hears_of_each_move_retraction_and_finalization_once(store: &AnyStore) {
    assert_eq!(
        [(1, 7), (1, 8), (2, 8)].map(|(n, slot)| stream(store, n, slot, Confirmed)),
        [New, Replaced, New]
    );
    let mut feed = Feed::<Trade>::new(store);
    let mut heard = || {
        let changes = feed.by_ref().map(Result::unwrap);
        let slot = |rows: &[Trade]| rows.first().map(|trade| trade.slot);
        BTreeSet::from_iter(
            changes.map(|change| (change.signature, slot(&change.rows), change.is_provisional)),
        )
    };
    assert_eq!(heard(), [(sig(1), Some(8), true), (sig(2), Some(8), true)].into());
    settle(store, SlotEvidence::Skipped { slot: 8 });
    assert_eq!(heard(), [(sig(1), Some(7), true), (sig(2), None, false)].into());
    settle(store, finalized(7, &[]));
    assert_eq!(heard(), [(sig(1), Some(7), false)].into());

    assert_eq!([stream(store, 1, 8, Confirmed), stream(store, 2, 8, Confirmed)], [Forked; 2]);
    settle(store, finalized(7, &[]));
    assert_eq!(heard(), [].into());
}

fn a_writer_and_a_settler_at_once_lose_no_true_landing(store: &AnyStore) {
    let (writer, settler) = (store.reopened(), store.reopened());
    for n in 1..=6 {
        let slot = u64::from(n) * 2;
        stream(store, n, slot + 1, Confirmed);
        std::thread::scope(|scope| {
            scope.spawn(|| stream(&writer, n, slot, Confirmed));
            scope.spawn(|| settle(&settler, SlotEvidence::Skipped { slot: slot + 1 }));
        });
        assert_eq!(crate::listed(store, n).slot, slot);
    }
    assert_eq!(candles(store, Resolution::Day), ["0 20 120 20 120 6"]);
}
