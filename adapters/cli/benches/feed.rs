//! The time from a transaction's arrival to its `tail --follow` line and to the indexer's callback, and what the change
//! log costs an ingest.
//!
//! `KB_SOL_CORPUS=… cargo bench -p kb-sol --bench feed`, with `-- latency` or `-- cost` for one part.

mod streaming;

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use kb_sol_benches::{WithoutLog, Workload, input, server_settings, sighting};
use kb_sol_diesel::Store;
use kb_sol_engine::materialize::{Derived, Transfer};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{Commitment, ObservationStatus};
use kb_sol_rpc::HeliusFeed;
use kb_sol_runtime::Indexer;
use kb_sol_testkit::databases::{Cluster, TestDatabase};
use kb_sol_testkit::feed::Kind;
use kb_sol_testkit::node::API_KEY;
use kb_sol_yellowstone::YellowstoneFeed;
use serde_json::Value;
use streaming::{IN_A_SLOT, Paced, in_slots, kb_sol, slot, streaming};

/// A build without optimization only shows that the benchmark works.
const SCALE: usize = if cfg!(debug_assertions) { 1 } else { 20 };
const FOR_LATENCY: usize = 200 * SCALE;
const IN_A_TURN: usize = 50 * SCALE;
const TURNS: usize = 12;
const PATIENCE: Duration = Duration::from_secs(60);

fn main() {
    let parts = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    let is_asked = |part: &str| parts.is_empty() || parts.iter().any(|asked| asked == part);
    let replies: Vec<_> = Workload::load().endless().take(FOR_LATENCY.max(IN_A_TURN * TURNS)).collect();
    let result = |reply: &String| serde_json::from_str::<Value>(reply).expect("it is JSON")["result"].take();
    let results = in_slots(&Vec::from_iter(replies[..FOR_LATENCY].iter().map(result)));

    let cluster = Cluster::start(&server_settings().split_whitespace().collect::<Vec<_>>());
    let backends: [(_, &dyn Fn() -> TestDatabase); 2] =
        [("postgres", &|| cluster.database()), ("sqlite", &TestDatabase::sqlite)];
    for (backend, empty) in backends {
        if is_asked("cost") {
            println!("{backend} log: {}", cost([empty(), empty()], &replies));
        }
        let paces = [
            (Kind::Yellowstone, "evenly", 1),
            (Kind::Helius, "evenly", 1),
            (Kind::Yellowstone, "slot by slot", IN_A_SLOT),
        ];
        for (kind, pace, together) in paces.into_iter().filter(|_| is_asked("latency")) {
            let label = format!("{backend} {}, 200 a second {pace}", kind.flag());
            println!("{label}, to a line: {}", percentiles(to_lines(&empty(), kind, &results, together)));
            println!(
                "{label}, to the callback: {}",
                percentiles(to_callback(&empty(), kind, &results, together))
            );
        }
    }
}

fn percentiles(mut delays: Vec<Duration>) -> String {
    delays.sort();
    let [p50, p99] =
        [50, 99].map(|percent| delays[(delays.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1e3);
    format!("p50 {p50:.1} ms, p99 {p99:.1} ms, of {}", delays.len())
}

/// The position of each transaction whose rows pass `is_awaited`, by its signature.
fn awaited(results: &[Value], is_awaited: fn(&Derived) -> bool) -> HashMap<String, usize> {
    let pipeline = kb_sol_decoders::pipeline();
    let derived = results
        .iter()
        .map(|result| sighting(&result.to_string()))
        .map(|seen| pipeline.derive(seen.transaction, seen.context).expect("the workload can be extracted"));
    let chosen = derived.zip(0..).filter(|(derived, _)| is_awaited(derived));
    chosen.map(|(derived, n)| (derived.bundle.signature.to_string(), n)).collect()
}

/// For each awaited transaction, the time from when the server was due to send it until it was first seen.
fn delays(
    paced: &Paced,
    mut awaited: HashMap<String, usize>,
    seen: &mpsc::Receiver<(String, Instant)>,
) -> Vec<Duration> {
    paced.await_subscriber();
    let mut delays = Vec::new();
    while !awaited.is_empty() {
        let (signature, time) = seen.recv_timeout(PATIENCE).expect("every transaction comes");
        delays.extend(awaited.remove(&signature).map(|n| time - paced.due(n)));
    }
    delays
}

/// `stream` and `tail` are processes of their own. Transfers are the kind that most transactions have.
fn to_lines(database: &TestDatabase, kind: Kind, results: &[Value], together: usize) -> Vec<Duration> {
    let awaited = awaited(results, |derived| !derived.rows::<Transfer>().is_empty());
    drop(Store::open(&database.url).expect("the database opens"));
    let mut tail = kb_sol(database);
    tail.args(["tail", "--kind", "transfers", "--json", "--follow"]).stdout(Stdio::piped());
    let (mut tail, (sender, seen)) = (tail.spawn().expect("kb-sol was built"), mpsc::channel());
    let lines = BufReader::new(tail.stdout.take().expect("its output is piped")).lines();
    std::thread::spawn(move || {
        lines.map_while(Result::ok).try_for_each(|line| {
            let (time, line) = (Instant::now(), serde_json::from_str::<Value>(&line).expect("it is JSON"));
            sender.send((line["signature"].as_str().expect("it has a signature").to_owned(), time))
        })
    });

    let paced = Paced::start(kind, results, together);
    let mut stream =
        streaming(&mut kb_sol(database), &paced.feed, results).spawn().expect("kb-sol was built");
    let delays = delays(&paced, awaited, &seen);
    assert!(stream.wait().expect("it was started").success());
    tail.kill().and_then(|()| tail.wait()).expect("it was started");
    delays
}

fn to_callback(database: &TestDatabase, kind: Kind, results: &[Value], together: usize) -> Vec<Duration> {
    let (awaited, (sender, seen)) = (awaited(results, |_| true), mpsc::channel());
    let indexer = Indexer::builder()
        .store(Store::open(&database.url).expect("the database opens"))
        .pipeline(kb_sol_decoders::pipeline())
        .commitment(Commitment::Confirmed)
        .end_slot(slot(&results[results.len() - 1]))
        .on_rows(move |derived| drop(sender.send((derived.bundle.signature.to_string(), Instant::now()))));
    let paced = Paced::start(kind, results, together);
    let indexer = match kind {
        Kind::Helius => HeliusFeed::new(&paced.feed.url).map(|feed| indexer.source(feed)),
        Kind::Yellowstone => YellowstoneFeed::new(&paced.feed.url)
            .and_then(|feed| feed.with_token(API_KEY))
            .map(|feed| indexer.source(feed)),
    };
    let indexer = indexer.expect("the URL is valid").build().expect("it has all that it needs");
    let run = std::thread::spawn(|| indexer.run());
    let delays = delays(&paced, awaited, &seen);
    run.join().expect("the indexer does not panic").expect("the run ends well");
    delays
}

/// Two stores take the same transactions in short turns, so that the machine's moods fall on both. Each goes first in
/// every other turn.
fn cost(databases: [TestDatabase; 2], replies: &[String]) -> String {
    let [logged, bare] =
        databases.each_ref().map(|database| Store::open(&database.url).expect("the database opens"));
    let bare = WithoutLog::new(bare);
    let turn = |(n, replies): (usize, &[String])| match n % 2 {
        0 => (ingest(logged.clone(), replies), ingest(bare.clone(), replies)),
        _ => {
            let without = ingest(bare.clone(), replies);
            (ingest(logged.clone(), replies), without)
        }
    };
    let turns = Vec::from_iter(replies.chunks(IN_A_TURN).take(TURNS).enumerate().map(turn));
    let [entries, none] = databases.each_ref().map(|database| database.count("kb_sol_ops_change_log"));
    assert!(entries > 0 && none == 0);

    let (with, without) = turns.iter().fold((0.0, 0.0), |sums, turn| (sums.0 + turn.0, sums.1 + turn.1));
    let mut costs = Vec::from_iter(turns.iter().map(|(with, without)| 100.0 * (1.0 - without / with)));
    costs.sort_by(f64::total_cmp);
    let [with, without] = [with, without].map(|seconds| (IN_A_TURN * TURNS) as f64 / seconds);
    format!(
        "{with:.0} a second with its {entries} entries and {without:.0} without, a cost of {:.1}%; \
         by turn, {:.1}% at the median, from {:.1}% to {:.1}%",
        100.0 * (1.0 - with / without),
        costs[TURNS / 2 - 1].midpoint(costs[TURNS / 2]),
        costs[0],
        costs[TURNS - 1],
    )
}

/// The seconds that an indexer takes to parse and store the replies, with every stage.
fn ingest(store: impl Storage + Send + Sync + 'static, replies: &[String]) -> f64 {
    let source = Vec::from(replies).into_iter().map(|reply| input(&reply));
    let indexer = Indexer::builder().store(store).pipeline(kb_sol_decoders::pipeline()).source(source);
    let start = Instant::now();
    let summary = indexer.build().expect("it has all that it needs").run().expect("the run ends well");
    assert_eq!(summary.count(ObservationStatus::New), replies.len() as u64);
    start.elapsed().as_secs_f64()
}
