//! `stream`, against Helius and Yellowstone servers on loopback that send the sample.

mod against_node;
mod faults;
mod forks;
mod monitoring;
mod resumption;
mod simulation;

use std::ops::RangeInclusive;
use std::process::Command;

use kb_sol_testkit::builder::{TOKEN_2022, Tx, key};
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::feed::Kind::{self, Helius, Yellowstone};
use kb_sol_testkit::feed::{Feed, Step, Subscription};
use kb_sol_testkit::node::{API_KEY, Node};
use kb_sol_testkit::{sample, sample_path};
use serde_json::{Value, json};

use crate::{Ran, command, feed, finish, press_ctrl_c, run, text, wait_until};

kb_sol_testkit::on_both_backends!(
    two_feeds_store_one_copy_and_sources_says_which_was_first,
    a_late_block_time_reaches_raw_and_core,
    jobs_that_share_a_batch_extract_each_transaction_once
);

const TO_THE_END: [&str; 2] = ["--until", "1016"];

fn streaming(db: &TestDatabase, feeds: &[&Feed], node: Option<&Node>, args: &[&str]) -> Command {
    let mut command = command(&db.url, &["stream", "--rate", "500"]);
    command.args(args).args(feeds.iter().flat_map(|feed| [feed.kind.flag(), &feed.url]));
    command.env("KB_SOL_YELLOWSTONE_TOKEN", API_KEY).envs(node.map(|node| ("KB_SOL_RPC_URL", &node.url)));
    command
}

fn stream(db: &TestDatabase, feeds: &[&Feed], node: Option<&Node>, args: &[&str]) -> Ran {
    feed(streaming(db, feeds, node, args), "")
}

/// The sample's blocks in `slots`, and the empty one before them. Slots 1005, 1011 and 1012 were skipped.
fn blocks(kind: Kind, slots: RangeInclusive<u64>) -> Vec<Step> {
    let (mut steps, mut parent) = (if slots.contains(&1000) { start(kind) } else { Vec::new() }, 1000);
    for block in sample().chunk_by(|a, b| a["slot"] == b["slot"]) {
        let slot = block[0]["slot"].as_u64().unwrap();
        steps.extend(kind.block(block, parent).into_iter().filter(|_| slots.contains(&slot)));
        parent = slot;
    }
    steps
}

fn start(kind: Kind) -> Vec<Step> {
    kind.start_after(1000)
}

fn whole_sample(kind: Kind) -> Vec<Step> {
    [start(kind), blocks(kind, 1001..=1016), kind.end_of(1016)].concat()
}

#[track_caller]
fn assert_equals_files(db: &TestDatabase, args: &[&str]) {
    let from_files = db.another();
    run(&from_files, &[&["ingest", "--commitment", "finalized", text(&sample_path())], args].concat())
        .exits(0);
    assert!(db.count(RAW) > 0);
    assert_eq!(db.content(), from_files.content());
}

fn two_feeds_store_one_copy_and_sources_says_which_was_first(db: &TestDatabase) {
    let helius = Feed::start(Helius, |_| whole_sample(Helius));
    let (go, waiting) = std::sync::mpsc::channel();
    let waiting = std::sync::Mutex::new(waiting);
    let yellowstone = Feed::start(Yellowstone, move |_| {
        waiting.lock().unwrap().recv().map(|()| whole_sample(Yellowstone)).unwrap()
    });
    run(db, &["migrate"]).exits(0);
    let child = streaming(db, &[&helius, &yellowstone], None, &TO_THE_END).spawn().unwrap();
    wait_until(|| db.count(RAW) == 36);
    go.send(()).unwrap();
    assert!(finish(child).exits(0).out.starts_with("Input: 36 new, 36 duplicate."));

    assert_equals_files(db, &[]);
    let sources = run(db, &["sources", "--json"]).exits(0).json();
    let row = |source: &Value| {
        json!([source["provider"].as_str().unwrap().split(' ').next(), source["sightings"], source["first"]])
    };
    assert_eq!(
        sources.as_array().unwrap().iter().map(row).collect::<Value>(),
        json!([["helius", 36, 36], ["yellowstone", 36, 0]])
    );
}

fn a_late_block_time_reaches_raw_and_core(db: &TestDatabase) {
    let feed = Feed::start(Yellowstone, |asked| {
        let mut steps = blocks(Yellowstone, 1000..=1016);
        let metadata = steps.split_off(steps.len() - 1);
        let replay = |slot| [blocks(Yellowstone, slot..=1015), metadata, Yellowstone.end_of(1016)].concat();
        asked.from_slot.map_or(steps, replay)
    });
    // The transactions of slot 1016 are committed while the first connection times out.
    stream(db, &[&feed], None, &["--until", "1016", "--timeout", "2s"]).exits(0);
    assert_equals_files(db, &[]);
    assert_eq!(db.count("kb_sol_ops_processing_steps WHERE attempt_count <> 1"), 0);
}

fn jobs_that_share_a_batch_extract_each_transaction_once(db: &TestDatabase) {
    let once = (0..100).map(|n| Tx::full(n).with("/slot", 1001).0);
    let twice: Vec<_> = once.flat_map(|result| [result.clone(), result]).collect();
    let steps = [start(Yellowstone), Yellowstone.block(&twice, 1000), Yellowstone.end_of(1001)].concat();
    let feed = Feed::start(Yellowstone, move |_| steps.clone());
    let ran = stream(db, &[&feed], None, &["--until", "1001", "--jobs", "3"]).exits(0);
    assert!(ran.out.starts_with("Input: 100 new, 100 duplicate.\nExtraction: 100 extracted."), "{}", ran.out);
    assert_eq!(
        db.count("kb_sol_ops_processing_ledger WHERE stage = 'core_extraction' AND attempt_count = 1"),
        100
    );
}

#[test]
fn the_server_is_asked_for_a_superset_and_the_exact_filter_is_applied_here() {
    for kind in [Helius, Yellowstone] {
        let (db, feed) = (TestDatabase::sqlite(), Feed::start(kind, move |_| whole_sample(kind)));
        stream(&db, &[&feed], Some(&Node::serving(sample())), &["--until", "1016", "--program", TOKEN_2022])
            .exits(0);
        assert_equals_files(&db, &["--program", TOKEN_2022]);

        let others = ["--votes", "--commitment", "confirmed", "--account", &key(9), "--program", TOKEN_2022];
        stream(&db, &[&feed], None, &[&TO_THE_END[..], &others].concat()).exits(0);
        let asked = |number, commitment: &str, vote, key: &str| {
            let (commitment, account_include) = (commitment.into(), vec![key.into()]);
            Subscription { number, from_slot: None, commitment, vote, failed: None, account_include }
        };
        assert_eq!(
            feed.subscriptions(),
            [asked(0, "finalized", Some(false), TOKEN_2022), asked(1, "confirmed", None, &key(9))]
        );
    }
}

#[test]
fn pings_are_sent_and_answered() {
    for kind in [Helius, Yellowstone] {
        let feed = Feed::start(kind, move |_| Vec::from_iter((kind == Yellowstone).then(Step::ping)));
        let db = TestDatabase::sqlite();
        let child = streaming(&db, &[&feed], None, &["--timeout", "1s"]).spawn().unwrap();
        wait_until(|| feed.pings() > 0);
        press_ctrl_c(&child);
        finish(child).exits(130);
    }
}

#[test]
fn a_helius_server_that_refuses_to_name_slots_is_still_read() {
    let refusal = json!({"id": 2, "error": {"code": -32601, "message": "Method not found"}}).to_string();
    let feed = Feed::start(Helius, move |_| {
        [Step::Send(refusal.clone().into())]
            .into_iter()
            .chain(sample().iter().map(|result| Helius.transaction(result)))
            .collect()
    });
    let db = TestDatabase::sqlite();
    let child = streaming(&db, &[&feed], None, &["--timeout", "3s"]).spawn().unwrap();
    // Three pings take as long as the timeout.
    wait_until(|| feed.pings() > 4);
    press_ctrl_c(&child);
    finish(child).exits(130);
    assert_eq!((db.count(RAW), feed.subscriptions().len()), (36, 1));
}

#[test]
fn a_helius_url_needs_no_slash_before_its_key() {
    let mut feed = Feed::start(Helius, |_| whole_sample(Helius));
    feed.url = feed.url.replace("/?", "?");
    stream(&TestDatabase::sqlite(), &[&feed], None, &["--until", "1016", "--retries", "0"]).exits(0);
}

#[test]
fn a_run_without_a_usable_feed_says_what_to_give() {
    let db = TestDatabase::sqlite();
    run(&db, &["stream"]).exits(2).says("name a feed with --helius, --yellowstone or both");
    for (flag, url, expected) in [
        (
            "--helius",
            format!("http://127.0.0.1/?api-key={API_KEY}"),
            "--helius: expected a ws:// or wss:// URL",
        ),
        (
            "--yellowstone",
            format!("127.0.0.1/{API_KEY}"),
            "--yellowstone: expected an http:// or https:// URL",
        ),
    ] {
        assert!(!run(&db, &["stream", flag, &url]).exits(2).says(expected).err.contains(API_KEY));
    }
}
