//! `fetch`, `backfill`, `follow` and `sources`, against a node on loopback that serves the sample.

use std::process::Command;
use std::time::{Duration, Instant};

use kb_sol_testkit::builder::{TOKEN_2022, Tx, key, signature};
use kb_sol_testkit::databases::{RAW, TestDatabase};
use kb_sol_testkit::node::{API_KEY, Fault, Node, Request};
use kb_sol_testkit::{sample, sample_path};
use serde_json::{Value, json};

use crate::{Ran, command, feed, finish, ingest_sample, press_ctrl_c, run, run_on, text, wait_until};

kb_sol_testkit::on_both_backends!(
    through_every_fault_a_backfill_of_slots_stores_what_the_files_do,
    through_every_fault_a_backfill_of_an_address_stores_what_the_files_do,
    a_gap_is_never_a_skip_and_the_next_run_fills_it,
    refused_json_parsed_input_is_fetched_again,
    sources_compares_providers,
    the_key_reaches_no_table_and_no_message,
);

/// One of the sample's wallets.
const WALLET: &str = "9hSR6S7WPtxmTojgo6GG3k4yDPecgJY292j7xrsUGWBu";
const ALL_SLOTS: [&str; 3] = ["backfill", "--slots", "1001..1016"];

pub(crate) fn asking(db: &TestDatabase, node: &Node, args: &[&str]) -> Command {
    let mut command = command(&db.url, args);
    command.env("KB_SOL_RPC_URL", &node.url);
    for (flag, value) in [("--rate", "500"), ("--retries", "1")] {
        command.args([flag, value].iter().filter(|_| !args.contains(&flag)));
    }
    command
}

pub(crate) fn ask(db: &TestDatabase, node: &Node, args: &[&str]) -> Ran {
    feed(asking(db, node, args), "")
}

pub(crate) fn spans(db: &TestDatabase) -> Vec<String> {
    db.column("SELECT first_slot || '..' || last_slot || ' ' || COALESCE(reason, state) FROM kb_sol_ops_slot_coverage ORDER BY scope, last_slot")
}

fn on(method: &'static str, subject: impl Into<Value>, fault: Fault) -> impl Fn(&Request) -> Option<Fault> {
    let subject = subject.into();
    move |request| {
        (request.method == method && (subject.is_null() || request.params[0] == subject))
            .then(|| fault.clone())
    }
}

/// Transactions 0, 1, 2… of `key(1)`, two to a slot from slot 10 on.
fn history(count: u32) -> Node {
    Node::serving((0..count).map(|n| Tx::full(n).with("/slot", 10 + n / 2).0).collect())
}

/// The same in slots 1000, 1100, 1200…, which lie further apart than an index lags.
fn sparse_history(count: u32) -> Node {
    Node::serving((0..count).map(|n| Tx::full(n).with("/slot", 1000 + n / 2 * 100).0).collect())
}

fn assert_survives_faults(db: &TestDatabase, args: &[&str], same_files: &[&str]) {
    const RATE: f64 = 40.0;
    let node = Node::serving(sample());
    node.misbehave(|request| match request.number % 23 {
        2 => Some(Fault::Status(429, None)),
        5 => Some(Fault::Status(502, None)),
        8 => Some(Fault::CutBody),
        11 => Some(Fault::Result(Value::Null)),
        14 => Some(Fault::Silence),
        17 => Some(Fault::Error([-32004, -32005, -32014, -32016, -32019][request.number % 5])),
        20 if request.method == "getBlock" => Some(Fault::Error(-32009)),
        _ => None,
    });
    let (args, start) =
        ([args, &["--rate", "40", "--retries", "9", "--timeout", "1s"]].concat(), Instant::now());
    for requests in [7, 10, 13] {
        let (before, mut child) = (node.state().requests.len(), asking(db, &node, &args).spawn().unwrap());
        while node.state().requests.len() < before + requests && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert!((0..10).any(|_| ask(db, &node, &args).status == Some(0)));

    // No request can arrive before it is sent, so this holds however slow the machine is.
    for request in &node.state().requests {
        assert!(request.number as f64 + 1.0 <= RATE * (request.arrived - start).as_secs_f64());
    }
    let from_files = db.another();
    run(&from_files, &[&["ingest", "--commitment", "finalized", text(&sample_path())], same_files].concat())
        .exits(0);
    assert!(db.count(RAW) > 10 && db.content() == from_files.content());
    assert_eq!(db.count("kb_sol_ops_processing_steps WHERE attempt_count <> 1"), 0);
}

fn through_every_fault_a_backfill_of_slots_stores_what_the_files_do(db: &TestDatabase) {
    assert_survives_faults(db, &ALL_SLOTS, &[]);
    assert_eq!(
        spans(db),
        [
            "1001..1004 covered",
            "1005..1005 skipped",
            "1006..1010 covered",
            "1011..1012 skipped",
            "1013..1016 covered"
        ]
    );
}

fn through_every_fault_a_backfill_of_an_address_stores_what_the_files_do(db: &TestDatabase) {
    assert_survives_faults(db, &["backfill", "--address", WALLET], &["--account", WALLET]);
    assert_eq!(spans(db), ["0..1016 covered"]);
}

fn a_gap_is_never_a_skip_and_the_next_run_fills_it(db: &TestDatabase) {
    let node = Node::serving(sample());
    (node.state().chain.first_block, node.state().chain.tip) = (1002, 1015);
    node.misbehave(|request| match request.params[0].as_u64()? {
        1003 => Some(Fault::Result(Value::Null)),
        1007 => Some(Fault::Error(-32001)),
        1010 => Some(Fault::Error(-32009)),
        _ => None,
    });
    let summary = ask(db, &node, &[&ALL_SLOTS[..], &["--json"]].concat())
        .exits(1)
        .says("getBlock 1003: the result is null")
        .json();
    let gaps = [
        "1001..1001 pruned",
        "1003..1003 null_result",
        "1007..1007 rpc_32001",
        "1010..1010 rpc_32009",
        "1016..1016 beyond_tip",
    ];
    for report in [summary, run(db, &["status", "--json"]).json()] {
        let gap = |gap: &Value| {
            format!("{}..{} {}", gap["first_slot"], gap["last_slot"], gap["reason"].as_str().unwrap())
        };
        assert_eq!(report["gaps"].as_array().unwrap().iter().map(gap).collect::<Vec<_>>(), gaps);
    }
    assert!(run(db, &["status"]).out.contains("blocks: 1003..1003 (null_result)"));
    assert_eq!(
        db.column(
            "SELECT slot FROM kb_sol_obs_transaction_observations WHERE status = 'failed' ORDER BY slot"
        ),
        ["1003", "1007", "1010"]
    );

    let whole = Node::serving(sample());
    ask(db, &whole, &ALL_SLOTS).exits(0);
    assert_eq!(
        (whole.take_asked("getBlock"), db.count(RAW)),
        ([1001, 1003, 1007, 1010, 1016].map(Value::from).to_vec(), 36)
    );
    assert_eq!(
        run(db, &["status", "--json"]).json()["coverage"],
        json!({"blocks": {"covered": 13, "skipped": 3}})
    );
}

#[test]
fn the_last_slots_of_a_range_are_skipped_only_if_a_block_beyond_it_says_so() {
    let (db, node) = (TestDatabase::sqlite(), Node::serving(sample()));
    node.misbehave(on("getBlock", 1013, Fault::Error(-32007)));
    ask(&db, &node, &["backfill", "--slots", "1010..1011"]).exits(1);
    node.misbehave(|_| None);
    ask(&db, &node, &["backfill", "--slots", "1010..1011"]).exits(0);
    assert_eq!(spans(&db), ["1010..1010 covered", "1011..1011 skipped"]);
}

#[test]
fn votes_and_filters_have_coverage_of_their_own() {
    let vote = Tx::new(1).key(5, "Vote111111111111111111111111111111111111111").call(5);
    let node = Node::serving(vec![vote.0, Tx::full(2).failing_at(0).0, Tx::full(3).key(6, TOKEN_2022).0]);
    let db = TestDatabase::sqlite();
    let cases: [(&[&str], usize); 3] = [(&["--program", TOKEN_2022], 1), (&[], 2), (&["--votes"], 3)];
    for (flags, stored) in cases {
        ask(&db, &node, &[&["backfill", "--slots", "100.."], flags].concat()).exits(0);
        assert_eq!(db.count("kb_sol_core_transactions"), stored);
    }
}

#[test]
fn an_address_is_bounded_by_slots_or_a_count_and_nothing_is_fetched_twice() {
    let (db, node, address) = (TestDatabase::sqlite(), history(40), key(1));
    let fetched = |bound: &[&str]| {
        ask(&db, &node, &[&["backfill", "--address", &address], bound].concat()).exits(0);
        node.take_asked("getTransaction").len()
    };
    run_on(&db, &["ingest", "-"], &Tx::full(0).with("/slot", 10).json()).exits(0);
    assert_eq!([fetched(&["--limit", "5"]), fetched(&["--limit", "5"])], [5, 0]);
    assert_eq!(spans(&db), ["28..29 covered"]);
    assert_eq!([fetched(&["--slots", "20..24"]), fetched(&[]), fetched(&[])], [10, 24, 0]);
    assert_eq!([db.count(RAW), fetched(&["--slots", "10", "--refetch"])], [40, 2]);
}

#[test]
fn a_transaction_that_does_not_come_is_a_gap_that_the_next_run_goes_straight_to() {
    let (db, node, address) = (TestDatabase::sqlite(), sparse_history(40), key(1));
    let args = ["backfill", "--address", &address];
    node.misbehave(on("getTransaction", signature(4), Fault::Result(Value::Null)));
    ask(&db, &node, &args).exits(1);
    assert_eq!(spans(&db), ["0..1199 covered", "1200..1200 null_result", "1201..2900 covered"]);
    node.take_asked("");
    ask(&db, &node, &args).exits(1);
    assert_eq!(node.take_asked("getSignaturesForAddress").len(), 2);

    // A node that does not know the stored cursor is paged from the top.
    db.execute(&format!("UPDATE kb_sol_ops_slot_coverage SET cursor_signature = '{}'", signature(999)));
    node.misbehave(|_| None);
    ask(&db, &node, &args).exits(0);
    assert_eq!(
        (node.take_asked("getTransaction"), spans(&db)),
        (vec![json!(signature(4))], vec!["0..2900 covered".into()])
    );
}

#[test]
fn history_that_ends_where_the_node_has_pruned_is_not_the_whole_history() {
    let (db, node) = (TestDatabase::sqlite(), history(10));
    node.state().chain.first_block = 12;
    ask(&db, &node, &["backfill", "--address", &key(1)]).exits(1);
    assert_eq!(spans(&db), ["0..11 pruned", "12..14 covered"]);
}

#[test]
fn what_no_retry_can_mend_stops_the_run_with_its_cause() {
    let page = json!([{"signature": signature(3), "slot": 11}, {"signature": signature(3), "slot": 11}]);
    for (method, fault, cause) in [
        ("getSignaturesForAddress", Fault::Result(page), "go round in a circle"),
        ("getSignaturesForAddress", Fault::Error(-32011), "keeps transaction history"),
        ("getTransaction", Fault::Error(-32015), "upgrade kb-sol"),
        ("getTransaction", Fault::Error(-32602), "error -32602"),
        ("getTransaction", Fault::Status(503, None), "HTTP 503"),
        ("getTransaction", Fault::Result(Tx::full(99).0), "another transaction"),
        ("getGenesisHash", Fault::Status(401, None), "check the API key"),
        ("getGenesisHash", Fault::Status(302, None), "check the URL"),
    ] {
        let (db, node) = (TestDatabase::sqlite(), history(60));
        node.misbehave(on(method, Value::Null, fault));
        ask(&db, &node, &["backfill", "--address", &key(1), "--retries", "0"]).exits(2).says(cause);
        assert!(node.take_asked("getTransaction").len() < 30, "{cause}");
    }
}

#[test]
fn there_is_no_default_endpoint_and_no_second_cluster() {
    let (db, node) = (TestDatabase::sqlite(), history(2));
    run(&db, &["fetch", &signature(0)]).exits(2).says("the public one is https://");
    ask(&db, &node, &["fetch", &signature(0)]).exits(0);
    node.state().chain.genesis_hash = key(201);
    ask(&db, &node, &["fetch", &signature(1)]).exits(2).says("another cluster");
    assert_eq!(db.column(&format!("SELECT commitment FROM {RAW}")), ["finalized"]);
}

#[test]
fn retry_after_holds_every_request_back() {
    let (db, node) = (TestDatabase::sqlite(), history(4));
    node.misbehave(|request| (request.number == 1).then_some(Fault::Status(429, Some(2))));
    ask(&db, &node, &["fetch", &signature(0)]).exits(0);
    let requests = &node.state().requests;
    assert!(requests[2].arrived - requests[1].arrived >= Duration::from_secs(2));
}

#[test]
fn follow_keeps_up_and_catches_up_after_downtime() {
    for target in [&[][..], &["--address", &key(1)]] {
        let (db, node) = (TestDatabase::sqlite(), history(20));
        let follow =
            || asking(&db, &node, &[&["follow", "--interval", "20ms"], target].concat()).spawn().unwrap();
        let wait_for = |count| {
            wait_until(|| {
                db.try_rows("SELECT id FROM kb_sol_core_transactions").is_ok_and(|rows| rows.len() == count)
            })
        };
        node.state().chain.tip = 12;
        let mut child = follow();
        wait_for(2);
        node.misbehave(|request| (request.number % 9 < 2).then_some(Fault::Status(500, None)));
        node.state().chain.tip = 14;
        wait_for(6);
        child.kill().unwrap();
        child.wait().unwrap();

        node.misbehave(|_| None);
        node.state().chain.tip = 19;
        let child = follow();
        wait_for(16);
        wait_until(|| spans(&db) == ["12..19 covered"]);
        press_ctrl_c(&child);
        finish(child).exits(130);
    }
}

#[test]
fn follow_at_confirmed_goes_on_from_a_finalized_backfill() {
    let (db, node) = (TestDatabase::sqlite(), history(20));
    node.state().chain.tip = 12;
    ask(&db, &node, &["backfill", "--address", &key(1)]).exits(0);
    node.state().chain.tip = 19;
    let child =
        asking(&db, &node, &["follow", "--address", &key(1), "--commitment", "confirmed"]).spawn().unwrap();
    wait_until(|| db.count("kb_sol_core_transactions") == 20);
    press_ctrl_c(&child);
    finish(child).exits(130);
}

fn refused_json_parsed_input_is_fetched_again(db: &TestDatabase) {
    let (node, parsed) =
        (history(4), Tx::full(2).with("/transaction/message/accountKeys", json!([{"pubkey": key(1)}])));
    run_on(db, &["ingest", "-"], &parsed.json()).exits(1).says("jsonParsed");
    assert_eq!(
        ask(db, &node, &["fetch", "--quarantined", "--through", "extract"]).exits(0).out,
        "Input: 1 new.\nExtraction: 1 extracted.\n"
    );
    ask(db, &node, &["fetch", "--quarantined"]).exits(0);
    assert_eq!(node.take_asked("getTransaction"), [json!(signature(2))]);
}

fn sources_compares_providers(db: &TestDatabase) {
    let (quick, slow) =
        (history(4), Node::serving(vec![Tx::full(0).with("/slot", 10).0, Tx::full(1).with("/slot", 11).0]));
    slow.state().latency = Duration::from_millis(50);
    ingest_sample(db);
    ask(db, &quick, &["fetch", &signature(0), &signature(1), &signature(2)]).exits(0);
    ask(db, &slow, &["fetch", &signature(0), &signature(1), &signature(3)]).exits(1);

    let providers = run(db, &["sources", "--json"]).exits(0).json();
    let of = |url: &str| {
        providers
            .as_array()
            .unwrap()
            .iter()
            .find(|row| url.contains(row["provider"].as_str().unwrap()))
            .unwrap()
    };
    let counts =
        |url| ["sightings", "first", "conflicts", "failed"].map(|name| of(url)[name].as_u64().unwrap());
    assert_eq!(
        [counts(&quick.url), counts(&slow.url), counts("file")],
        [[3, 2, 0, 0], [2, 0, 1, 1], [36, 0, 0, 0]]
    );
    assert!(of(&slow.url)["latency_ms_p50"].as_u64() >= Some(50) && of("file")["latency_ms_p99"].is_null());
}

fn the_key_reaches_no_table_and_no_message(db: &TestDatabase) {
    let node = history(4);
    let mut said = format!("{:?}", ask(db, &node, &["backfill", "--slots", "10"]).exits(0));
    let echoes =
        [json!(API_KEY), json!({"parentSlot": API_KEY}), json!({"parentSlot": 10, "error": API_KEY})]
            .map(Fault::Result);
    for fault in [Fault::Error(-32602), Fault::Error(-32005), Fault::Status(403, None), Fault::CutBody]
        .into_iter()
        .chain(echoes)
    {
        node.misbehave(on("getBlock", Value::Null, fault));
        said += &format!("{:?}", ask(db, &node, &["backfill", "--slots", "11", "--retries", "0"]));
    }
    let malformed = format!("ftp://127.0.0.1/{API_KEY}");
    for args in [&["fetch", "--help"][..], &["fetch", &signature(0), "--rpc", &malformed]] {
        said += &format!("{:?}", ask(db, &node, args));
    }
    let tables = [
        RAW,
        "kb_sol_obs_transaction_observations",
        "kb_sol_ops_quarantine",
        "kb_sol_ops_slot_coverage",
        "kb_sol_ops_settings",
    ];
    let stored = db.dump(&tables, &[]).concat();
    assert!(said.contains("no luck with /***") && stored.contains("\"http://127.0.0.1:"), "{said}");
    assert!(!said.contains(API_KEY) && !stored.contains(API_KEY), "{said}");
}

#[test]
fn a_count_that_history_ends_before_is_a_gap_where_the_node_has_pruned() {
    let (db, node, address) = (TestDatabase::sqlite(), sparse_history(10), key(1));
    node.state().chain.first_block = 1200;
    for (limit, status) in [("6", 0), ("7", 1), ("2", 0)] {
        ask(&db, &node, &["backfill", "--address", &address, "--limit", limit]).exits(status);
    }
    assert_eq!(spans(&db), ["0..1199 pruned", "1200..1400 covered"]);
}

#[test]
fn an_empty_page_is_not_taken_for_the_end_of_history_on_its_word_alone() {
    let walk = |rule: fn(&Request) -> Option<Fault>, status| {
        let (db, node) = (TestDatabase::sqlite(), sparse_history(10));
        node.misbehave(rule);
        ask(&db, &node, &["backfill", "--address", &key(1)]).exits(status);
        (db.count(RAW), spans(&db).remove(0))
    };
    let once_empty = walk(|request| (request.number == 3).then(|| Fault::Result(json!([]))), 0);
    assert_eq!(once_empty, (10, "0..1400 covered".into()));
    let no_method =
        walk(|request| (request.method == "getFirstAvailableBlock").then_some(Fault::Error(-32601)), 1);
    assert_eq!(no_method, (10, "0..1000 end_unknown".into()));
    let pruning = |request: &Request| match &*request.method {
        "getFirstAvailableBlock" if request.number > 3 => Some(Fault::Result(json!(1300))),
        "getSignaturesForAddress" if request.number > 3 => Some(Fault::Result(json!([]))),
        _ => None,
    };
    assert_eq!(walk(pruning, 1), (4, "0..1299 pruned".into()));
}

#[test]
fn signatures_that_an_index_lists_late_are_still_fetched() {
    let (db, node, args) = (TestDatabase::sqlite(), history(10), ["backfill", "--address", &key(1)]);
    node.state().chain.tip = 12;
    node.misbehave(|request| match &*request.method {
        "getSlot" => Some(Fault::Result(json!(14))),
        "getSignaturesForAddress" => Some(Fault::Result(json!([]))),
        _ => None,
    });
    ask(&db, &node, &args).exits(0);
    node.state().chain.tip = 14;
    node.misbehave(|_| None);
    ask(&db, &node, &args).exits(0);
    assert_eq!(db.count(RAW), 10);
}

#[test]
fn a_refetch_of_what_the_node_no_longer_has_is_a_gap() {
    let (db, node) = (TestDatabase::sqlite(), history(4));
    ask(&db, &node, &["backfill", "--slots", "10..11"]).exits(0);
    node.state().chain.first_block = 11;
    ask(&db, &node, &["backfill", "--slots", "10..11", "--refetch"]).exits(1);
    assert_eq!(spans(&db), ["10..10 pruned", "11..11 covered"]);
}
