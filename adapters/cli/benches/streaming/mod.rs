//! What the benchmarks of live feeds share: the binary, and a mock feed that keeps a pace.

use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::feed::{Feed, Kind, Step};
use kb_sol_testkit::node::API_KEY;
use serde_json::Value;

/// 200 a second.
const SPACING: Duration = Duration::from_millis(5);
/// What a slot of 400 ms holds at that rate.
pub(crate) const IN_A_SLOT: usize = 80;
pub(crate) const FIRST_SLOT: usize = 1000;

pub(crate) fn kb_sol(database: &TestDatabase) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kb-sol"));
    command.env("KB_SOL_CONFIG", "");
    for name in ["KB_SOL_RPC_URL", "KB_SOL_HELIUS_URL", "KB_SOL_YELLOWSTONE_URL"] {
        command.env_remove(name);
    }
    command.args(["--database", &database.url]).env("NO_PROXY", "127.0.0.1").stdout(Stdio::null());
    command
}

pub(crate) fn streaming<'a>(command: &'a mut Command, feed: &Feed, results: &[Value]) -> &'a mut Command {
    let until = slot(&results[results.len() - 1]).to_string();
    command.args(["stream", feed.kind.flag(), &feed.url, "--until", &until, "--log", "warn"]);
    command.env("KB_SOL_YELLOWSTONE_TOKEN", API_KEY)
}

pub(crate) fn slot(result: &Value) -> u64 {
    result["slot"].as_u64().expect("it has a slot")
}

/// Sends the results, each at its time if it has one.
pub(crate) fn script(kind: Kind, results: &[Value], time_of: impl Fn(usize) -> Option<Instant>) -> Vec<Step> {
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

/// The same transactions in slots of 400 ms.
pub(crate) fn in_slots(results: &[Value]) -> Vec<Value> {
    let in_slot =
        |(n, result): (usize, &Value)| Tx(result.clone()).with("/slot", FIRST_SLOT + n / IN_A_SLOT).0;
    results.iter().enumerate().map(in_slot).collect()
}

/// A feed that sends 200 transactions a second, `together` at a time.
pub(crate) struct Paced {
    pub(crate) feed: Feed,
    start: Instant,
    together: usize,
    subscription: mpsc::Receiver<Instant>,
}

fn due(start: Instant, together: usize, n: usize) -> Instant {
    start + SPACING * (n - n % together) as u32
}

impl Paced {
    pub(crate) fn start(kind: Kind, results: &[Value], together: usize) -> Self {
        // The lead is for encoding the messages.
        let (start, (subscribed, subscription)) = (Instant::now() + Duration::from_secs(3), mpsc::channel());
        let steps = script(kind, results, |n| Some(due(start, together, n)));
        let feed = Feed::start(kind, move |_| (steps.clone(), subscribed.send(Instant::now())).0);
        Self { feed, start, together, subscription }
    }

    /// When the transaction at this position is to be sent.
    pub(crate) fn due(&self, n: usize) -> Instant {
        due(self.start, self.together, n)
    }

    pub(crate) fn await_subscriber(&self) {
        let subscribed = self.subscription.recv_timeout(Duration::from_secs(60));
        assert!(subscribed.is_ok_and(|time| time < self.start), "it subscribed too late");
    }
}
