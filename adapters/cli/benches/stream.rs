//! The rate of `stream` beside that of `ingest`, and the time from a transaction's arrival to its core commit.
//!
//! `KB_SOL_CORPUS=… cargo bench -p kb-sol --bench stream`

mod streaming;

use std::collections::HashMap;
use std::process::Command;
use std::time::{Duration, Instant};

use kb_sol_benches::{Workload, server_settings, sighting};
use kb_sol_diesel::Store;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{Cluster, TestDatabase};
use kb_sol_testkit::feed::{Feed, Kind};
use kb_sol_testkit::node::{Fault, Node};
use serde_json::Value;
use streaming::{FIRST_SLOT, IN_A_SLOT, Paced, in_slots, kb_sol, script, slot, streaming};

/// A build without optimization only shows that the benchmark works.
const SCALE: usize = if cfg!(debug_assertions) { 1 } else { 10 };
const FOR_RATE: usize = 1000 * SCALE;
const FOR_LATENCY: usize = 400 * SCALE;
const BETWEEN_LOOKS: Duration = Duration::from_millis(5);

fn main() {
    let replies: Vec<_> = Workload::load().endless().take(FOR_RATE).collect();
    let result = |reply: &String| serde_json::from_str::<Value>(reply).expect("it is JSON")["result"].take();
    let results: Vec<_> = replies.iter().map(result).collect();
    let file = tempfile::NamedTempFile::new().expect("there is a temporary folder");
    std::fs::write(&file, replies.join("\n")).expect("the file is writable");

    let cluster = Cluster::start(&server_settings().split_whitespace().collect::<Vec<_>>());
    let backends: [(_, &dyn Fn() -> TestDatabase); 2] =
        [("postgres", &|| cluster.database()), ("sqlite", &TestDatabase::sqlite)];
    for (backend, empty) in backends {
        let ingest = rate(&empty(), |command| command.arg("ingest").arg(file.path()));
        println!("{backend} ingest: {ingest:.0} a second");
        for (kind, rpc) in [(Kind::Yellowstone, ""), (Kind::Helius, ""), (Kind::Helius, " --rpc")] {
            let steps = script(kind, &results, |_| None);
            let (feed, node) = (Feed::start(kind, move |_| steps.clone()), node_of(&results));
            let node_args = ["--rate", "100", "--rpc", &node.url].into_iter().filter(|_| !rpc.is_empty());
            let stream = rate(&empty(), |command| streaming(command, &feed, &results).args(node_args));
            println!(
                "{backend} stream {}{rpc}: {stream:.0} a second, {:.2} of ingest",
                kind.flag(),
                stream / ingest
            );
        }
        for kind in [Kind::Yellowstone, Kind::Helius] {
            for (pace, together) in [("evenly", 1), ("slot by slot", IN_A_SLOT)] {
                let delays = delays(&empty(), kind, &results[..FOR_LATENCY], together);
                let [p50, p99] =
                    [50, 99].map(|percent| delays[(delays.len() * percent).div_ceil(100) - 1].as_millis());
                println!("{backend} stream {}, 200 a second {pace}: p50 {p50} ms, p99 {p99} ms", kind.flag());
            }
        }
    }
}

/// A node that knows the blocks' times, and the transaction by which a feed's cluster is checked.
fn node_of(results: &[Value]) -> Node {
    let stand_in = |block: &[Value]| {
        Tx::new(0).with("/slot", slot(&block[0])).with("/blockTime", block[0]["blockTime"].clone()).0
    };
    let node = Node::serving(results.chunk_by(|a, b| slot(a) == slot(b)).map(stand_in).collect());
    let first = results[0].clone();
    node.misbehave(move |request| (request.method == "getTransaction").then(|| Fault::Result(first.clone())));
    node
}

/// Transactions a second, from the start of the process to its end.
fn rate(database: &TestDatabase, arguments: impl FnOnce(&mut Command) -> &mut Command) -> f64 {
    let start = Instant::now();
    assert!(arguments(&mut kb_sol(database)).status().expect("kb-sol was built").success());
    let rate = FOR_RATE as f64 / start.elapsed().as_secs_f64();
    assert_eq!(database.count("kb_sol_core_transactions"), FOR_RATE);
    rate
}

/// For each transaction, the time from when the server was due to send it until another connection saw it
/// extracted, in order of length. They are sent `together` at a time.
fn delays(database: &TestDatabase, kind: Kind, results: &[Value], together: usize) -> Vec<Duration> {
    let results = in_slots(results);
    let signature = |result: &Value| sighting(&result.to_string()).transaction.signature().to_string();
    let mut awaited: HashMap<_, _> = results.iter().map(signature).zip(0..).collect();
    drop(Store::open(&database.url).expect("the database opens"));
    let mut observe = database.observer();

    let paced = Paced::start(kind, &results, together);
    let mut child =
        streaming(&mut kb_sol(database), &paced.feed, &results).spawn().expect("kb-sol was built");
    paced.await_subscriber();

    let mut delays = Vec::new();
    while let Some(first) = awaited.values().min() {
        let (has_ended, before) = (child.try_wait().expect("it was started").is_some(), delays.len());
        let found =
            observe(&format!("kb_sol_core_transactions WHERE slot >= {}", FIRST_SLOT + first / IN_A_SLOT));
        delays.extend(
            found.iter().filter_map(|signature| awaited.remove(signature)).map(|n| paced.due(n).elapsed()),
        );
        if delays.len() == before {
            assert!(!has_ended, "it ended with transactions missing");
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
    assert!(child.wait().expect("it was started").success());
    delays.sort();
    delays
}
