//! With default flags, against nodes that are fast, limited, load-balanced or down.

use std::process::{Child, Command};
use std::time::{Duration, Instant};

use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::feed::Kind::Helius;
use kb_sol_testkit::feed::{Feed, Step};
use kb_sol_testkit::node::{Fault, Limit, Node};
use serde_json::{Value, json};

use crate::acquisition::{ask, asking, spans};
use crate::{command, feed, finish, press_ctrl_c, run, wait_until};

const SLOT_TIME: Duration = Duration::from_millis(200);
const LATENCY: Duration = Duration::from_millis(50);
const FIRST_SLOT: u64 = 1000;

/// One transaction of `key(1)` in each of so many slots.
fn blocks(count: u64) -> Vec<Value> {
    let slots = FIRST_SLOT..FIRST_SLOT + count;
    slots.map(|slot| Tx::full(slot as u32).with("/slot", slot).with("/blockTime", slot).0).collect()
}

fn with_defaults(db: &TestDatabase, node: &Node, args: &[&str]) -> Command {
    let mut command = command(&db.url, args);
    command.env("KB_SOL_RPC_URL", &node.url);
    command
}

fn stop(child: Child) {
    press_ctrl_c(&child);
    finish(child).exits(130);
}

/// The most slots by which the first one with no dated transaction trails the tip, while the chain grows.
fn greatest_lag(start_run: impl FnOnce(&TestDatabase, &Node, Instant) -> Child) -> u64 {
    // At four requests a second, a stream's times would be 50 slots behind before this.
    const SLOTS: u64 = 250;
    let (db, node) = (TestDatabase::sqlite(), Node::serving(blocks(SLOTS)));
    run(&db, &["migrate"]).exits(0);
    let start = Instant::now();
    node.state().latency = LATENCY;
    node.state().chain.grow(FIRST_SLOT, start, SLOT_TIME);
    let (child, mut greatest) = (start_run(&db, &node, start), 0);
    loop {
        let tip = node.state().chain.tip_now();
        let dated = db.count("kb_sol_core_transactions WHERE block_time = slot") as u64;
        greatest = greatest.max((tip + 1).saturating_sub(FIRST_SLOT + dated));
        if tip + 1 == FIRST_SLOT + SLOTS {
            stop(child);
            return greatest;
        }
        std::thread::sleep(SLOT_TIME);
    }
}

#[test]
fn follow_and_a_streams_block_times_stay_within_50_slots_of_a_chain_with_200_ms_slots() {
    let follow = |db: &TestDatabase, node: &Node, _| {
        with_defaults(db, node, &["follow", "--from", &FIRST_SLOT.to_string()]).spawn().unwrap()
    };
    let stream = |db: &TestDatabase, node: &Node, start: Instant| {
        let mut steps = Helius.start_after(FIRST_SLOT - 1);
        for (block, n) in blocks(250).chunks(1).zip(0..) {
            steps.push(Step::Until(start + SLOT_TIME * n));
            steps.extend(Helius.block(block, FIRST_SLOT + u64::from(n) - 1));
        }
        let helius = Feed::start(Helius, move |_| steps.clone());
        with_defaults(db, node, &["stream", "--helius", &helius.url]).spawn().unwrap()
    };
    // They only wait, so they share the time.
    let (follow, stream) = std::thread::scope(|scope| {
        let follow = scope.spawn(|| greatest_lag(follow));
        let stream = greatest_lag(stream);
        (follow.join().unwrap(), stream)
    });
    println!("greatest lag in slots: follow {follow}, block times {stream}");
    assert!(follow <= 50 && stream <= 50, "follow {follow}, block times {stream}");
}

#[test]
fn under_a_limit_on_calls_or_on_bytes_a_backfill_leaves_no_gap_and_is_seldom_refused() {
    const BLOCKS: u64 = 30;
    let (window, block_bytes) = (Duration::from_secs(10), blocks(1)[0].to_string().len());
    let backfill = |name, limit| {
        let (db, node, start) = (TestDatabase::sqlite(), Node::serving(blocks(BLOCKS)), Instant::now());
        node.state().latency = LATENCY;
        node.state().limit = Some(limit);
        feed(with_defaults(&db, &node, &["backfill", "--slots", "1000.."]), "").exits(0);
        assert_eq!((db.count(RAW), spans(&db)), (BLOCKS as usize, vec!["1000..1029 covered".into()]));
        let Limit { served, refused, .. } = node.state().limit.take().unwrap();
        println!("{name}: {served} served and {refused} refused in {:.0?}", start.elapsed());
        assert!((1..=12).contains(&refused), "{name}: {refused} refused");
    };
    std::thread::scope(|scope| {
        scope.spawn(|| backfill("10 calls in 10 s", Limit::calls(10, window)));
        backfill("10 blocks' bytes in 10 s", Limit::bytes(10 * block_bytes, window));
    });
}

#[test]
fn a_node_that_only_refuses_ends_a_backfill_after_the_retries() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(blocks(200)));
    node.state().chain.page_size = 1000;
    node.misbehave(|request| (request.number > 80).then_some(Fault::Status(429, None)));
    ask(&db, &node, &["backfill", "--address", &key(1), "--retries", "2"]).exits(2).says("HTTP 429");
    assert!(spans(&db)[0].ends_with("not_fetched"), "{:?}", spans(&db));
}

#[test]
fn follow_goes_on_after_a_node_behind_a_load_balancer_does_not_know_the_cursor() {
    // With no retries, the cursor is denied as often as one poll asks for it.
    let (db, node) = (TestDatabase::sqlite(), Node::serving(blocks(10)));
    let denials = std::cell::Cell::new(0);
    node.misbehave(move |request| {
        let is_denied = request.params[1]["before"].is_string() && denials.replace(denials.get() + 1) < 2;
        is_denied.then_some(Fault::Error(-32020))
    });
    run(&db, &["migrate"]).exits(0);
    let args = ["follow", "--address", &key(1), "--from", "1000", "--interval", "20ms", "--retries", "0"];
    let child = asking(&db, &node, &args).spawn().unwrap();
    wait_until(|| spans(&db) == ["1000..1009 covered"]);
    press_ctrl_c(&child);
    finish(child).exits(130).says("-32020");
    assert_eq!(db.count(RAW), 10);
}

#[test]
fn a_backfill_asks_again_for_a_cursor_that_one_node_does_not_know() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(blocks(10)));
    let has_denied = std::cell::Cell::new(false);
    node.misbehave(move |request| {
        (request.params[1]["before"].is_string() && !has_denied.replace(true)).then_some(Fault::Error(-32020))
    });
    ask(&db, &node, &["backfill", "--address", &key(1)]).exits(0);
    assert_eq!(db.count(RAW), 10);
}

#[test]
fn follow_waits_for_a_node_that_is_down_at_the_start_but_not_for_a_wrong_url() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(blocks(3)));
    node.misbehave(|_| Some(Fault::Status(404, None)));
    ask(&db, &node, &["follow"]).exits(2).says("check the URL");

    node.take_asked("");
    // The first requests for the cluster and for the tip both run out of retries.
    node.misbehave(|request| {
        (request.number < 12 && request.number != 6).then_some(Fault::Status(503, None))
    });
    let child = asking(&db, &node, &["follow", "--interval", "20ms"]).spawn().unwrap();
    wait_until(|| spans(&db) == ["1002..1002 covered"]);
    stop(child);
}

#[test]
fn an_empty_history_of_a_native_program_or_a_sysvar_is_a_gap() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(blocks(10)));
    node.misbehave(|request| (request.method == "getSignaturesForAddress").then(|| Fault::Result(json!([]))));
    for address in
        ["Stake11111111111111111111111111111111111111", "SysvarC1ock11111111111111111111111111111111"]
    {
        let ran = ask(&db, &node, &["backfill", "--address", address]).exits(1);
        assert!(
            ran.out.contains("Gap: slots 0..1009 (not_indexed)") && ran.out.contains("--account"),
            "{}",
            ran.out
        );
    }
    assert_eq!(spans(&db), ["0..1009 not_indexed"; 2]);
}

#[test]
fn the_recent_history_of_a_native_program_is_covered_as_far_as_it_is_listed() {
    const STAKE: &str = "Stake11111111111111111111111111111111111111";
    let recent = (5..10).map(|n| Tx::new(n).with("/slot", 1000 + n).key(5, STAKE).0);
    let (db, node) = (TestDatabase::sqlite(), Node::serving(recent.collect()));
    ask(&db, &node, &["backfill", "--address", STAKE]).exits(1);
    assert_eq!(
        (db.count(RAW), spans(&db)),
        (5, vec!["0..1005 not_indexed".into(), "1006..1009 covered".into()])
    );
}
