//! What becomes of the slots between two connections, or two runs.

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::feed::Kind::{Helius, Yellowstone};
use kb_sol_testkit::feed::{Feed, Step};
use kb_sol_testkit::node::{Fault, Node};
use kb_sol_testkit::sample;
use serde_json::json;

use super::{TO_THE_END, assert_equals_files, blocks, start, stream, streaming, whole_sample};
use crate::{finish, press_ctrl_c, run, wait_until};

kb_sol_testkit::on_both_backends!(
    after_a_kill_the_next_run_replays_from_the_last_committed_slot,
    without_replay_or_a_node_there_is_a_gap_that_backfill_fills,
);

const OUT_OF_RANGE: i64 = 11;
const INTERNAL: i64 = 13;

fn after_a_kill_the_next_run_replays_from_the_last_committed_slot(db: &TestDatabase) {
    let feed = Feed::start(Yellowstone, |asked| match asked.from_slot {
        None => [
            start(Yellowstone),
            blocks(Yellowstone, 1001..=1015),
            // An old server sends a block's metadata ahead of its last transaction.
            blocks(Yellowstone, 1016..=1016).into_iter().skip(1).rev().collect(),
        ]
        .concat(),
        Some(slot) => [blocks(Yellowstone, slot..=1016), Yellowstone.end_of(1016)].concat(),
    });
    run(db, &["migrate"]).exits(0);
    let mut child = streaming(db, &[&feed], None, &[]).spawn().unwrap();
    wait_until(|| db.count(RAW) == 35 && db.count("kb_sol_ops_slot_coverage WHERE last_slot = 1006") == 1);
    child.kill().unwrap();
    child.wait().unwrap();

    stream(db, &[&feed], None, &TO_THE_END).exits(0);
    assert_eq!(feed.subscriptions()[1].from_slot, Some(1006));
    assert_equals_files(db, &[]);
}

/// It gives slots 1001 to 1003, breaks off, refuses to replay with `code`, and goes on at 1009.
fn forgetful(code: i64) -> Feed {
    Feed::start(Yellowstone, move |asked| match (asked.number, asked.from_slot) {
        (0, _) => [start(Yellowstone), blocks(Yellowstone, 1001..=1003), vec![Step::Drop]].concat(),
        (_, Some(_)) => vec![Step::Fail(code)],
        (_, None) => [blocks(Yellowstone, 1009..=1016), Yellowstone.end_of(1016)].concat(),
    })
}

fn without_replay_or_a_node_there_is_a_gap_that_backfill_fills(db: &TestDatabase) {
    assert!(
        stream(db, &[&forgetful(OUT_OF_RANGE)], None, &TO_THE_END)
            .exits(1)
            .out
            .contains("Gap: slots 1001..1009")
    );
    assert_eq!(
        run(db, &["status", "--json"]).exits(0).json()["gaps"],
        json!([{"scope": "blocks", "first_slot": 1001, "last_slot": 1009, "reason": "disconnected"}])
    );

    let node = Node::serving(sample());
    run(db, &["backfill", "--slots", "1001..1016", "--rate", "500", "--rpc", &node.url]).exits(0);
    assert_eq!(node.take_asked("getBlock").len(), 9);
    assert_eq!(run(db, &["status", "--json"]).exits(0).json()["gaps"], json!([]));
    assert_equals_files(db, &[]);
}

#[test]
fn without_replay_the_node_fills_the_gap_while_the_stream_runs() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    run(&db, &["migrate"]).exits(0);
    let child = streaming(&db, &[&forgetful(INTERNAL)], Some(&node), &[]).spawn().unwrap();
    wait_until(|| db.count("kb_sol_core_transactions WHERE block_time IS NOT NULL") == 36);
    press_ctrl_c(&child);
    finish(child).exits(130);
    assert_equals_files(&db, &[]);
}

#[test]
fn a_server_that_ignores_from_slot_is_found_out_by_the_parent() {
    let (db, feed) = (
        TestDatabase::sqlite(),
        Feed::start(Yellowstone, |_| [blocks(Yellowstone, 1009..=1016), Yellowstone.end_of(1016)].concat()),
    );
    let ran = stream(&db, &[&feed], None, &["--from", "1001", "--until", "1016"]).exits(1);
    assert!(ran.out.contains("Gap: slots 1001..1009 (not_sent)"));
}

#[test]
fn a_later_backfill_does_not_hide_the_slots_before_it() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    let feed = Feed::start(Helius, |asked| match asked.number {
        0 => [blocks(Helius, 1000..=1002), Helius.end_of(1002)].concat(),
        _ => [blocks(Helius, 1015..=1016), Helius.end_of(1016)].concat(),
    });
    stream(&db, &[&feed], None, &["--until", "1002"]).exits(0);
    run(&db, &["backfill", "--slots", "1009..1014", "--rate", "500", "--rpc", &node.url]).exits(0);
    assert!(stream(&db, &[&feed], None, &TO_THE_END).exits(1).out.contains("Gap: slots 1003..1008"));
}

#[test]
fn a_run_with_a_node_dates_what_an_earlier_run_could_not() {
    let (db, feed) = (TestDatabase::sqlite(), Feed::start(Helius, |_| whole_sample(Helius)));
    stream(&db, &[&feed], None, &TO_THE_END).exits(0);
    assert_eq!(db.count("kb_sol_core_transactions WHERE block_time IS NULL"), 36);

    for status in [503, 404, 403] {
        let node = Node::serving(sample());
        node.misbehave(move |request| {
            (request.method == "getBlockTime").then_some(Fault::Status(status, None))
        });
        let ran = stream(&db, &[&feed], Some(&node), &["--until", "1016", "--retries", "0"]);
        ran.exits(1).says(&format!("HTTP {status}"));
    }
    let node = Node::serving(sample());
    stream(&db, &[&feed], Some(&node), &TO_THE_END).exits(0);
    assert_eq!(node.take_asked("getBlockTime").len(), 13);
    assert_equals_files(&db, &[]);
}

#[test]
fn a_server_that_ignores_from_slot_within_one_block_leaves_a_gap() {
    let feed = Feed::start(Yellowstone, |asked| match asked.number {
        0 => [start(Yellowstone), blocks(Yellowstone, 1001..=1007), vec![Step::Drop]].concat(),
        _ => [&blocks(Yellowstone, 1001..=1016)[1..], &Yellowstone.end_of(1016)].concat(),
    });
    let ran = stream(&TestDatabase::sqlite(), &[&feed], None, &TO_THE_END).exits(1);
    assert!(ran.out.contains("Gap: slots 1001..1001 (disconnected)"), "{}", ran.out);
}

#[test]
fn slots_past_the_end_of_the_run_are_not_fetched() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    let feed = Feed::start(Helius, |_| Helius.empty_blocks(1016..=1018));
    stream(&db, &[&feed], Some(&node), &["--from", "1001", "--until", "1003"]).exits(0);
    assert_eq!(node.take_asked("getBlock").len(), 3);
}

#[test]
fn a_time_that_does_not_come_holds_up_no_other_and_is_asked_for_again() {
    const UNDATED: &str = "SELECT DISTINCT slot || '' FROM kb_sol_core_transactions WHERE block_time IS NULL";
    for fault in [Fault::Error(-32004), Fault::Result(json!(null))] {
        let (db, feed) = (TestDatabase::sqlite(), Feed::start(Helius, |_| whole_sample(Helius)));
        let node = Node::serving(sample());
        node.misbehave(move |request| {
            (request.method == "getBlockTime" && request.params[0] == 1002).then(|| fault.clone())
        });
        let ran = stream(&db, &[&feed], Some(&node), &["--until", "1016", "--retries", "0"]);
        ran.exits(1).says("block times are missing from slot 1002 on");
        assert_eq!(db.column(UNDATED), ["1002"]);
        stream(&db, &[&feed], Some(&Node::serving(sample())), &TO_THE_END).exits(0);
        assert_equals_files(&db, &[]);
    }
}

#[test]
fn more_failing_times_than_a_round_takes_hold_up_no_later_one() {
    let results: Vec<_> =
        (1001..=1040).map(|slot| Tx::new(slot).with("/slot", slot).with("/blockTime", 5).0).collect();
    let sent = results.chunks(1).zip(1000..).flat_map(|(block, parent)| Helius.block(block, parent));
    let steps = [start(Helius), sent.collect(), Helius.end_of(1040)].concat();
    let (db, feed, node) =
        (TestDatabase::sqlite(), Feed::start(Helius, move |_| steps.clone()), Node::serving(results));
    node.misbehave(|request| {
        (request.method == "getBlockTime" && request.params[0] != 1040).then_some(Fault::Error(-32004))
    });
    stream(&db, &[&feed], Some(&node), &["--until", "1040", "--retries", "0"]).exits(1);
    assert_eq!(db.column(&format!("SELECT slot FROM {RAW} WHERE block_time = 5")), ["1040"]);
}

#[test]
fn a_first_run_that_ends_before_it_covers_a_slot_is_still_resumed() {
    let feed = Feed::start(Helius, |asked| match asked.number {
        0 => vec![Step::tip(1032, 1031, 1000), Step::Fail(-32403)],
        _ => Helius.empty_blocks(1082..=1084),
    });
    let db = TestDatabase::sqlite();
    stream(&db, &[&feed], None, &[]).exits(2);
    let ran = stream(&db, &[&feed], None, &["--until", "1040"]).exits(1);
    assert!(ran.out.contains("Gap: slots 1033..1040"), "{}", ran.out);
}

#[test]
fn a_later_start_still_finishes_the_rows_of_earlier_runs() {
    let (db, feed) = (TestDatabase::sqlite(), Feed::start(Helius, |_| whole_sample(Helius)));
    stream(&db, &[&feed], None, &TO_THE_END).exits(0).says("block times are missing from slot 1001 on");
    // A kill between the commits of raw and core rows leaves this.
    db.execute("DELETE FROM kb_sol_core_transactions; DELETE FROM kb_sol_ops_processing_ledger");
    db.execute(&format!("DELETE FROM kb_sol_ops_work_queue; UPDATE {RAW} SET processing_state = 'pending'"));
    stream(&db, &[&feed], Some(&Node::serving(sample())), &["--from", "1017", "--until", "1016"]).exits(0);
    assert_equals_files(&db, &[]);
}
