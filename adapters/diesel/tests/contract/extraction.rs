use kb_sol_engine::{
    Attempt, Commitment, CoreExtractionSelectionFilter as Filter, CoreExtractionStore, CoreReader,
    Diagnostic, ProcessingState, PruneAction, WriteOutcome, read, run_core_extraction,
};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW};
use serde_json::Value;

use crate::{
    AnyStore, attempt, bundle, extract, ledger, listed, outstanding, prune, put, put_with, seen, sig,
    with_lookup,
};

on_every_store!(
    what_is_current_is_skipped_unless_forced,
    current_needs_raw_the_ledger_and_the_graph_to_agree,
    a_failure_is_repaired_by_a_richer_sighting,
    a_failure_keeps_the_older_graph_and_is_repaired_by_a_replay,
    a_new_version_redoes_the_work_and_an_old_one_leaves_it,
    a_writer_that_lost_changes_nothing,
    a_damaged_document_fails_instead_of_giving_wrong_rows,
    a_purged_document_is_passed_over,
);

fn what_is_current_is_skipped_unless_forced(store: &AnyStore) {
    put(store, &[Tx::full(1)]);
    extract(store);
    let (content, ledger_ids) = (store.content(), store.lines(LEDGER, "id"));
    assert_eq!(run_core_extraction(store, Filter::default(), Attempt::default()).unwrap().current, 1);
    assert_eq!(ledger(store), ["2 succeeded 1"]);
    assert_eq!(run_core_extraction(store, Filter::default(), attempt(2, true)).unwrap().extracted, 1);
    assert_eq!(ledger(store), ["2 succeeded 2"]);
    assert_eq!((store.content(), store.lines(LEDGER, "id")), (content, ledger_ids));
}

fn current_needs_raw_the_ledger_and_the_graph_to_agree(store: &AnyStore) {
    put(store, &[Tx::full(1)]);
    let is_current = |version| store.is_core_extraction_current(&[listed(store, 1)], version).unwrap()[0];
    let damages: [fn(&AnyStore); 6] = [
        |store| store.set(RAW, None, &[("processing_state", Some("pending"))]),
        |store| store.set(LEDGER, None, &[("status", Some("failed"))]),
        |store| store.set(LEDGER, None, &[("input_hash", Some(&"0".repeat(64)))]),
        |store| store.clear(LEDGER),
        |store| store.set(CORE_TABLES[0], None, &[("input_hash", Some("x"))]),
        |store| store.clear(CORE_TABLES[0]),
    ];
    for (position, damage) in damages.into_iter().enumerate() {
        assert_eq!(run_core_extraction(store, Filter::default(), Attempt::default()).unwrap().extracted, 1);
        assert!(is_current(2) && !is_current(3));
        damage(store);
        assert!(!is_current(2), "{position}");
    }
}

fn a_failure_is_repaired_by_a_richer_sighting(store: &AnyStore) {
    put(store, &[with_lookup(1, false), Tx::full(2)]);
    let report = extract(store);
    assert_eq!((report.extracted, report.failures[0].0), (1, sig(1)));
    assert_eq!(read::status(store).unwrap().failures["missing_loaded_addresses"], 1);
    for table in [RAW, LEDGER] {
        assert!(store.lines(table, "error_message")[1].starts_with("meta.loaded_addresses: "));
    }
    assert_eq!(extract(store).failures, []);

    put(store, &[with_lookup(1, true)]);
    assert_eq!(extract(store).extracted, 1);
    assert_eq!(ledger(store), ["2 succeeded 2", "2 succeeded 1"]);
    assert_eq!([RAW, LEDGER].map(|table| store.lines(table, "error_code")), [["-"; 2]; 2]);
}

fn a_failure_keeps_the_older_graph_and_is_repaired_by_a_replay(store: &AnyStore) {
    put(store, &[Tx::full(1)]);
    extract(store);
    let fail = || {
        store.mark_core_extraction_failed(
            &[(listed(store, 1), Diagnostic::new("bug", "nul \0"))],
            attempt(2, true),
        )
    };
    assert_eq!(fail().unwrap(), [WriteOutcome::Written]);
    assert_eq!(
        (listed(store, 1).processing_state, ledger(store)),
        (ProcessingState::Failed, vec!["2 failed 2".into()])
    );
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle, bundle(&Tx::full(1)));

    let mut failed = Filter::default();
    failed.state = Some(ProcessingState::Failed);
    assert_eq!(run_core_extraction(store, failed, Attempt::default()).unwrap().extracted, 1);

    fail().unwrap();
    store.set(LEDGER, None, &[("status", Some("replay_requested"))]);
    assert_eq!((extract(store).extracted, ledger(store)), (1, vec!["2 succeeded 5".into()]));
}

fn a_new_version_redoes_the_work_and_an_old_one_leaves_it(store: &AnyStore) {
    put(store, &[Tx::full(1), with_lookup(2, false)]);
    extract(store);
    let report = run_core_extraction(store, outstanding(10), attempt(10, false)).unwrap();
    assert_eq!((report.extracted, report.failures.len()), (1, 1));
    assert_eq!(run_core_extraction(store, outstanding(10), attempt(10, false)).unwrap(), Default::default());

    assert_eq!(run_core_extraction(store, Filter::default(), attempt(9, true)).unwrap().superseded, 2);
    assert_eq!(ledger(store), ["10 succeeded 1", "10 failed 1"]);
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle.processor_version, 10);
}

fn a_writer_that_lost_changes_nothing(store: &AnyStore) {
    let poor = Tx::full(1).with("/meta/logMessages", Value::Null);
    put(store, &[poor.clone(), Tx::full(2), Tx::full(3), with_lookup(4, false), Tx::full(5)]);
    let txs = [(1, poor), (2, Tx::full(2)), (3, Tx::full(3)), (5, Tx::full(5))];
    let bundles = txs.map(|(n, tx)| (listed(store, n), bundle(&tx)));
    let failures = [1, 3, 4].map(|n| (listed(store, n), Diagnostic::new("late", "too late")));

    let mut surer = seen(&Tx::full(2));
    surer.commitment = Commitment::Finalized;
    put_with(store, [seen(&Tx::full(1)), surer], false);
    extract(store);
    prune(store, &[5], PruneAction::Delete);
    let before = (store.content(), ledger(store));

    use WriteOutcome::{AlreadyDone, Stale};
    assert_eq!(
        store.persist_core_extraction(&bundles, Attempt::default()).unwrap(),
        [Stale, Stale, AlreadyDone, Stale]
    );
    assert_eq!(store.persist_core_extraction(&bundles[..2], attempt(2, true)).unwrap(), [Stale, Stale]);
    assert_eq!(
        store.mark_core_extraction_failed(&failures, Attempt::default()).unwrap(),
        [Stale, AlreadyDone, AlreadyDone]
    );
    assert_eq!((store.content(), ledger(store)), before);
}

fn a_damaged_document_fails_instead_of_giving_wrong_rows(store: &AnyStore) {
    put(store, &[Tx::full(1)]);
    store.set(
        RAW,
        None,
        &[("canonical_json", Some(&seen(&Tx::full(1).failing_at(0)).transaction.to_json()))],
    );
    assert_eq!(extract(store).failures[0].1.code, "hash_mismatch");

    put_with(store, [seen(&Tx::full(1))], true);
    assert_eq!(run_core_extraction(store, Filter::default(), Attempt::default()).unwrap().extracted, 1);
}

fn a_purged_document_is_passed_over(store: &AnyStore) {
    put(store, &[Tx::full(1)]);
    extract(store);
    prune(store, &[1], PruneAction::Purge);
    assert_eq!(run_core_extraction(store, Filter::default(), attempt(2, true)).unwrap().unavailable, 1);
    assert_eq!(ledger(store), ["2 succeeded 1"]);
}
