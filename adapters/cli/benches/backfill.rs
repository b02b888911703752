//! How much of `--rate` a backfill reaches when every reply takes 100 ms.
//!
//! `cargo bench -p kb-sol --bench backfill`

use std::process::Command;
use std::time::{Duration, Instant};

use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::node::Node;

const RATE: f64 = 40.0;
const TRANSACTIONS: u32 = 600;

fn main() {
    let node = Node::serving((0..TRANSACTIONS).map(|n| Tx::full(n).with("/slot", 10 + n).0).collect());
    node.state().latency = Duration::from_millis(100);
    node.state().chain.page_size = 1000;

    for target in [["--slots", "10.."], ["--address", &key(1)]] {
        let (database, start) = (TestDatabase::sqlite(), Instant::now());
        let mut backfill = Command::new(env!("CARGO_BIN_EXE_kb-sol"));
        backfill.env("KB_SOL_CONFIG", "").args([
            "backfill",
            "--database",
            &database.url,
            "--rpc",
            &node.url,
            "--rate",
            &RATE.to_string(),
        ]);
        assert!(
            backfill
                .args(target)
                .env("NO_PROXY", "127.0.0.1")
                .output()
                .expect("kb-sol was built")
                .status
                .success()
        );
        let reached = f64::from(TRANSACTIONS) / start.elapsed().as_secs_f64();
        assert_eq!(database.count("kb_sol_core_transactions"), TRANSACTIONS as usize);

        let arrivals: Vec<_> = node.state().requests.drain(..).map(|request| request.arrived).collect();
        let in_second_from = |start: &Instant| {
            arrivals.iter().filter(|time| (*start..*start + Duration::from_secs(1)).contains(time)).count()
        };
        let busiest = arrivals.iter().map(in_second_from).max().unwrap_or(0);
        println!(
            "backfill {}: {:.0}% of --rate; {busiest} requests in the busiest second",
            target[0],
            100.0 * reached / RATE
        );
    }
}
