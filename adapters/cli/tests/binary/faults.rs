//! After any fault, running the command again ends in the rows of one clean run.

use std::io::Write;
use std::ops::Range;
use std::sync::LazyLock;
use std::thread::sleep;
use std::time::{Duration, Instant};

use kb_sol_engine::Digest;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{Cluster, LEDGER, RAW, TestDatabase};
use tempfile::NamedTempFile;

use crate::{command, feed, finish, limited, press_ctrl_c, run, text, wait_until};

kb_sol_testkit::on_both_backends!(
    kill_9_at_any_moment_leaves_no_half_graph,
    four_processes_can_migrate_ingest_and_force_at_once,
    ctrl_c_finishes_the_batch_and_says_how_to_go_on,
);

/// Enough for several batches of extraction.
const COUNT: usize = 1600;

fn lines() -> &'static str {
    static LINES: LazyLock<String> = LazyLock::new(|| {
        (0..COUNT as u32).map(|n| Tx::full(n).with("/slot", n % 50).json() + "\n").collect()
    });
    &LINES
}

fn input_file() -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(lines().as_bytes()).unwrap();
    file
}

/// What a clean run on `db`'s backend stores, and how long it takes.
fn clean_run(db: &TestDatabase) -> &'static (Vec<String>, Duration) {
    fn measure(db: TestDatabase) -> (Vec<String>, Duration) {
        let (file, start) = (input_file(), Instant::now());
        run(&db, &["ingest", text(file.path())]).exits(0);
        let elapsed = start.elapsed();
        (db.content(), elapsed)
    }
    static SQLITE: LazyLock<(Vec<String>, Duration)> = LazyLock::new(|| measure(TestDatabase::sqlite()));
    static POSTGRES: LazyLock<(Vec<String>, Duration)> = LazyLock::new(|| measure(TestDatabase::postgres()));
    if db.is_postgres() { &POSTGRES } else { &SQLITE }
}

#[track_caller]
fn assert_clean(db: &TestDatabase, attempts: usize) {
    assert!(db.content() == clean_run(db).0, "the rows differ from a clean run's");
    assert_eq!(
        db.count(&format!(
            "{LEDGER} WHERE stage = 'core_extraction' AND status = 'succeeded' AND attempt_count = {attempts}"
        )),
        COUNT
    );
}

/// The lines of these transactions.
fn part(range: Range<usize>) -> String {
    lines().split_inclusive('\n').take(range.end).skip(range.start).collect()
}

fn wait_for_more_than(db: &TestDatabase, count: usize) {
    let query = format!("SELECT id FROM {RAW} LIMIT 1 OFFSET {count}");
    wait_until(|| db.try_rows(&query).is_ok_and(|rows| !rows.is_empty()));
}

/// Each extracted transaction has all its rows, and there are no others.
#[track_caller]
fn assert_whole_graphs(db: &TestDatabase) {
    // One statement sees one moment, even if the server is still committing for a dead client.
    let uneven = format!(
        "SELECT n FROM (SELECT count(*) AS n FROM {RAW} WHERE processing_state = 'core_extracted') raw
         WHERE n <> (SELECT count(*) FROM kb_sol_core_transactions) OR 10 * n <> (SELECT count(*) FROM kb_sol_core_account_keys)
            OR 2 * n <> (SELECT count(*) FROM kb_sol_core_balance_changes)"
    );
    assert_eq!(db.column(&uneven), [""; 0]);
}

fn kill_9_at_any_moment_leaves_no_half_graph(db: &TestDatabase) {
    const SHARE: usize = COUNT / 10;
    // Up to about as long as a clean run takes for `count` transactions.
    let moment = |round: usize, count: usize| {
        let roll = f64::from(Digest::of([round as u8]).as_bytes()[0]) / 255.0;
        clean_run(db).1.mul_f64(roll * count as f64 / COUNT as f64)
    };
    for round in 0..4 {
        // The pipe stays open, so each run is killed after it has stored something and before its end.
        let mut child = command(&db.url, &["ingest", "-"]).spawn().unwrap();
        let (mut stdin, start) = (child.stdin.take().unwrap(), 2 * round * SHARE);
        stdin.write_all(part(0..start + SHARE).as_bytes()).unwrap();
        wait_for_more_than(db, start);
        stdin.write_all(part(start + SHARE..start + 2 * SHARE).as_bytes()).unwrap();
        sleep(moment(round, 4 * SHARE));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().code(), None);
        assert_whole_graphs(db);
    }
    assert!((1..COUNT).contains(&db.count("kb_sol_core_transactions")));
    feed(command(&db.url, &["ingest", "-"]), lines()).exits(0);
    assert_clean(db, 1);

    for round in 4..8 {
        let mut child = command(&db.url, &["extract", "--force", "--jobs", "2"]).spawn().unwrap();
        sleep(moment(round, COUNT / 2));
        child.kill().unwrap();
        child.wait().unwrap();
        assert_whole_graphs(db);
        assert_eq!(db.count("kb_sol_core_transactions"), COUNT);
    }
    assert!(db.content() == clean_run(db).0);
}

fn four_processes_can_migrate_ingest_and_force_at_once(db: &TestDatabase) {
    let file = input_file();
    let four_at_once = |args: &[&str]| {
        [(); 4].map(|()| command(&db.url, args).spawn().unwrap()).map(|child| finish(child).exits(0))
    };
    let migrated = four_at_once(&["migrate"]);
    assert_eq!(migrated.iter().filter(|ran| ran.out.starts_with("Applied")).count(), 1);
    let ingested = four_at_once(&["ingest", "--json", text(file.path())]);
    assert_eq!(ingested.iter().map(|ran| ran.json()["new"].as_u64().unwrap()).sum::<u64>(), COUNT as u64);
    assert_clean(db, 1);
    four_at_once(&["extract", "--force"]);
    assert_clean(db, 5);
}

fn ctrl_c_finishes_the_batch_and_says_how_to_go_on(db: &TestDatabase) {
    // The pipe stays open, so the run cannot end by itself.
    let mut child = command(&db.url, &["ingest", "--json", "-"]).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(&lines().as_bytes()[..lines().len() / 2]).unwrap();
    wait_for_more_than(db, 0);
    press_ctrl_c(&child);
    let counts = finish(child).exits(130).says("run the same command again").json();
    assert_eq!([&counts["new"], &counts["extraction"]["extracted"]], [db.count(RAW); 2]);

    feed(command(&db.url, &["ingest", "-"]), lines()).exits(0);
    assert_clean(db, 1);
}

#[test]
fn a_run_survives_restarts_of_postgres() {
    let mut cluster = Cluster::start(&[]);
    let db = cluster.database();
    let mut child = command(&db.url, &["ingest", "--json", "-"]).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    for start in (0..COUNT).step_by(COUNT / 4) {
        stdin.write_all(part(start..start + COUNT / 4).as_bytes()).unwrap();
        // The run has come back from the last restart, and is at work when the next one comes.
        wait_for_more_than(&db, start);
        cluster.restart();
        assert_whole_graphs(&db);
    }
    drop(stdin);
    // A batch whose commit was not acknowledged is stored again, as duplicates.
    let counts = finish(child).exits(0).json();
    assert_eq!(counts["new"].as_u64().unwrap() + counts["duplicate"].as_u64().unwrap(), COUNT as u64);
    assert_clean(&db, 1);
}

#[test]
fn a_full_disk_stops_the_run_and_blames_no_transaction() {
    let (db, file) = (TestDatabase::sqlite(), input_file());
    // Past this size in KiB, a write fails as it does on a full disk.
    let fill_up = |size: u32| {
        let full =
            limited(&format!("trap '' XFSZ; ulimit -f {size}"), &db.url, &["ingest", text(file.path())]);
        feed(full, "").exits(2).says("disk");
    };
    fill_up(40);
    feed(command(&db.url, &["ingest", "-"]), &part(0..100)).exits(0);
    [2500, 5000].into_iter().for_each(fill_up);
    assert!((100..COUNT).contains(&db.count(RAW)));
    assert_whole_graphs(&db);
    assert_eq!(db.count(&format!("{RAW} WHERE processing_state = 'failed'")), 0);
    run(&db, &["ingest", text(file.path())]).exits(0);
    assert_clean(&db, 1);
}
