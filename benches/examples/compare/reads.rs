//! The commands that read, and the two views, in a store of recent transactions and in one that also has nine times as
//! many earlier ones. The wallet that is asked about is in none of those, so both stores give the same answers.

use std::path::{Path, PathBuf};
use std::process::Command;

use kb_sol_benches::{server_settings, sighting};
use kb_sol_testkit::databases::{Cluster, TestDatabase};
use kb_sol_testkit::launches::pump_create;
use kb_sol_testkit::script::{Mint, anchor};
use kb_sol_testkit::swaps::Swap;
use serde_json::Value;

use crate::binary::ingest;
use crate::figures::{median, seconds};
use crate::setup::{Backend, Setup, program};

const TURNS: usize = 5;
/// The workload has no launch, so one transaction in so many is a made-up one.
const LAUNCH_EVERY: usize = 50;
const FIRST_TIME: u64 = 1_750_000_020;

/// Their answers have the same lines in both stores, with other numbers.
const TOTALS: [&str; 3] = ["status", "sources", "programs"];
/// Words in capitals stand for values of the recent transactions. `SLOT` and `TIME` are those of the last slot.
const READS: [&str; 35] = [
    "show SIGNATURE",
    "export --signature SIGNATURE",
    "export --slots SLOT.. --limit 20",
    "verify --slots SLOT.. --limit 20",
    "wallet list",
    "wallet show WALLET",
    "wallet pnl WALLET",
    "trades --limit 5",
    "trades --since TIME",
    "trades --since START --until END --limit 5",
    "trades --slots SLOT..",
    "trades --trader WALLET",
    "trades --pool POOL --since TIME",
    "trades --mint MINT --since TIME",
    "swaps --since TIME",
    "swaps --trader WALLET",
    "transfers --since TIME",
    "transfers --trader WALLET",
    "launches --since TIME",
    "liquidity --since TIME",
    "candles --since TIME",
    "candles --mint MINT --since START",
    "candles --pool POOL --resolution 1s --since TIME",
    "top tokens --since TIME",
    "top pools --since TIME",
    "top traders --since TIME",
    "tail --kind swaps AFTER",
    "tail --kind transfers AFTER",
    "kb_sol_core_calls WHERE slot = SLOT",
    "kb_sol_core_calls WHERE signature = 'SIGNATURE'",
    "kb_sol_core_calls WHERE program_id = 'PROGRAM' AND slot = SLOT",
    "kb_sol_core_owner_activity WHERE slot = SLOT",
    "kb_sol_core_owner_activity WHERE slot BETWEEN SLOT AND SLOT + 9",
    "kb_sol_core_owner_activity WHERE signature = 'SIGNATURE'",
    "kb_sol_core_owner_activity WHERE owner = 'WALLET'",
];

/// A store, and what the words of [`READS`] stand for in it.
struct Side {
    database: TestDatabase,
    words: Vec<(&'static str, String)>,
}

/// The worst ratio of the large store to the small one.
pub(crate) fn growth(setup: &Setup) -> f64 {
    let count = setup.size / 5;
    // The planner must do without statistics.
    let cluster = Cluster::start(&[&server_settings(), "-c autovacuum=off"]);
    let database = |backend| match backend {
        Backend::Postgres => cluster.database(),
        Backend::Sqlite => TestDatabase::sqlite(),
    };
    let recent = input(setup, "recent", 10 * count as u64 + 1440, setup.workload.endless().take(count));
    let small = Backend::BOTH.map(database);
    std::thread::scope(|scope| small.iter().for_each(|own| drop(scope.spawn(|| fill(own, &recent, count)))));
    let words = words_of(&small[0]);
    let wallet = &words.iter().find(|(word, _)| *word == "WALLET").expect("it is among them").1;
    let others = setup.workload.endless().skip(count);
    let others = others.filter(|reply| !sighting(reply).transaction.to_json().contains(wallet));
    let earlier = input(setup, "earlier", 0, others.take(9 * count));

    let large_side = |database: TestDatabase| {
        fill(&database, &earlier, 9 * count);
        let note = kb_sol(&database, "tail --from-end").1;
        let after = &note[note.find("--after").expect("it gives its cursor")..];
        fill(&database, &recent, count);
        Side::new(database, &words, after)
    };
    let large = std::thread::scope(|scope| {
        let filling = Backend::BOTH.map(database).map(|database| scope.spawn(|| large_side(database)));
        filling.map(|thread| thread.join().expect("the store is filled"))
    });
    large[0].database.execute("CHECKPOINT");

    let mut ratios = Vec::new();
    for ((backend, small), large) in Backend::BOTH.into_iter().zip(small).zip(large) {
        let sides = [Side::new(small, &words, ""), large];
        for read in TOTALS.into_iter().chain(READS) {
            let what = format!("{read}, {backend:?}");
            ratios.push((ratio(&sides, read, &what), what));
        }
    }
    let (worst, what) = ratios.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are reads");
    eprintln!("the worst read at {count} and {} transactions: {what}", 10 * count);
    worst
}

fn ratio(sides: &[Side; 2], read: &str, what: &str) -> f64 {
    let [few, many] = sides.each_ref().map(|side| side.answer(read));
    assert!(!few.is_empty() && !many.is_empty(), "{what} gives nothing");
    assert!(
        few == many || TOTALS.contains(&read),
        "{what} differs: {:?}",
        few.iter().zip(&many).find(|(a, b)| a != b)
    );
    let turn = |_| sides.each_ref().map(|side| seconds(|| drop(side.ask(read))));
    let turns = Vec::from_iter((0..TURNS).map(turn));
    let [small, large] = [0, 1].map(|side| median(turns.iter().map(|turn| turn[side])));
    eprintln!("  {what}: {:.1} ms, and {:.1} ms in the large store", small * 1e3, large * 1e3);
    large / small
}

impl Side {
    fn new(database: TestDatabase, words: &[(&'static str, String)], after: &str) -> Self {
        let side = Self { database, words: [words, &[("AFTER", after.into())]].concat() };
        side.ask("wallet add WALLET");
        side
    }

    /// The lines of a command, or the rows of a view.
    fn ask(&self, read: &str) -> Vec<String> {
        let meaning = |part: &str| {
            let word = part.trim_end_matches([' ', '\'', '.']);
            let value = self.words.iter().find(|(own, _)| *own == word);
            value.map_or(part.into(), |(_, value)| part.replace(word, value))
        };
        let text: String = read.split_inclusive([' ', '\'', '.']).map(meaning).collect();
        match text.starts_with("kb_sol_") {
            true => {
                self.database.rows(&format!("SELECT * FROM {text}")).iter().map(Value::to_string).collect()
            }
            false => kb_sol(&self.database, &text).0.lines().map(String::from).collect(),
        }
    }

    /// The same in order, and without the cursors, which name their store.
    fn answer(&self, read: &str) -> Vec<String> {
        let without_cursor = |line: String| {
            let mut json: Value = serde_json::from_str(&line).expect("each line is JSON");
            json.as_object_mut().and_then(|members| members.remove("cursor"));
            json.to_string()
        };
        let mut lines =
            Vec::from_iter(self.ask(read).into_iter().map(without_cursor).filter(|line| line != "[]"));
        lines.sort();
        lines
    }
}

/// Gives stdout and stderr.
fn kb_sol(database: &TestDatabase, arguments: &str) -> (String, String) {
    let mut command = Command::new(program("KB_SOL_BINARY"));
    command
        .env("KB_SOL_CONFIG", "")
        .args(["--json", "--database", &database.url])
        .args(arguments.split_whitespace());
    let output = command.output().expect("kb-sol was built");
    let [out, notes] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("it prints text"));
    // `verify` gives 1, because the workload's signatures are random.
    assert!(
        output.status.success() || arguments.starts_with("verify") && !out.is_empty(),
        "{arguments}: {notes}"
    );
    (out, notes)
}

fn fill(database: &TestDatabase, file: &Path, count: usize) {
    ingest(database, file, &[]).having("/extraction/extracted", count);
}

/// They are those of a swap in the last slot that has one, by the busiest trader there.
fn words_of(database: &TestDatabase) -> Vec<(&'static str, String)> {
    let swap = database.rows(
        "SELECT signature, slot, block_time, trader, pool, base_mint, program_id, min(block_time) OVER () AS start
         FROM kb_sol_mat_trade_events t WHERE trader IS NOT NULL AND swap_index IS NOT NULL
         ORDER BY slot DESC, count(*) OVER (PARTITION BY trader) DESC, signature, instruction_path LIMIT 1",
    );
    let swap = swap.first().expect("the recent transactions have a swap");
    let text = |name: &str| swap[name].as_str().map_or_else(|| swap[name].to_string(), String::from);
    let end = swap["block_time"].as_u64().expect("it has a time") + 1;
    let columns = [
        ("SIGNATURE", "signature"),
        ("SLOT", "slot"),
        ("TIME", "block_time"),
        ("START", "start"),
        ("WALLET", "trader"),
        ("POOL", "pool"),
        ("MINT", "base_mint"),
        ("PROGRAM", "program_id"),
    ];
    columns.into_iter().map(|(word, column)| (word, text(column))).chain([("END", end.to_string())]).collect()
}

/// Writes `replies` in the slots from `first_slot` on. Each slot has a minute of its own, so that candles add up too.
fn input(setup: &Setup, name: &str, first_slot: u64, replies: impl Iterator<Item = String>) -> PathBuf {
    let (mut text, mut shift) = (String::new(), None);
    let mut replies = replies.zip(first_slot * LAUNCH_EVERY as u64..).peekable();
    while let Some((reply, number)) = replies.next() {
        let mut result =
            serde_json::from_str::<Value>(&reply).expect("the workload is JSON")["result"].take();
        let own = result["slot"].as_u64().expect("a reply has a slot");
        let slot = first_slot + own - *shift.get_or_insert(own);
        if number % LAUNCH_EVERY as u64 == 0 || replies.peek().is_none() {
            result = launch(number as u32);
        }
        (result["slot"], result["blockTime"]) = (slot.into(), (FIRST_TIME + 60 * slot).into());
        text += &format!("{result}\n");
    }
    setup.write(&format!("reads-{name}.jsonl"), &text)
}

/// It creates a coin and a pool for it, and buys some.
fn launch(number: u32) -> Value {
    const PUMP_SWAP: &str = "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA";
    let (coin, sol) = (format!("coin{number}"), Mint::new("So11111111111111111111111111111111111111112", 9));
    let accounts = format!("{coin}/pool _ user {coin} {} _ _ _ _ vault sol_vault", sol.name);
    let script =
        pump_create(&coin, "A coin", "COIN").call(PUMP_SWAP, &accounts, &anchor("global:create_pool", &[]));
    let script = script.transfer_checked(["coins", "vault", "user"], Mint::new(&coin, 6), 1000, 0);
    let script = script.transfer_checked(["sols", "sol_vault", "user"], sol, 1000, 0).end();
    Swap {
        pool: &coin,
        trader: &format!("{coin}/buyer"),
        input: (sol, 1000),
        output: (Mint::new(&coin, 6), 500),
    }
    .add_to(script)
    .finish(number)
    .0
}
