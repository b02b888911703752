//! `kb-sol serve`: each page and endpoint in a store ten times as large, and a writer beside busy readers.

use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::market;
use kb_sol_testkit::served::{Connection, Served};

use crate::binary::ingest;
use crate::figures::{median, seconds};
use crate::growth::Grown;
use crate::setup::{Setup, program};

const REQUESTS: usize = 31;
const COLD_REQUESTS: usize = 3;
/// So many of the made-up market's transactions may be in a store at first.
const MARKET: u32 = 300;
const READERS: usize = 32;
const WRITER_RUNS: usize = 3;

pub(crate) struct Ratios {
    /// The worst page's or endpoint's cost in the large store over that in the small one.
    pub(crate) growth: f64,
    /// The same for the first request after a commit, which no cached result answers.
    pub(crate) cold_growth: f64,
    /// The writer's rate beside readers over its rate alone, on the worse backend.
    pub(crate) writer: f64,
}

pub(crate) fn measure(setup: &Setup, grown: &[Grown; 2], with_cold: bool, with_writer: bool) -> Ratios {
    let mut worst = Ratios { growth: 0.0, cold_growth: 0.0, writer: f64::INFINITY };
    for Grown { backend, stores, .. } in grown {
        stores.iter().for_each(|store| prepare(setup, store));
        let servers = stores.each_ref().map(serve);
        let paths = paths(&servers[0]);
        eprintln!(
            "serve, {backend:?}: milliseconds and kilobytes at {} and {} transactions",
            setup.size,
            setup.size * 10
        );
        worst.growth = paths.iter().map(|path| growth(&servers, path)).fold(worst.growth, f64::max);
        if with_cold {
            worst.cold_growth = worst.cold_growth.max(cold_growth(setup, stores, &paths));
        }
        if with_writer {
            worst.writer = worst.writer.min(writer(setup, &stores[1], &servers[1], &paths));
        }
    }
    worst
}

fn prepare(setup: &Setup, database: &TestDatabase) {
    if std::env::var_os("KB_SOL_CORPUS").is_none() {
        // The sample has no trades.
        ingest(database, &setup.write("market.json", &market::lines(0..MARKET)), &[]);
    }
    // Autovacuum would do this in the middle of a measurement.
    if database.is_postgres() {
        database.execute("ANALYZE");
    }
}

fn serve(database: &TestDatabase) -> Served {
    let mut command = Command::new(program("KB_SOL_BINARY"));
    command.args(["--database", &database.url, "serve"]).env_remove("KB_SOL_SERVE_TOKEN");
    Served::start(command)
}

/// Every page and endpoint, for the busiest pool and trader. The workload repeats, so their histories grow with the store.
fn paths(server: &Served) -> Vec<String> {
    let first = |path: &str| server.get(&format!("/api/v1/{path}")).is(200).json()["items"][0].take();
    let text =
        |row: &serde_json::Value, name| row[name].as_str().expect("the workload has trades").to_owned();
    let (pool, trader) = (text(&first("top/pools"), "pool"), text(&first("top/traders"), "trader"));
    let trade = first(&format!("trades?pool={pool}"));
    let [base, quote, signature, program] =
        ["base_mint", "quote_mint", "signature", "program_id"].map(|name| text(&trade, name));
    let lists = "trades swaps transfers launches liquidity programs";
    let pages = format!(
        "{lists} failed-swaps graduations transactions tx/{signature} token/{base} token/SOL pair/{base}/{quote} pool/{pool} \
         wallet/{trader} program/{program} slot/{} search?q={trader} search?q=nothing",
        trade["slot"]
    );
    let endpoints = format!(
        "{lists} trades?order=desc trades?pool={pool} swaps?trader={trader} transfers?mint={base} candles \
         candles?pool={pool}&resolution=1h top/tokens top/pools top/traders programs?undeclared wallets wallets/{trader} wallets/{trader}/pnl \
         status transactions/{signature} feed?from_end=true openapi.json"
    );
    let pages = pages.split(' ').chain([""]).map(|path| format!("/{path}"));
    pages.chain(endpoints.split(' ').map(|path| format!("/api/v1/{path}"))).collect()
}

/// Gives the size of the response. A feed keeps its connection, so the next request needs another.
fn get(server: &Served, connection: &mut Connection, path: &str) -> usize {
    let reply = connection.send("GET", path, &[]);
    let is_expected = [200, 303].contains(&reply.status) || reply.status == 404 && path.ends_with("=nothing");
    assert!(is_expected, "{path}: {} {}", reply.status, reply.body);
    if path.starts_with("/api/v1/feed") {
        *connection = server.connect();
    }
    reply.body.len()
}

/// Prints and gives the ratio of the small and the large store's times, which are in seconds.
///
/// Where the small store cannot fill a page, the large one's is longer, and the cost is taken for each byte.
fn ratio(sides: [(Vec<f64>, usize); 2], path: &str) -> f64 {
    let [(small, small_bytes), (large, large_bytes)] =
        sides.map(|(times, bytes)| (median(times) * 1e3, bytes.max(1) as f64 / 1e3));
    let ratio = large / small / (large_bytes / small_bytes).max(1.0);
    eprintln!("  {ratio:.2}  {small:7.2} {large:7.2} ms  {small_bytes:4.0} {large_bytes:4.0} KB  {path:.44}");
    ratio
}

fn growth(servers: &[Served; 2], path: &str) -> f64 {
    let mut sides = servers.each_ref().map(|server| (server, server.connect(), Vec::new(), 0));
    for _ in 0..REQUESTS {
        for (server, connection, times, bytes) in &mut sides {
            times.push(seconds(|| *bytes = get(server, connection, path)));
        }
    }
    ratio(sides.map(|(_, _, times, bytes)| (times, bytes)), path)
}

/// The worst path's ratio when each request follows a commit. Each goes to a new server, which has nothing to serve stale.
fn cold_growth(setup: &Setup, stores: &[TestDatabase; 2], paths: &[String]) -> f64 {
    eprintln!("  the first request after a commit:");
    let (mut worst, mut next) = ((0.0, ""), MARKET);
    for path in paths {
        let mut sides = [(Vec::new(), 0), (Vec::new(), 0)];
        for _ in 0..COLD_REQUESTS {
            let file = setup.write("one.json", &market::lines(next..next + 1));
            next += 1;
            for (store, (times, bytes)) in stores.iter().zip(&mut sides) {
                let server = &serve(store);
                get(server, &mut server.connect(), "/api/v1/wallets");
                ingest(store, &file, &[]).having("/extraction/extracted", 1);
                let mut connection = server.connect();
                times.push(seconds(|| *bytes = get(server, &mut connection, path)));
            }
        }
        let ratio = ratio(sides, path);
        if ratio > worst.0 {
            worst = (ratio, path.as_str());
        }
    }
    eprintln!("  the worst after a commit: {:.2} at {}", worst.0, worst.1);
    worst.0
}

fn writer(setup: &Setup, database: &TestDatabase, server: &Served, paths: &[String]) -> f64 {
    let (mut input, count) = (setup.workload.endless().skip(setup.size * 10), setup.size.div_ceil(4));
    let mut write = || {
        let file = setup.write("more.json", &Vec::from_iter(input.by_ref().take(count)).join("\n"));
        ingest(database, &file, &[]).having("/extraction/extracted", count).seconds
    };
    let (mut alone, mut beside, answered, mut busy) = (Vec::new(), Vec::new(), AtomicU64::new(0), 0.0);
    for _ in 0..WRITER_RUNS {
        alone.push(write());
        let is_done = AtomicBool::new(false);
        let read = |reader: usize| {
            let mut connection = server.connect();
            for path in paths.iter().cycle().skip(reader).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                get(server, &mut connection, path);
                answered.fetch_add(1, Ordering::Relaxed);
            }
        };
        busy += seconds(|| {
            std::thread::scope(|scope| {
                (0..READERS).for_each(|reader| drop(scope.spawn(move || read(reader))));
                let written = std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut write));
                is_done.store(true, Ordering::Relaxed);
                beside.push(written.expect("the writer ran"));
            })
        });
    }
    let [alone, beside] = [alone, beside].map(|runs| count as f64 / median(runs));
    let reads = answered.into_inner() as f64 / busy;
    eprintln!(
        "  the writer: {alone:.0} transactions a second alone, {beside:.0} beside {READERS} readers, who got {reads:.0} answers a second"
    );
    beside / alone
}
