use kb_sol_engine::{
    Attempt, Commitment, CoreExtractionSelectionFilter as Filter, CoreExtractionStore, CoreReader,
    Diagnostic, ProcessingState, StatusReader, WriteOutcome, run_core_extraction,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{LEDGER, RAW, TestDatabase};
use serde_json::Value;

use crate::{
    attempt, bundle, extract, ledger, listed, open, outstanding, put, put_with, seen, sig, with_lookup,
};

kb_sol_testkit::on_both_backends!(
    what_is_current_is_skipped_unless_forced,
    current_needs_raw_the_ledger_and_the_graph_to_agree,
    a_failure_is_repaired_by_a_richer_sighting,
    a_failure_keeps_the_older_graph_and_is_repaired_by_a_replay,
    a_new_version_redoes_the_work_and_an_old_one_leaves_it,
    a_writer_that_lost_changes_nothing,
    a_damaged_document_fails_instead_of_giving_wrong_rows,
    a_purged_document_is_passed_over,
);

fn what_is_current_is_skipped_unless_forced(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    extract(&store);
    let (content, ledger_ids) = (db.content(), db.column(&format!("SELECT id FROM {LEDGER}")));
    assert_eq!(run_core_extraction(&store, Filter::default(), Attempt::default()).unwrap().current, 1);
    assert_eq!(ledger(db), ["1 succeeded 1"]);
    assert_eq!(run_core_extraction(&store, Filter::default(), attempt(1, true)).unwrap().extracted, 1);
    assert_eq!(ledger(db), ["1 succeeded 2"]);
    assert_eq!((db.content(), db.column(&format!("SELECT id FROM {LEDGER}"))), (content, ledger_ids));
}

fn current_needs_raw_the_ledger_and_the_graph_to_agree(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    let is_current = |version| store.is_core_extraction_current(&[listed(&store, 1)], version).unwrap()[0];
    for damage in [
        "UPDATE kb_sol_raw_transactions SET processing_state = 'pending'",
        "UPDATE kb_sol_ops_processing_ledger SET status = 'failed'",
        &format!("UPDATE kb_sol_ops_processing_ledger SET input_hash = '{}'", "0".repeat(64)),
        "DELETE FROM kb_sol_ops_processing_ledger",
        "UPDATE kb_sol_core_transactions SET processor_version = 0",
        "UPDATE kb_sol_core_transactions SET input_hash = 'x'",
        "DELETE FROM kb_sol_core_transactions",
    ] {
        assert_eq!(run_core_extraction(&store, Filter::default(), Attempt::default()).unwrap().extracted, 1);
        assert!(is_current(1) && !is_current(2));
        db.execute(damage);
        assert!(!is_current(1), "{damage}");
    }
}

fn a_failure_is_repaired_by_a_richer_sighting(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[with_lookup(1, false), Tx::full(2)]);
    let report = extract(&store);
    assert_eq!((report.extracted, report.failures[0].0), (1, sig(1)));
    assert_eq!(store.status().unwrap().failures["missing_loaded_addresses"], 1);
    for table in [RAW, LEDGER] {
        assert_eq!(db.count(&format!("{table} WHERE error_message LIKE 'meta.loaded_addresses: %'")), 1);
    }
    assert_eq!(extract(&store).failures, []);

    put(&store, &[with_lookup(1, true)]);
    assert_eq!(extract(&store).extracted, 1);
    assert_eq!(ledger(db), ["1 succeeded 2", "1 succeeded 1"]);
    assert_eq!([RAW, LEDGER].map(|table| db.count(&format!("{table} WHERE error_code IS NOT NULL"))), [0, 0]);
}

fn a_failure_keeps_the_older_graph_and_is_repaired_by_a_replay(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    extract(&store);
    let fail = || {
        store.mark_core_extraction_failed(
            &[(listed(&store, 1), Diagnostic::new("bug", "nul \0"))],
            attempt(1, true),
        )
    };
    assert_eq!(fail().unwrap(), [WriteOutcome::Written]);
    assert_eq!(
        (listed(&store, 1).processing_state, ledger(db)),
        (ProcessingState::Failed, vec!["1 failed 2".into()])
    );
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle, bundle(&Tx::full(1)));

    let mut failed = Filter::default();
    failed.state = Some(ProcessingState::Failed);
    assert_eq!(run_core_extraction(&store, failed, Attempt::default()).unwrap().extracted, 1);

    fail().unwrap();
    db.execute(&format!("UPDATE {LEDGER} SET status = 'replay_requested'"));
    assert_eq!((extract(&store).extracted, ledger(db)), (1, vec!["1 succeeded 5".into()]));
}

fn a_new_version_redoes_the_work_and_an_old_one_leaves_it(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1), with_lookup(2, false)]);
    extract(&store);
    let report = run_core_extraction(&store, outstanding(10), attempt(10, false)).unwrap();
    assert_eq!((report.extracted, report.failures.len()), (1, 1));
    assert_eq!(run_core_extraction(&store, outstanding(10), attempt(10, false)).unwrap(), Default::default());

    assert_eq!(run_core_extraction(&store, Filter::default(), attempt(9, true)).unwrap().superseded, 2);
    assert_eq!(ledger(db), ["10 succeeded 1", "10 failed 1"]);
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle.processor_version, 10);
}

fn a_writer_that_lost_changes_nothing(db: &TestDatabase) {
    let store = open(db);
    let poor = Tx::full(1).with("/meta/logMessages", Value::Null);
    put(&store, &[poor.clone(), Tx::full(2), Tx::full(3), with_lookup(4, false), Tx::full(5)]);
    let txs = [(1, poor), (2, Tx::full(2)), (3, Tx::full(3)), (5, Tx::full(5))];
    let bundles = txs.map(|(n, tx)| (listed(&store, n), bundle(&tx)));
    let failures = [1, 3, 4].map(|n| (listed(&store, n), Diagnostic::new("late", "too late")));

    let mut surer = seen(&Tx::full(2));
    surer.commitment = Commitment::Finalized;
    put_with(&store, [seen(&Tx::full(1)), surer], false);
    extract(&store);
    db.execute(&format!("DELETE FROM {RAW} WHERE signature = '{}'", sig(5)));
    let before = db.dump(&[RAW, LEDGER, "kb_sol_core_transactions"], &[]);

    use WriteOutcome::{AlreadyDone, Stale};
    assert_eq!(
        store.persist_core_extraction(&bundles, Attempt::default()).unwrap(),
        [Stale, Stale, AlreadyDone, Stale]
    );
    assert_eq!(store.persist_core_extraction(&bundles[..2], attempt(1, true)).unwrap(), [Stale, Stale]);
    assert_eq!(
        store.mark_core_extraction_failed(&failures, Attempt::default()).unwrap(),
        [Stale, AlreadyDone, AlreadyDone]
    );
    assert_eq!(db.dump(&[RAW, LEDGER, "kb_sol_core_transactions"], &[]), before);
}

fn a_damaged_document_fails_instead_of_giving_wrong_rows(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    db.execute(&format!(
        "UPDATE {RAW} SET canonical_json = '{}'",
        seen(&Tx::full(1).failing_at(0)).transaction.to_json()
    ));
    assert_eq!(extract(&store).failures[0].1.code, "hash_mismatch");

    put_with(&store, [seen(&Tx::full(1))], true);
    assert_eq!(run_core_extraction(&store, Filter::default(), Attempt::default()).unwrap().extracted, 1);
}

fn a_purged_document_is_passed_over(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    extract(&store);
    db.execute(&format!("UPDATE {RAW} SET canonical_json = NULL, retention_state = 'purged'"));
    assert_eq!(run_core_extraction(&store, Filter::default(), attempt(1, true)).unwrap().unavailable, 1);
    assert_eq!(ledger(db), ["1 succeeded 1"]);
}
