//! After any fault, running the command again ends in the rows of one clean run.

use std::io::Write;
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

/// Enough for several batches.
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
        db.count(&format!("{LEDGER} WHERE status = 'succeeded' AND attempt_count = {attempts}")),
        COUNT
    );
}

fn wait_for_rows(db: &TestDatabase, table: &str) {
    wait_until(|| db.try_rows(&format!("SELECT id FROM {table} LIMIT 1")).is_ok_and(|rows| !rows.is_empty()));
}

fn kill_9_at_any_moment_leaves_no_half_graph(db: &TestDatabase) {
    let file = input_file();
    let kill_repeatedly = |args: &[&str]| {
        let killed = (0..6u8).filter(|round| {
            let moment = f64::from(Digest::of([args.len() as u8, *round]).as_bytes()[0]) / 400.0;
            let mut child = command(&db.url, args).spawn().unwrap();
            sleep(clean_run(db).1.mul_f64(if *round == 0 { 0.0 } else { moment }));
            child.kill().unwrap();
            let was_running = child.wait().unwrap().code().is_none();
            // One statement sees one moment, even if the server is still committing for the dead client.
            let uneven = format!(
                "SELECT 1 AS uneven FROM (SELECT count(*) AS n FROM {RAW} WHERE processing_state = 'core_extracted') raw
                 WHERE n <> (SELECT count(*) FROM {LEDGER}) OR 10 * n <> (SELECT count(*) FROM kb_sol_core_account_keys)
                    OR 2 * n <> (SELECT count(*) FROM kb_sol_core_balance_changes)"
            );
            run(db, &["migrate"]).exits(0);
            assert!(db.rows(&uneven).is_empty());
            was_running
        });
        assert!(killed.count() > 0);
    };
    kill_repeatedly(&["ingest", text(file.path())]);
    run(db, &["ingest", text(file.path())]).exits(0);
    assert_clean(db, 1);

    kill_repeatedly(&["extract", "--force", "--jobs", "2"]);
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
    wait_for_rows(db, RAW);
    press_ctrl_c(&child);
    let counts = finish(child).exits(130).says("run the same command again").json();
    assert_eq!([&counts["new"], &counts["extraction"]["extracted"]], [db.count(RAW); 2]);

    feed(command(&db.url, &["ingest", "-"]), lines()).exits(0);
    assert_clean(db, 1);
}

#[test]
fn a_run_outlasts_restarts_of_postgres() {
    let mut cluster = Cluster::start(&[]);
    let db = cluster.database();
    let mut child = command(&db.url, &["ingest", "-"]).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    for part in lines().as_bytes().chunks(lines().len() / 3 + 1) {
        stdin.write_all(part).unwrap();
        wait_for_rows(&db, RAW);
        cluster.restart();
    }
    drop(stdin);
    finish(child).exits(0);
    assert_clean(&db, 1);
}

#[test]
fn a_full_disk_stops_the_run_and_blames_no_transaction() {
    let (db, file) = (TestDatabase::sqlite(), input_file());
    // Past this size in KiB, a write fails as it does on a full disk.
    for size in [40, 2500, 9000] {
        let full =
            limited(&format!("trap '' XFSZ; ulimit -f {size}"), &db.url, &["ingest", text(file.path())]);
        feed(full, "").exits(2).says("disk");
    }
    assert!(db.count(RAW) > 0);
    assert_eq!(db.count(&format!("{RAW} WHERE processing_state = 'failed'")), 0);
    run(&db, &["ingest", text(file.path())]).exits(0);
    assert_clean(&db, 1);
}
