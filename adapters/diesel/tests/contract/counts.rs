//! The counts that triggers keep, against counts of the rows.

use std::collections::BTreeMap;

use diesel::connection::SimpleConnection;
use kb_sol_diesel::Store;
use kb_sol_engine::{Commitment, IngestOptions, PruneAction, SlotEvidence, StatusReader, read};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};

use crate::decoders::with_venue;
use crate::{extract, open, prune, put, put_with, seen, with_lookup};

kb_sol_testkit::on_both_backends!(
    counts_follow_every_change,
    writers_at_once_lose_no_count_and_leave_few_rows,
    health_names_a_lost_trigger,
);

const COUNTS: &str = "kb_sol_ops_row_counts";
const OBSERVATIONS: &str = "kb_sol_obs_transaction_observations";
const QUARANTINE: &str = "kb_sol_ops_quarantine";

/// Gives how many transactions there are.
#[track_caller]
fn assert_exact(db: &TestDatabase, store: &Store<'_>) -> u64 {
    let by = |table: &str, column: &str| {
        let mut counts = BTreeMap::<_, u64>::new();
        for name in db.column(&format!("SELECT {column} FROM {table} WHERE {column} IS NOT NULL")) {
            *counts.entry(name).or_default() += 1;
        }
        counts
    };
    let status = store.status().unwrap();
    assert_eq!(status.processing_states, by(RAW, "processing_state"));
    assert_eq!(status.retention_states, by(RAW, "retention_state"));
    assert_eq!(status.failures, by(RAW, "error_code"));
    assert_eq!(status.observations, by(OBSERVATIONS, "status"));
    assert_eq!(status.quarantine, by(QUARANTINE, "reason"));
    assert_eq!(status.provisional as usize, db.count("kb_sol_core_provisional"));
    let providers = read::providers(store).unwrap().into_iter();
    let inputs = providers.map(|own| (own.provider, own.sightings + own.rejected + own.failed));
    assert_eq!(BTreeMap::from_iter(inputs), by(OBSERVATIONS, "provider"));
    status.transactions
}

fn counts_follow_every_change(db: &TestDatabase) {
    let store = open(db);
    assert_eq!(assert_exact(db, &store), 0);
    put(&store, &Vec::from_iter((0..9).map(|n| with_lookup(n, n % 3 != 0))));
    let refused = read_json(r#"{"result": null}"#, &ReadOptions::default());
    kb_sol_engine::ingest(&store, &refused, IngestOptions::default()).unwrap();
    assert_eq!(assert_exact(db, &store), 9);
    assert_eq!(extract(&store).failures.len(), 3);
    assert_eq!(assert_exact(db, &store), 9);

    let mut fuller = seen(&with_lookup(0, true));
    (fuller.commitment, fuller.source.provider) = (Commitment::Finalized, "a \"quoted\", näme".into());
    put_with(&store, [fuller, seen(&Tx::full(1).with("/slot", 99))], true);
    assert_eq!(assert_exact(db, &store), 9);
    assert_eq!(with_venue().register(&store).unwrap(), []);
    with_venue().settle(&store, &[SlotEvidence::Skipped { slot: 99 }]).unwrap();
    assert_eq!(assert_exact(db, &store), 8);
    assert_eq!([prune(&store, &[2], PruneAction::Purge), prune(&store, &[4], PruneAction::Delete)], [1, 1]);
    assert_eq!(assert_exact(db, &store), 7);

    db.execute(&format!(
        "DELETE FROM {RAW} WHERE processing_state = 'failed'; DELETE FROM {QUARANTINE};
         UPDATE {OBSERVATIONS} SET latency_ms = 7; DELETE FROM {OBSERVATIONS} WHERE status = 'rejected'"
    ));
    assert_eq!(assert_exact(db, &store), 5);
    assert!(read::providers(&store).unwrap().iter().all(|own| own.latency_ms_p50 == Some(7)));
    db.execute(&match db.is_postgres() {
        true => format!("TRUNCATE {RAW} CASCADE"),
        false => format!("DELETE FROM {RAW}"),
    });
    assert_eq!(assert_exact(db, &store), 0);
}

fn writers_at_once_lose_no_count_and_leave_few_rows(db: &TestDatabase) {
    let store = open(db);
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let store = &store;
            scope.spawn(move || (0..10).for_each(|n| drop(put(store, &[Tx::new(writer * 8 + n)]))));
        }
    });
    assert_eq!(assert_exact(db, &store), 34);
    // Three groups, with a row for each writer at most.
    assert!(db.count(COUNTS) <= 12);
}

fn health_names_a_lost_trigger(db: &TestDatabase) {
    let (store, name) = (open(db), format!("tr_{RAW}_delete"));
    db.execute(&format!(
        "DROP TRIGGER {name} {}",
        if db.is_postgres() { format!("ON {RAW}") } else { "".into() }
    ));
    assert_eq!(store.schema_health().unwrap().missing_objects, [name]);
}

#[test]
fn no_writer_waits_for_a_count_or_fails_on_one_whatever_its_isolation_and_search_path() {
    let db = TestDatabase::postgres();
    let (store, schema) = (open(&db), db.schema.as_ref().unwrap());
    put(&store, &[Tx::new(1), Tx::new(2)]);
    let (mut early, _) =
        db.holding(&format!("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT FROM {COUNTS}"));
    // This folds away the rows that `early` sees.
    put(&store, &[Tx::new(3)]);
    let (mut open, _) = db.holding(&format!(
        "SET search_path = ''; DELETE FROM {schema}.{RAW} WHERE signature = '{}'",
        crate::sig(1)
    ));
    put(&store, &[Tx::new(4)]);
    early.batch_execute(&format!("DELETE FROM {RAW} WHERE signature = '{}'; COMMIT", crate::sig(2))).unwrap();
    open.batch_execute("COMMIT").unwrap();
    assert_eq!(assert_exact(&db, &store), 2);
    put(&store, &[Tx::new(5)]);
    assert_eq!(
        (assert_exact(&db, &store), db.count(&format!("{COUNTS} WHERE table_name = '{RAW}'"))),
        (3, 1)
    );
}
