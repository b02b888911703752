use kb_sol_engine::ObservationStatus::{Conflict, Duplicate, Enriched, New, Rejected, Replaced};
use kb_sol_engine::{BlockContext, Commitment, CoreReader, IngestOptions, ProcessingState, RetentionState};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{RAW, TestDatabase};
use serde_json::Value;

use crate::{extract, ledger, listed, open, put, put_with, seen, sig};

kb_sol_testkit::on_both_backends!(
    a_repeat_leaves_an_observation_and_nothing_else,
    a_richer_sighting_makes_the_row_pending_and_a_poorer_one_does_not,
    block_facts_reach_the_core_row_with_no_new_extraction,
    a_disagreement_is_quarantined_unless_it_outranks,
    sightings_in_one_batch_meet_as_they_would_in_several,
    a_purged_document_is_restored_by_its_hash_and_cannot_be_compared,
    refused_input_is_kept_once,
);

fn poor() -> Tx {
    Tx::full(1).with("/meta/logMessages", Value::Null)
}

/// The slot of each quarantined transaction, read back as a user would.
fn quarantined_slots(db: &TestDatabase, reason: &str) -> Vec<u64> {
    let text = if db.is_postgres() { "convert_from(payload, 'UTF8')" } else { "CAST(payload AS TEXT)" };
    let lines = db.column(&format!(
        "SELECT {text} FROM kb_sol_ops_quarantine WHERE reason = '{reason}' ORDER BY created_at, id"
    ));
    lines
        .iter()
        .map(|line| read_json(line, &ReadOptions::default()).remove(0).unwrap().transaction.slot())
        .collect()
}

fn a_repeat_leaves_an_observation_and_nothing_else(db: &TestDatabase) {
    let store = open(db);
    assert_eq!(put(&store, &[Tx::full(1)]), [New]);
    extract(&store);
    let before = db.dump(&[RAW], &[]);
    assert_eq!(put(&store, &[Tx::full(1)]), [Duplicate]);
    assert_eq!(db.dump(&[RAW], &[]), before);
    assert_eq!(
        db.count("kb_sol_obs_transaction_observations WHERE canonical_hash IS NOT NULL AND size > 0"),
        2
    );
}

fn a_richer_sighting_makes_the_row_pending_and_a_poorer_one_does_not(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[poor()]);
    extract(&store);
    assert_eq!(put(&store, &[Tx::full(1)]), [Enriched]);
    assert_eq!(listed(&store, 1).processing_state, ProcessingState::Pending);
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle.logs.len(), 0);

    assert_eq!(extract(&store).extracted, 1);
    assert_eq!(put(&store, &[poor()]), [Duplicate]);
    assert_eq!(extract(&store).extracted, 0);
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle.logs.len(), 5);
    assert_eq!(ledger(db), ["1 succeeded 2"]);
}

fn block_facts_reach_the_core_row_with_no_new_extraction(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1).with("/transactionIndex", 4)]);
    extract(&store);
    let mut later = seen(&Tx::full(1).with("/blockTime", 1234).with("/meta/costUnits", 99));
    later.commitment = Commitment::Finalized;
    assert_eq!(put_with(&store, [later, seen(&Tx::full(1))], false), [Duplicate, Duplicate]);

    let (raw, expected) = (listed(&store, 1), BlockContext::new(Some(1234), Some(4), Some(99)));
    assert_eq!((raw.context, raw.commitment), (expected, Commitment::Finalized));
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().context, expected);
    assert_eq!((extract(&store).extracted, ledger(db)), (0, vec!["1 succeeded 1".into()]));
}

fn a_disagreement_is_quarantined_unless_it_outranks(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1).with("/blockTime", 1234)]);
    extract(&store);
    let before = db.content();
    let elsewhere = Tx::full(1).with("/slot", 101);
    assert_eq!(put(&store, &[elsewhere.clone(), elsewhere.clone()]), [Conflict, Conflict]);
    assert_eq!(put(&store, &[Tx::full(1).failing_at(0)]), [Conflict]);
    assert_eq!((db.content(), quarantined_slots(db, "conflict")), (before, vec![101, 100]));

    let mut surer = seen(&elsewhere.with("/slot", 102));
    surer.commitment = Commitment::Finalized;
    assert_eq!(put_with(&store, [surer], false), [Replaced]);
    let raw = listed(&store, 1);
    assert_eq!(
        (raw.slot, raw.context.block_time, raw.processing_state),
        (102, None, ProcessingState::Pending)
    );
    assert_eq!((db.count("kb_sol_core_transactions"), db.count("kb_sol_core_logs")), (0, 0));

    assert_eq!(put_with(&store, [seen(&Tx::full(1))], true), [Replaced]);
    assert_eq!((listed(&store, 1).commitment, extract(&store).extracted), (Commitment::Confirmed, 1));
    assert_eq!(quarantined_slots(db, "replaced"), [100, 102]);
}

fn sightings_in_one_batch_meet_as_they_would_in_several(db: &TestDatabase) {
    let no_heights = Tx::full(1).with("/meta/innerInstructions/0/instructions/0/stackHeight", Value::Null);
    let txs = [poor(), no_heights, Tx::full(1).with("/blockTime", 5), Tx::full(1).with("/slot", 7)];
    assert_eq!(put(&open(db), &txs), [New, Enriched, Duplicate, Conflict]);

    let other = db.another();
    let store = open(&other);
    txs.chunks(1).for_each(|one| drop(put(&store, one)));
    assert_eq!(db.content(), other.content());
}

fn a_purged_document_is_restored_by_its_hash_and_cannot_be_compared(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[poor()]);
    extract(&store);
    let before = db.content();
    db.execute(&format!("UPDATE {RAW} SET canonical_json = NULL, retention_state = 'purged'"));
    assert_eq!(put(&store, &[Tx::full(1)]), [Conflict]);
    assert_eq!(listed(&store, 1).retention_state, RetentionState::Purged);
    assert_eq!(put(&store, &[poor()]), [Duplicate]);
    assert_eq!(db.content(), before);
}

fn refused_input_is_kept_once(db: &TestDatabase) {
    let store = open(db);
    let inputs = read_json("{\"error\": \"nul \\u0000 and ' quote\"}", &ReadOptions::default());
    for _ in 0..2 {
        assert_eq!(kb_sol_engine::ingest(&store, &inputs, IngestOptions::default()).unwrap(), [Rejected]);
    }
    assert_eq!(
        db.column("SELECT reason FROM kb_sol_ops_quarantine WHERE length(payload) = 35"),
        ["rpc_error"]
    );
    assert_eq!(
        db.count(
            "kb_sol_obs_transaction_observations WHERE status = 'rejected' AND error_code = 'rpc_error'"
        ),
        2
    );
}
