use kb_sol_engine::{
    Attempt, CoreExtractionStore, CoreReader, CoreRow, CoreRowWriter, ExtractionBundle, IngestOptions,
    StoreErrorKind, WriteOutcome,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, STORED_CORE_TABLES, TestDatabase};
use serde_json::Value;

use crate::decoders::{decode, probe, runner};
use crate::decoding::{EVENTS, QUEUE, decodings};
use crate::{bundle, extract, ledger, listed, open, put, seen, sig};

kb_sol_testkit::on_both_backends!(
    an_error_at_any_step_of_persist_leaves_everything_as_it_was,
    one_bad_transaction_does_not_hold_its_batch_back,
    an_inconsistent_bundle_is_rejected,
    a_graph_can_be_inserted_row_by_row,
    an_error_at_any_step_leaves_events_ledger_and_queue_as_they_were,
    an_error_in_ingest_stores_nothing_of_the_batch,
);

/// Makes `event` on `table` raise an error where `condition` holds, for as long as `test` runs.
fn with_fault(db: &TestDatabase, (event, table): (&str, &str), condition: &str, test: impl FnOnce()) {
    let trigger = format!("CREATE TRIGGER fault BEFORE {event} ON {table} FOR EACH ROW WHEN ({condition})");
    if db.is_postgres() {
        db.execute(&format!("{RAISE}; {trigger} EXECUTE FUNCTION fault()"));
    } else {
        db.execute(&format!("{trigger} BEGIN SELECT RAISE(ABORT, 'injected'); END"));
    }
    test();
    db.execute(if db.is_postgres() { "DROP FUNCTION fault CASCADE" } else { "DROP TRIGGER fault" });
}

const RAISE: &str =
    "CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'injected'; END $$";

fn everything(db: &TestDatabase) -> Vec<String> {
    db.dump(&[&[RAW, LEDGER][..], &CORE_TABLES].concat(), &[])
}

fn an_error_at_any_step_of_persist_leaves_everything_as_it_was(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1).with("/meta/logMessages", Value::Null)]);
    extract(&store);
    put(&store, &[Tx::full(1)]);
    let (before, batch) = (everything(db), [(listed(&store, 1), bundle(&Tx::full(1)))]);
    let assert_rolled_back = |step: &str| {
        let outcomes = store.persist_core_extraction(&batch, Attempt::default()).unwrap();
        assert!(
            matches!(&outcomes[..], [WriteOutcome::Rejected(e)] if e.to_string().contains("injected")),
            "{step}: {outcomes:?}"
        );
        assert_eq!(everything(db), before, "{step}");
    };

    let replacing = [("UPDATE", CORE_TABLES[0]), ("DELETE", CORE_TABLES[5])];
    let inserts = STORED_CORE_TABLES[1..].iter().map(|table| ("INSERT", *table));
    for step in replacing.into_iter().chain(inserts).chain([("UPDATE", RAW), ("UPDATE", LEDGER)]) {
        with_fault(db, step, "1 = 1", || assert_rolled_back(step.1));
    }
    if db.is_postgres() {
        let deferred =
            format!("CREATE CONSTRAINT TRIGGER fault AFTER UPDATE ON {RAW} INITIALLY DEFERRED FOR EACH ROW");
        db.execute(&format!("{RAISE}; {deferred} EXECUTE FUNCTION fault()"));
        assert_rolled_back("commit");
        db.execute("DROP FUNCTION fault CASCADE");
    } else {
        db.execute("CREATE TABLE guard (signature TEXT REFERENCES kb_sol_raw_transactions (signature) DEFERRABLE INITIALLY DEFERRED)");
        db.execute(&format!(
            "CREATE TRIGGER fault AFTER UPDATE ON {RAW} BEGIN INSERT INTO guard VALUES ('nobody'); END"
        ));
        assert!(matches!(
            store.persist_core_extraction(&batch, Attempt::default()).unwrap()[..],
            [WriteOutcome::Rejected(_)]
        ));
        assert_eq!(everything(db), before, "commit");
        db.execute("DROP TRIGGER fault");
    }

    assert_eq!(store.persist_core_extraction(&batch, Attempt::default()).unwrap(), [WriteOutcome::Written]);
    assert_eq!(ledger(&store), ["2 succeeded 2"]);
}

fn one_bad_transaction_does_not_hold_its_batch_back(db: &TestDatabase) {
    let store = open(db);
    put(&store, &(1..=9).map(Tx::full).collect::<Vec<_>>());
    with_fault(
        db,
        ("INSERT", "kb_sol_core_balance_changes"),
        &format!("NEW.signature = '{}'", sig(4)),
        || {
            let report = extract(&store);
            assert_eq!(
                (report.extracted, report.failures[0].0, &*report.failures[0].1.code),
                (8, sig(4), "store_rejected")
            );
        },
    );
    assert_eq!(db.count("kb_sol_core_account_keys"), 80);
    assert_eq!(ledger(&store)[2..5], ["2 succeeded 1", "2 failed 1", "2 succeeded 1"]);
}

fn an_inconsistent_bundle_is_rejected(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    let damages: [fn(&mut ExtractionBundle); 7] = [
        |bundle| bundle.signature = sig(2),
        |bundle| bundle.slot += 1,
        |bundle| bundle.processor_version += 1,
        |bundle| bundle.account_keys.truncate(1),
        |bundle| drop(bundle.instructions.remove(0)),
        |bundle| bundle.logs.swap(0, 1),
        |bundle| bundle.balance_changes[0].delta = 1,
    ];
    for damage in damages {
        let mut batch = [(listed(&store, 1), bundle(&Tx::full(1)))];
        damage(&mut batch[0].1);
        assert!(matches!(
            store.persist_core_extraction(&batch, Attempt::default()).unwrap()[..],
            [WriteOutcome::Rejected(_)]
        ));
    }
    assert_eq!((db.count("kb_sol_core_transactions"), db.count(LEDGER)), (0, 0));
}

fn an_error_in_ingest_stores_nothing_of_the_batch(db: &TestDatabase) {
    let store = open(db);
    with_fault(db, ("INSERT", "kb_sol_obs_transaction_observations"), "1 = 1", || {
        let error =
            kb_sol_engine::ingest(&store, &[Ok(seen(&Tx::full(1)))], IngestOptions::default()).unwrap_err();
        assert_eq!((error.kind(), error.is_retryable()), (StoreErrorKind::Rejected, false));
    });
    assert_eq!(db.count(RAW), 0);
}

fn an_error_at_any_step_leaves_events_ledger_and_queue_as_they_were(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    extract(&store);
    decode(&store, &[probe("outer", "1", 5)]);
    let newer = runner(&store, &[probe("outer", "2", 5)]);
    let everything = || db.dump(&[EVENTS, LEDGER, QUEUE], &[]);
    let before = everything();
    for step in [("INSERT", "kb_sol_ops_stale_slots"), ("UPDATE", LEDGER), ("DELETE", QUEUE)] {
        with_fault(db, step, "1 = 1", || {
            assert_eq!(
                newer.run(&store, Default::default()).unwrap_err().kind(),
                StoreErrorKind::Rejected,
                "{step:?}"
            );
        });
        assert_eq!(everything(), before, "{step:?}");
    }
    let events = db.dump(&[EVENTS], &[]);
    with_fault(db, ("INSERT", EVENTS), "1 = 1", || {
        assert_eq!(
            newer.run(&store, Default::default()).unwrap().failures[0].diagnostic.code,
            "store_rejected"
        );
    });
    assert_eq!((db.dump(&[EVENTS], &[]), decodings(&store)), (events, vec!["outer 2 failed 1".into()]));
}

#[test]
fn a_deadlock_is_retried_and_a_full_disk_is_reported_but_neither_is_the_transactions_failure() {
    let db = TestDatabase::postgres();
    let store = open(&db);
    put(&store, &[Tx::full(1)]);
    // A sequence does not roll back, so it counts the tries.
    db.execute(
        "CREATE SEQUENCE tries;
         CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             CASE nextval('tries')
                 WHEN 1 THEN RAISE disk_full;
                 WHEN 2 THEN RAISE deadlock_detected;
                 WHEN 3 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(5);
                 ELSE NULL;
             END CASE;
             RETURN NEW;
         END $$;
         CREATE TRIGGER fault BEFORE INSERT ON kb_sol_core_instructions FOR EACH ROW EXECUTE FUNCTION fault()",
    );
    let error =
        kb_sol_engine::run_core_extraction(&store, Default::default(), Attempt::default()).unwrap_err();
    assert_eq!((error.kind(), db.count(LEDGER)), (StoreErrorKind::Unavailable, 0));
    assert_eq!((extract(&store).extracted, ledger(&store)), (1, vec!["2 succeeded 1".into()]));
    assert_eq!(db.column("SELECT last_value FROM tries"), ["4"]);
}

fn a_graph_can_be_inserted_row_by_row(db: &TestDatabase) {
    let (store, bundle) = (open(db), bundle(&Tx::full(1)));
    let refusal = |row| store.insert_core_row(&bundle, row).unwrap_err().kind();
    assert_eq!(refusal(CoreRow::Transaction), StoreErrorKind::Rejected);
    put(&store, &[Tx::full(1)]);
    assert_eq!(refusal(CoreRow::Log(&bundle.logs[0])), StoreErrorKind::Rejected);

    let rows = std::iter::once(CoreRow::Transaction)
        .chain(bundle.account_keys.iter().rev().map(CoreRow::AccountKey))
        .chain(bundle.instructions.iter().map(CoreRow::Instruction))
        .chain(bundle.logs.iter().rev().map(CoreRow::Log))
        .chain(bundle.balance_changes.iter().map(CoreRow::BalanceChange));
    for row in rows {
        store.insert_core_row(&bundle, row).unwrap();
        assert_eq!(refusal(row), StoreErrorKind::Rejected);
    }
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle, bundle);
    assert_eq!(extract(&store).extracted, 1);
}
