//! What settles provisional transactions, and what must not.

use kb_sol_testkit::builder::{Tx, signature};
use kb_sol_testkit::feed::SlotStatus::{SlotDead, SlotFinalized};
use kb_sol_testkit::node::Fault;
use kb_sol_testkit::script::{Mint, address};
use kb_sol_testkit::swaps::Swap;

use super::*;
use crate::run_on;

const PROVISIONAL: &str = "kb_sol_core_provisional";

fn swap(n: u32, slot: u64) -> Value {
    let (input, output) = ((Mint::new("usdc", 6), 1_000_000), (Mint::new("coin", 6), 5_000_000));
    let tx = Swap { pool: "pool", trader: "alice", input, output }.direct(n);
    tx.with("/slot", slot).with("/blockTime", 1_700_000_000 + slot).with("/transactionIndex", 0).0
}

/// Slot 102 was skipped.
fn chain() -> Vec<Value> {
    vec![swap(1, 101), swap(3, 103), swap(4, 104)]
}

/// A store that has swap 1 of the chain, swap 2 in the skipped slot and swap 9 in a block that lacks it.
fn with_forks() -> TestDatabase {
    let db = TestDatabase::sqlite();
    run_on(&db, &["ingest", "-"], &json!([swap(1, 101), swap(2, 102), swap(9, 103)]).to_string()).exits(0);
    db
}

fn ask(db: &TestDatabase, node: &Node, args: &[&str]) -> Ran {
    run(db, &[args, &["--rpc", &node.url, "--rate", "500", "--retries", "0", "--json"]].concat())
}

/// Each stored swap as `number slot commitment`.
fn stored(db: &TestDatabase) -> Vec<String> {
    let line = |row: Value| {
        let n = (0..10).find(|n| row["signature"] == signature(*n)).unwrap();
        format!("{n} {} {}", row["slot"], row["commitment"].as_str().unwrap())
    };
    db.rows(&format!("SELECT * FROM {RAW} ORDER BY slot, commitment")).into_iter().map(line).collect()
}

const FINALIZED: [&str; 3] = ["1 101 finalized", "3 103 finalized", "4 104 finalized"];

#[test]
fn a_finalized_backfill_retracts_what_its_chain_lacks_and_a_repeat_stays_out() {
    let alice = address("alice");
    for target in [&["--slots", "101..104"][..], &["--address", &alice]] {
        let (db, node) = (with_forks(), Node::serving(chain()));
        assert_eq!(db.count(PROVISIONAL), 3);
        assert_eq!(ask(&db, &node, &[&["backfill"], target].concat()).exits(0).json()["retracted"], 2);
        assert_eq!(db.count("kb_sol_ops_quarantine WHERE reason = 'retracted' AND payload IS NOT NULL"), 2);
        assert_eq!(
            db.column("SELECT DISTINCT trade_count FROM kb_sol_agg_pair_candles WHERE resolution = '1d'"),
            ["3"]
        );

        let repeats = json!([swap(2, 102), swap(9, 103), swap(8, 102)]).to_string();
        assert_eq!(run_on(&db, &["ingest", "-", "--json"], &repeats).exits(0).json()["forked"], 3);
        assert_eq!(ask(&db, &node, &["fetch", "--quarantined"]).exits(0).json()["unobtained"], 0);
        assert_eq!(stored(&db), FINALIZED);
    }
}

/// It has blocks in the same slots, but for 102, and none of the transactions.
fn other_cluster() -> Node {
    let node = Node::serving([101, 103, 104].map(|slot| Tx::new(slot).with("/slot", slot).0).to_vec());
    node.state().chain.genesis_hash = kb_sol_testkit::builder::key(201);
    node
}

#[test]
fn an_address_on_another_cluster_retracts_no_file_and_does_not_bind_the_store() {
    let (db, alice) = (with_forks(), address("alice"));
    let backfill = |node: &Node| ask(&db, node, &["backfill", "--address", &alice]);
    assert_eq!(backfill(&other_cluster()).exits(0).json()["retracted"], 0);
    assert_eq!((db.count(RAW), run(&db, &["status", "--json"]).json()["genesis_hash"].is_null()), (3, true));

    backfill(&Node::serving(chain())).exits(0);
    assert_eq!(stored(&db), FINALIZED);
    backfill(&other_cluster()).exits(2).says("on another cluster");
}

#[test]
fn what_the_blocks_of_another_cluster_retract_can_be_restored() {
    for flags in [&["--replace"][..], &["--commitment", "finalized"]] {
        let (db, file) = (TestDatabase::sqlite(), json!([swap(1, 101), swap(2, 102)]).to_string());
        run_on(&db, &["ingest", "-"], &file).exits(0);
        let ran = ask(&db, &other_cluster(), &["backfill", "--slots", "101..104"]).exits(0);
        assert_eq!(ran.json()["retracted"], 2);
        ran.says("`ingest --replace`");
        run_on(&db, &["ingest", "-"], &file).exits(0).says("`ingest --replace`");
        run_on(&db, &[&["ingest", "-"], flags].concat(), &file).exits(0);
        assert_eq!(db.count("kb_sol_mat_trade_events"), 2);
    }
}

#[test]
fn rows_say_whether_they_are_provisional() {
    let db = with_forks();
    ask(&db, &Node::serving(chain()), &["backfill", "--slots", "101..101"]).exits(0);
    let lines = |args: &[&str]| Vec::from_iter(run(&db, args).exits(0).out.lines().map(String::from));
    let ends = |args: &[&str]| {
        Vec::from_iter(lines(args).iter().map(|line| line.rsplit(',').next().unwrap().to_owned()))
    };
    assert_eq!(ends(&["trades", "--csv"]), ["provisional", "false", "true", "true"]);
    assert_eq!(
        ends(&["trades", "--json"]),
        [false, true, true].map(|flag| format!("\"provisional\":{flag}}}"))
    );
    let of_row =
        |line: &String| serde_json::from_str::<Value>(line).unwrap()["rows"][0]["provisional"].take();
    assert_eq!(Value::from_iter(lines(&["tail", "--json"]).iter().map(of_row)), json!([true, true, false]));
    assert!(!lines(&["candles", "--csv"])[0].contains("provisional"));
}

#[test]
fn a_filter_hides_nothing_from_the_evidence() {
    let (db, node) = (with_forks(), Node::serving(chain()));
    ask(&db, &node, &["backfill", "--slots", "101..104", "--program", TOKEN_2022]).exits(0);
    assert_eq!(stored(&db), ["1 101 finalized"]);
}

#[test]
fn weak_evidence_retracts_nothing() {
    type Weakness = fn(&Node);
    let all = [swap(1, 101), swap(2, 102), swap(3, 103), swap(9, 103), swap(4, 104)];
    fn answering(node: &Node, fault: Fault) {
        node.misbehave(move |asked| {
            (asked.method == "getBlock" && [json!(102), json!(103)].contains(&asked.params[0]))
                .then(|| fault.clone())
        });
    }
    let weaknesses: [Weakness; 5] = [
        |node| node.state().chain.first_block = 104,
        |node| answering(node, Fault::Error(-32009)),
        |node| answering(node, Fault::Result(Value::Null)),
        |node| answering(node, Fault::Result(json!({"parentSlot": 101}))),
        // The provider leaves transactions out of its blocks.
        |node| {
            answering(node, Fault::Result(json!({"parentSlot": 101, "signatures": [], "transactions": []})))
        },
    ];
    for weaken in weaknesses {
        let (db, node) = (with_forks(), Node::serving(all.to_vec()));
        weaken(&node);
        assert_eq!(ask(&db, &node, &["backfill", "--slots", "101..104"]).json()["retracted"], 0);
        assert_eq!(
            db.count(&format!("{RAW} WHERE signature IN ('{}', '{}')", signature(2), signature(9))),
            2
        );
    }

    // Neither a confirmed block nor a file says what the finalized chain is.
    let (db, node) = (with_forks(), Node::serving(chain()));
    ask(&db, &node, &["backfill", "--slots", "101..104", "--commitment", "confirmed"]).exits(0);
    let block = json!({"slot": 103, "parentSlot": 101, "transactions": [swap(3, 103)]}).to_string();
    run_on(&db, &["ingest", "-", "--commitment", "finalized", "--slot", "103"], &block).exits(0);
    assert_eq!(db.count(RAW), 5);
}

#[test]
fn follow_settles_what_it_stored_before_a_restart_and_reads_the_chain_that_won() {
    let alice = address("alice");
    for target in [&[][..], &["--address", &alice]] {
        let (db, node) =
            (TestDatabase::sqlite(), Node::serving(vec![swap(1, 101), swap(2, 102), swap(4, 104)]));
        node.state().chain.finality_lag = 3;
        run(&db, &["migrate"]).exits(0);
        let follow_until = |from: &[&str], expected: &[&str]| {
            let args = [
                "follow",
                "--commitment",
                "confirmed",
                "--interval",
                "50ms",
                "--rate",
                "500",
                "--rpc",
                &node.url,
            ];
            let child = command(&db.url, &[&args[..], target, from].concat()).spawn().unwrap();
            wait_until(|| stored(&db) == expected);
            press_ctrl_c(&child);
            finish(child).exits(130);
        };
        follow_until(&["--from", "101"], &["1 101 finalized", "2 102 confirmed", "4 104 confirmed"]);
        node.state().chain.switch_to(chain());
        node.state().chain.finality_lag = 0;
        follow_until(&[], &FINALIZED);
    }
}

#[test]
fn a_later_stream_settles_an_earlier_ones_slots_and_leaves_files_alone() {
    let db = TestDatabase::sqlite();
    run_on(&db, &["ingest", "-"], &swap(7, 50).to_string()).exits(0);
    let fork =
        [Helius.start_after(100), Helius.block(&[swap(1, 101)], 100), Helius.block(&[swap(2, 102)], 101)];
    let feed = Feed::start(Helius, move |asked| match asked.number {
        0 => [fork.concat(), Helius.end_of(102)].concat(),
        _ => [Helius.start_after(104), Helius.empty_blocks(105..=140)].concat(),
    });
    let ran = stream(&db, &[&feed], None, &["--until", "102", "--commitment", "confirmed"]).exits(0);
    ran.says("and they stay provisional").says("from slot 101 on are still provisional");
    assert_eq!(run(&db, &["status", "--json"]).json()["provisional"], 3);

    stream(&db, &[&feed], Some(&Node::serving(chain())), &["--until", "105"]).exits(0);
    assert_eq!(stored(&db), ["7 50 confirmed", "1 101 finalized"]);
}

#[test]
fn a_dead_slot_is_retracted_before_anything_is_finalized_and_may_yet_come_back() {
    let (db, sent) =
        (TestDatabase::sqlite(), [swap(1, 101), swap(2, 101)].map(|result| Yellowstone.transaction(&result)));
    let feed = Feed::start(Yellowstone, move |asked| {
        let repaired = [
            Yellowstone.block(&[swap(1, 101)], 100),
            vec![Step::status(101, SlotFinalized, Some(100), None)],
        ];
        match asked.number {
            0 => [&sent[..], &[Step::status(101, SlotDead, None, None)], &sent].concat(),
            _ => [Yellowstone.start_after(100), repaired.concat(), Yellowstone.end_of(101)].concat(),
        }
    });
    run(&db, &["migrate"]).exits(0);
    let args = ["--commitment", "processed", "--from", "101", "--until", "101"];
    let child = streaming(&db, &[&feed], None, &args).spawn().unwrap();
    wait_until(|| db.count("kb_sol_obs_transaction_observations") == 4 && db.count(RAW) == 0);
    press_ctrl_c(&child);
    finish(child).exits(130);

    stream(&db, &[&feed], None, &args).exits(0);
    assert_eq!(stored(&db), ["1 101 finalized"]);
    assert_eq!(db.count("kb_sol_agg_pair_candles WHERE resolution = '1m'"), 1);
}

#[test]
fn only_a_stream_takes_processed() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(chain()));
    for command in [&["backfill", "--slots", "1..2"][..], &["follow"], &["fetch", &signature(1)]] {
        ask(&db, &node, &[command, &["--commitment", "processed"]].concat()).exits(2).says("only for stream");
    }
}

#[test]
fn a_feed_without_block_times_is_announced_first_and_a_node_brings_its_trades_to_candles() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(chain()));
    let feed = Feed::start(Helius, |_| {
        [Helius.start_after(100), Helius.block(&[swap(1, 101)], 100), Helius.end_of(101)].concat()
    });
    let log = stream(&db, &[&feed], None, &["--until", "101"]).exits(0).err;
    let first_line = log.lines().next().unwrap();
    assert!(["no block times", "no candle", "--rpc"].iter().all(|words| first_line.contains(words)), "{log}");
    assert_eq!(db.count("kb_sol_agg_pair_candles"), 0);

    assert!(!stream(&db, &[&feed], Some(&node), &["--until", "101"]).exits(0).err.contains("no block times"));
    assert_eq!(db.count("kb_sol_agg_pair_candles WHERE resolution = '1m'"), 1);
}
