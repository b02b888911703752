//! The rate of `stream` beside that of `ingest`, and the time from a transaction's arrival to its core commit.
//!
//! `KB_SOL_CORPUS=… cargo bench -p kb-sol --bench stream`

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use kb_sol_benches::{Workload, server_settings, sighting};
use kb_sol_diesel::Store;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{Cluster, TestDatabase};
use kb_sol_testkit::feed::{Feed, Kind, Step};
use kb_sol_testkit::node::{API_KEY, Fault, Node};
use serde_json::Value;

/// A build without optimization only shows that the benchmark works.
const SCALE: usize = if cfg!(debug_assertions) { 1 } else { 10 };
const FOR_RATE: usize = 1000 * SCALE;
const FOR_LATENCY: usize = 400 * SCALE;
/// 200 a second.
const SPACING: Duration = Duration::from_millis(5);
/// What a slot of 400 ms holds at that rate.
const IN_A_SLOT: usize = 80;
const FIRST_SLOT: usize = 1000;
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

fn kb_sol(database: &TestDatabase) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kb-sol"));
    for name in ["KB_SOL_RPC_URL", "KB_SOL_HELIUS_URL", "KB_SOL_YELLOWSTONE_URL"] {
        command.env_remove(name);
    }
    command.args(["--database", &database.url]).env("NO_PROXY", "127.0.0.1").stdout(Stdio::null());
    command
}

fn streaming<'a>(command: &'a mut Command, feed: &Feed, results: &[Value]) -> &'a mut Command {
    let until = slot(&results[results.len() - 1]).to_string();
    command.args(["stream", feed.kind.flag(), &feed.url, "--until", &until, "--log", "warn"]);
    command.env("KB_SOL_YELLOWSTONE_TOKEN", API_KEY)
}

fn slot(result: &Value) -> u64 {
    result["slot"].as_u64().expect("it has a slot")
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

/// Sends the results, each at its time if it has one.
fn script(kind: Kind, results: &[Value], time_of: impl Fn(usize) -> Option<Instant>) -> Vec<Step> {
    let (mut steps, mut sent) = (kind.start_after(slot(&results[0]) - 1), 0);
    for block in results.chunk_by(|a, b| slot(a) == slot(b)) {
        for (position, step) in kind.block(block, slot(&block[0]) - 1).into_iter().enumerate() {
            steps.extend(time_of(sent + position).filter(|_| position < block.len()).map(Step::Until));
            steps.push(step);
        }
        sent += block.len();
    }
    steps.extend(kind.end_of(slot(&results[results.len() - 1])));
    steps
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
    let in_slot =
        |(n, result): (usize, &Value)| Tx(result.clone()).with("/slot", FIRST_SLOT + n / IN_A_SLOT).0;
    let results: Vec<_> = results.iter().enumerate().map(in_slot).collect();
    let signature = |result: &Value| sighting(&result.to_string()).transaction.signature().to_string();
    let mut awaited: HashMap<_, _> = results.iter().map(signature).zip(0..).collect();
    drop(Store::open(&database.url).expect("the database opens"));
    let mut observe = database.observer();

    // The lead is for encoding the messages.
    let start = Instant::now() + Duration::from_secs(3);
    let due = move |n: usize| start + SPACING * (n - n % together) as u32;
    let (steps, (subscribed, subscription)) = (script(kind, &results, |n| Some(due(n))), mpsc::channel());
    let feed = Feed::start(kind, move |_| (steps.clone(), subscribed.send(Instant::now())).0);
    let mut child = streaming(&mut kb_sol(database), &feed, &results).spawn().expect("kb-sol was built");
    assert!(
        subscription.recv_timeout(Duration::from_secs(60)).is_ok_and(|time| time < start),
        "it subscribed too late"
    );

    let mut delays = Vec::new();
    while let Some(first) = awaited.values().min() {
        let (has_ended, before) = (child.try_wait().expect("it was started").is_some(), delays.len());
        let found =
            observe(&format!("kb_sol_core_transactions WHERE slot >= {}", FIRST_SLOT + first / IN_A_SLOT));
        delays
            .extend(found.iter().filter_map(|signature| awaited.remove(signature)).map(|n| due(n).elapsed()));
        if delays.len() == before {
            assert!(!has_ended, "it ended with transactions missing");
            std::thread::sleep(BETWEEN_LOOKS);
        }
    }
    assert!(child.wait().expect("it was started").success());
    delays.sort();
    delays
}
