//! `tail`, beside writers that are other processes.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::sync::mpsc;
use std::time::Duration;

use kb_sol_testkit::builder::{Tx, signature};
use kb_sol_testkit::databases::{Cluster, RAW, TestDatabase};
use kb_sol_testkit::script::{Mint, address};
use kb_sol_testkit::swaps::Swap;
use kb_sol_testkit::wait_until;
use serde_json::Value;

use crate::databases::{Pooler, socket_folder};
use crate::{command, feed, finish, press_ctrl_c, run, run_on};

kb_sol_testkit::on_both_backends!(
    a_reader_beside_three_writers_ends_with_the_tables_through_kills_a_replay_and_a_prune,
    a_follower_gets_changes_and_retractions_until_it_is_interrupted,
    a_cursor_that_cannot_be_served_is_an_error,
    dollar_bounds_go_by_the_price_at_reading_and_leave_nothing_provisional,
);

type Rows = BTreeMap<String, Vec<Value>>;

/// What a bot keeps: each transaction's rows, and the last cursor.
#[derive(Default)]
pub(crate) struct Reader {
    pub(crate) rows: Rows,
    cursor: Option<String>,
    lines: HashSet<String>,
}

impl Reader {
    /// No transaction of these tests comes back to rows that it had before.
    fn apply(&mut self, line: &str) {
        let mut line: Value = serde_json::from_str(line).unwrap();
        self.cursor = Some(line["cursor"].take().as_str().unwrap().into());
        assert!(self.lines.insert(line.to_string()), "it came twice: {line}");
        let (signature, rows) =
            (line["signature"].as_str().unwrap().into(), line["rows"].as_array().unwrap());
        drop(if rows.is_empty() {
            self.rows.remove(&signature)
        } else {
            self.rows.insert(signature, rows.clone())
        });
    }

    fn args<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        let after = self.cursor.iter().flat_map(|cursor| ["--after", cursor]);
        ["tail", "--json"].into_iter().chain(after).chain(more.iter().copied()).collect()
    }

    /// Reads to the log's end, and counts the lines.
    pub(crate) fn catch_up(&mut self, db: &TestDatabase, more: &[&str]) -> usize {
        run(db, &self.args(more)).exits(0).out.lines().map(|line| self.apply(line)).count()
    }
}

pub(crate) fn listed(db: &TestDatabase, more: &[&str]) -> Rows {
    listed_by(db, "trades", more)
}

fn listed_by(db: &TestDatabase, command: &str, more: &[&str]) -> Rows {
    let mut rows = Rows::new();
    for line in run(db, &[&[command, "--json"], more].concat()).exits(0).out.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        rows.entry(row["signature"].as_str().unwrap().into()).or_default().push(row);
    }
    rows
}

/// A `tail --follow` that is running.
struct Follower {
    child: Child,
    lines: mpsc::Receiver<String>,
}

impl Follower {
    fn start(url: &str, args: &[&str]) -> Self {
        let mut child = command(url, args).arg("--follow").spawn().unwrap();
        let (out, (sender, lines)) = (BufReader::new(child.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || out.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { child, lines }
    }

    fn line(&self) -> String {
        self.lines.recv_timeout(Duration::from_secs(60)).expect("a line comes")
    }

    #[track_caller]
    fn expects(&self, n: u32, rows: usize) {
        let line: Value = serde_json::from_str(&self.line()).unwrap();
        assert_eq!(
            (&line["signature"], line["rows"].as_array().unwrap().len()),
            (&signature(n).into(), rows)
        );
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

fn swap(n: u32, pool: &str, amount: u64) -> Tx {
    let (input, output) = ((Mint::new("usdc", 6), amount), (Mint::new("coin", 9), 2_000_000_000));
    Swap { pool, trader: "alice", input, output }
        .direct(n)
        .with("/slot", 100 + n)
        .with("/blockTime", 1_700_000_000)
}

fn lines(txs: impl IntoIterator<Item = Tx>) -> String {
    txs.into_iter().map(|tx| tx.json() + "\n").collect()
}

fn ingest(db: &TestDatabase, txs: impl IntoIterator<Item = Tx>) {
    run_on(db, &["ingest", "--replace", "-"], &lines(txs)).exits(0);
}

fn a_reader_beside_three_writers_ends_with_the_tables_through_kills_a_replay_and_a_prune(db: &TestDatabase) {
    const ROUNDS: u32 = 4;
    const IN_A_ROUND: u32 = 6;
    run(db, &["migrate"]).exits(0);
    let pool = address("pool");
    let filters: [&[&str]; 2] = [&[], &["--pool", &pool]];
    let mut readers = [Reader::default(), Reader::default()];
    let write = |writer: u32| {
        for round in 0..ROUNDS {
            let first = (round * 3 + writer) * IN_A_ROUND;
            let mut txs = Vec::from_iter((first..first + IN_A_ROUND).map(|n| swap(n, "pool", 5)));
            // Of the round before, one changes, one leaves the filter and one stops being a swap.
            if let Some(n) = first.checked_sub(3 * IN_A_ROUND) {
                txs.extend([
                    swap(n, "pool", 6),
                    swap(n + 1, "other", 5),
                    Tx::new(n + 2).with("/slot", 100 + n),
                ]);
            }
            let mut doomed = command(&db.url, &["ingest", "--replace", "-"]).spawn().unwrap();
            doomed.stdin.take().unwrap().write_all(lines(txs.clone()).as_bytes()).unwrap();
            std::thread::sleep(Duration::from_millis((10 + 25 * (round * 3 + writer)).into()));
            doomed.kill().and_then(|()| doomed.wait()).unwrap();
            ingest(db, txs);
            if (writer, round) == (0, 1) {
                run(db, &["extract", "--force"]).exits(0);
            }
        }
    };
    std::thread::scope(|scope| {
        let writers = [0, 1, 2].map(|writer| scope.spawn(move || write(writer)));
        while !writers.iter().all(|writer| writer.is_finished()) {
            // This one is killed after a few lines, and loses those that it has not dealt with.
            let follower = Follower::start(&db.url, &readers[0].args(&[]));
            let some = std::iter::from_fn(|| follower.lines.recv_timeout(Duration::from_millis(300)).ok());
            some.take(5).for_each(|line| readers[0].apply(&line));
            readers[1].catch_up(db, filters[1]);
        }
    });

    for (reader, filter) in readers.iter_mut().zip(filters) {
        reader.catch_up(db, filter);
        assert_eq!(reader.rows, listed(db, filter));
    }
    assert_eq!(readers.each_ref().map(|reader| reader.rows.len()), [63, 54]);

    run(db, &["extract", "--force"]).exits(0);
    run(db, &["replay", "--stage", "decode", "--slots", "0.."]).exits(0);
    run(db, &["materialize"]).exits(0);
    run(db, &["prune", "--slots", "..129", "--delete"]).exits(0);
    assert_eq!((readers[0].catch_up(db, &[]), db.count(RAW)), (0, 42));
    ingest(db, [swap(999, "pool", 5)]);
    assert_eq!(readers[0].catch_up(db, &[]), 1);
    readers[0].rows.retain(|_, rows| rows[0]["slot"].as_u64() >= Some(130));
    let mut new = Reader::default();
    new.catch_up(db, &[]);
    assert_eq!([&readers[0].rows, &new.rows], [&listed(db, &[]); 2]);
}

fn a_follower_gets_changes_and_retractions_until_it_is_interrupted(db: &TestDatabase) {
    ingest(db, [swap(1, "pool", 5)]);
    let mut follower = Follower::start(&db.url, &["tail", "--kind", "trades", "--json"]);
    follower.expects(1, 1);
    ingest(db, [swap(2, "pool", 5), Tx::new(1)]);
    follower.expects(1, 0);
    follower.expects(2, 1);
    press_ctrl_c(&follower.child);
    assert_eq!(follower.child.wait().unwrap().code(), Some(130));
    let note = std::io::read_to_string(follower.child.stderr.take().unwrap()).unwrap();
    let cursor = note.split_once("--after ").unwrap().1.trim();

    let at_end = run(db, &["tail", "--from-end"]).exits(0);
    assert_eq!((&*at_end.out, at_end.err.contains("--after")), ("", true));
    run_on(db, &["ingest", "--commitment", "finalized", "-"], &lines([swap(2, "pool", 5)])).exits(0);
    ingest(db, [swap(3, "pool", 5)]);
    let table = run(db, &["tail", "--after", cursor]).exits(0).out;
    let states = Vec::from_iter(table.lines().map(|line| line.split(' ').next().unwrap()));
    assert_eq!(states, ["state", "finalized", "provisional"], "{table}");

    let mut unread = command(&db.url, &["tail", "--follow"]).spawn().unwrap();
    drop(unread.stdout.take());
    ingest(db, [swap(4, "pool", 5)]);
    finish(unread).exits(0);
}

fn dollar_bounds_go_by_the_price_at_reading_and_leave_nothing_provisional(db: &TestDatabase) {
    let sol = Mint::new("So11111111111111111111111111111111111111112", 9);
    let usdc = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);
    let sale = |n: u32, output| {
        let swap = Swap {
            pool: ["sol", "coin"][n as usize % 2],
            trader: "alice",
            input: (sol, 10_000_000_000),
            output,
        };
        swap.direct(n).with("/slot", 100 + n).with("/blockTime", 1_700_000_000)
    };
    let (purchase, filter) =
        (sale(1, (Mint::new("coin", 9), 7_000_000)), ["--mint", &address("coin"), "--min-usd", "900"]);
    ingest(db, [purchase.clone(), sale(2, (usdc, 1_000_000_000))]);
    let mut reader = Reader::default();
    assert_eq!((reader.catch_up(db, &filter), &reader.rows), (1, &listed(db, &filter)));
    assert_eq!(run(db, &["tail", "--json", "--min-usd", "1001"]).exits(0).out, "");

    let follower = Follower::start(&db.url, &[&["tail", "--json"][..], &filter].concat());
    follower.expects(1, 1);
    ingest(db, [sale(2, (usdc, 800_000_000))]);
    run_on(db, &["ingest", "--commitment", "finalized", "-"], &lines([purchase])).exits(0);
    follower.expects(1, 0);
    // One that was not running meanwhile hears the same, and a new one has nothing to take back.
    assert_eq!((reader.catch_up(db, &filter), reader.rows.len()), (1, 0));
    let quiet = run(db, &[&["tail", "--json"][..], &filter].concat()).exits(0);
    assert_eq!((&*quiet.out, quiet.err.contains("--after ")), ("", true));
    let refused = run(db, &["tail", "--kind", "launches", "--min-usd", "1"]).exits(2);
    refused.says("--kind launches").says("cannot be filtered by dollar value");
}

fn a_cursor_that_cannot_be_served_is_an_error(db: &TestDatabase) {
    let (other, mut reader) = (db.another(), Reader::default());
    [db, &other].into_iter().for_each(|db| ingest(db, [swap(1, "pool", 5)]));
    reader.catch_up(db, &[]);
    run(&other, &reader.args(&[])).exits(2).says("from another store");
    run(db, &["tail", "--after", "12"]).exits(2).says("a cursor that the feed gave");

    ingest(db, [Tx::new(1)]);
    db.execute("UPDATE kb_sol_ops_former_rows SET created_at = '2020-01-01T00:00:00.000Z'");
    assert_ne!(run(db, &["prune", "--delete-changes", "1d", "--json"]).exits(0).json()["changes"], 0);
    assert_eq!(run(db, &reader.args(&["--follow"])).exits(2).says("retention").out, "");
}

#[test]
fn readers_of_swaps_and_transfers_end_with_their_listings() {
    let (db, pool) = (TestDatabase::sqlite(), address("pool"));
    let filters: [&[&str]; 2] = [&[], &["--pool", &pool]];
    let cases = ["swaps", "transfers"].into_iter().flat_map(|kind| filters.map(|filter| (kind, filter)));
    let mut readers = Vec::from_iter(cases.map(|case| (case, Reader::default())));
    let first = [swap(1, "pool", 5), swap(2, "other", 5), swap(3, "pool", 5)];
    let then = [swap(1, "other", 5), swap(2, "pool", 5), Tx::new(3)];
    for (txs, counts) in [(first, [3, 2]), (then, [2, 1])] {
        ingest(&db, txs);
        for ((kind, filter), reader) in &mut readers {
            reader.catch_up(&db, &[&["--kind", kind], *filter].concat());
            assert_eq!(reader.rows, listed_by(&db, kind, filter));
            assert!(reader.rows.len() >= counts[filter.len() / 2], "{kind} {filter:?}");
        }
    }
}

#[test]
fn a_cursor_from_before_a_restore_is_an_error() {
    let (db, restored, mut reader) = (TestDatabase::sqlite(), TestDatabase::sqlite(), Reader::default());
    ingest(&db, [swap(1, "pool", 5)]);
    std::fs::copy(&db.url, &restored.url).unwrap();
    ingest(&db, [swap(2, "pool", 5)]);
    reader.catch_up(&db, &[]);
    run(&restored, &reader.args(&[])).exits(2).says("restored from a backup");
    ingest(&restored, [swap(3, "pool", 5), swap(4, "pool", 5)]);
    run(&restored, &reader.args(&[])).exits(2).says("restored from a backup");
}

#[test]
fn a_writer_that_is_slow_to_commit_is_not_overtaken() {
    let (db, mut reader) = (TestDatabase::postgres(), Reader::default());
    ingest(&db, [swap(1, "pool", 5)]);
    // The first writer stops at its commit, when it has its place in the log.
    db.execute(&format!(
        "CREATE TABLE gate (id INTEGER);
         CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM FROM gate; RETURN NULL; END';
         CREATE CONSTRAINT TRIGGER slow AFTER INSERT ON {RAW} INITIALLY DEFERRED
         FOR EACH ROW WHEN (NEW.slot = 102) EXECUTE FUNCTION pass()"
    ));
    let (gate, at_gate) = db.holding("LOCK gate");
    let behind_it =
        format!("pg_stat_activity WHERE pg_blocking_pids(pid) && ARRAY(SELECT pid FROM {at_gate})");
    std::thread::scope(|scope| {
        scope.spawn(|| ingest(&db, [swap(2, "pool", 5)]));
        wait_until(|| db.count(&at_gate) > 0);
        let second = scope.spawn(|| ingest(&db, [swap(3, "other", 5)]));
        wait_until(|| second.is_finished() || db.count(&behind_it) > 0);
        reader.catch_up(&db, &[]);
        drop(gate);
    });
    reader.catch_up(&db, &[]);
    assert_eq!((reader.rows.len(), &reader.rows), (3, &listed(&db, &[])));
}

#[test]
fn an_idle_reader_sends_postgresql_nothing_and_one_behind_a_pooler_polls() {
    let mut cluster = Cluster::start(&["-c log_statement=all"]);
    let (db, neighbour) = (cluster.database(), cluster.database());
    let log = || std::fs::read_to_string(format!("{}/log", socket_folder(&db))).unwrap();
    let looks = || {
        log()
            .matches("FROM \"kb_sol_ops_change_log_head\" WHERE true ORDER BY \"kb_sol_ops_change_log_head\".\"id\" LIMIT $1::BIGINT\n")
            .count()
    };
    let stays_quiet = |listens: usize| {
        // It reads once more when it has begun to listen.
        let has_read = |since: &str| {
            since.contains("kb_sol_ops_change_log_head") && since.trim_end().ends_with("COMMIT")
        };
        wait_until(|| log().split("LISTEN kb_sol_changes").nth(listens).is_some_and(has_read));
        let before = log();
        std::thread::sleep(Duration::from_millis(500));
        assert_eq!(log()[before.len()..], *"");
    };
    [&db, &neighbour].into_iter().for_each(|db| ingest(db, [swap(1, "pool", 5)]));
    let follower = Follower::start(&db.url, &["tail", "--json"]);
    follower.expects(1, 1);
    stays_quiet(1);
    let before = looks();
    ingest(&neighbour, [swap(2, "pool", 5)]);
    assert!(before > 0 && looks() == before);
    ingest(&db, [swap(2, "pool", 5)]);
    follower.expects(2, 1);

    let listens = log().matches("LISTEN kb_sol_changes").count();
    cluster.restart();
    stays_quiet(listens + 1);
    ingest(&db, [swap(3, "pool", 5)]);
    follower.expects(3, 1);
    drop(follower);

    let pooler = Pooler::before(&db);
    let through_pooler =
        |n| feed(command(&pooler.url, &["ingest", "-"]), &lines([swap(n, "pool", 5)])).exits(0);
    through_pooler(4);
    let (start, follower) = (log().len(), Follower::start(&pooler.url, &["tail", "--json"]));
    follower.expects(4, 1);
    wait_until(|| log()[start..].contains("pg_backend_pid"));
    through_pooler(5);
    follower.expects(5, 1);
    assert!(!log()[start..].contains("LISTEN"));
}
