use kb_sol_engine::ObservationStatus::{Conflict, Duplicate, Enriched, New, Rejected, Replaced};
use kb_sol_engine::{
    BlockContext, Commitment, CoreReader, IngestOptions, ProcessingState, PruneAction, RetentionState,
};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use serde_json::Value;

use crate::{AnyStore, extract, ledger, listed, prune, put, put_with, seen, sig};

on_every_store!(
    a_repeat_leaves_an_observation_and_nothing_else,
    a_richer_sighting_makes_the_row_pending_and_a_poorer_one_does_not,
    block_facts_reach_the_core_row_with_no_new_extraction,
    a_disagreement_is_quarantined_unless_it_outranks,
    sightings_in_one_batch_meet_as_they_would_in_several,
    a_purged_document_is_restored_by_its_hash_and_cannot_be_compared,
    refused_input_is_kept_once,
);

const TIME: i64 = 1_700_000_000;
const QUARANTINE: &str = "kb_sol_ops_quarantine";
const OBSERVATIONS: &str = "kb_sol_obs_transaction_observations";

fn poor() -> Tx {
    Tx::full(1).with("/meta/logMessages", Value::Null)
}

/// The slot of each quarantined transaction, read back as a user would.
fn quarantined_slots(store: &AnyStore, reason: &str) -> Vec<u64> {
    let lines = store.lines(QUARANTINE, "reason payload");
    let slot = |line| read_json(line, &ReadOptions::default()).remove(0).unwrap().transaction.slot();
    let mut slots: Vec<_> = lines.iter().filter_map(|line| line.strip_prefix(reason)).map(slot).collect();
    slots.sort();
    slots
}

fn a_repeat_leaves_an_observation_and_nothing_else(store: &AnyStore) {
    assert_eq!(put(store, &[Tx::full(1)]), [New]);
    extract(store);
    let before = (store.content(), ledger(store));
    assert_eq!(put(store, &[Tx::full(1)]), [Duplicate]);
    assert_eq!((store.content(), ledger(store)), before);
    let seen = format!("{} {}", listed(store, 1).canonical_hash, Tx::full(1).json().len());
    assert_eq!(store.lines(OBSERVATIONS, "canonical_hash size"), [&*seen; 2]);
}

fn a_richer_sighting_makes_the_row_pending_and_a_poorer_one_does_not(store: &AnyStore) {
    put(store, &[poor()]);
    extract(store);
    assert_eq!(put(store, &[Tx::full(1)]), [Enriched]);
    assert_eq!(listed(store, 1).processing_state, ProcessingState::Pending);
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle.logs.len(), 0);

    assert_eq!(extract(store).extracted, 1);
    assert_eq!(put(store, &[poor()]), [Duplicate]);
    assert_eq!(extract(store).extracted, 0);
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().bundle.logs.len(), 5);
    assert_eq!(ledger(store), ["2 succeeded 2"]);
}

fn block_facts_reach_the_core_row_with_no_new_extraction(store: &AnyStore) {
    put(store, &[Tx::full(1).with("/transactionIndex", 4)]);
    extract(store);
    let mut later = seen(&Tx::full(1).with("/blockTime", TIME).with("/meta/costUnits", 99));
    later.commitment = Commitment::Finalized;
    assert_eq!(put_with(store, [later, seen(&Tx::full(1))], false), [Duplicate, Duplicate]);

    let (raw, expected) = (listed(store, 1), BlockContext::new(Some(TIME), Some(4), Some(99)));
    assert_eq!((raw.context, raw.commitment), (expected, Commitment::Finalized));
    assert_eq!(store.graph(&sig(1)).unwrap().unwrap().context, expected);
    assert_eq!((extract(store).extracted, ledger(store)), (0, vec!["2 succeeded 1".into()]));
}

fn a_disagreement_is_quarantined_unless_it_outranks(store: &AnyStore) {
    put(store, &[Tx::full(1).with("/blockTime", TIME)]);
    extract(store);
    let before = store.content();
    let elsewhere = Tx::full(1).with("/slot", 101);
    assert_eq!(put(store, &[elsewhere.clone(), elsewhere.clone()]), [Conflict, Conflict]);
    assert_eq!(put(store, &[Tx::full(1).failing_at(0)]), [Conflict]);
    assert_eq!((store.content(), quarantined_slots(store, "conflict")), (before, vec![100, 101]));

    let mut surer = seen(&elsewhere.with("/slot", 102));
    surer.commitment = Commitment::Finalized;
    assert_eq!(put_with(store, [surer], false), [Replaced]);
    let raw = listed(store, 1);
    assert_eq!(
        (raw.slot, raw.context.block_time, raw.processing_state),
        (102, None, ProcessingState::Pending)
    );
    assert_eq!((store.count("kb_sol_core_transactions"), store.count("kb_sol_core_logs")), (0, 0));

    assert_eq!(put_with(store, [seen(&Tx::full(1))], true), [Replaced]);
    assert_eq!((listed(store, 1).commitment, extract(store).extracted), (Commitment::Confirmed, 1));
    assert_eq!(quarantined_slots(store, "replaced"), [100, 102]);
}

fn sightings_in_one_batch_meet_as_they_would_in_several(store: &AnyStore) {
    let no_heights = Tx::full(1).with("/meta/innerInstructions/0/instructions/0/stackHeight", Value::Null);
    let txs = [poor(), no_heights, Tx::full(1).with("/blockTime", 5), Tx::full(1).with("/slot", 7)];
    assert_eq!(put(store, &txs), [New, Enriched, Duplicate, Conflict]);

    let other = store.another();
    txs.chunks(1).for_each(|one| drop(put(&other, one)));
    assert_eq!(store.content(), other.content());
}

fn a_purged_document_is_restored_by_its_hash_and_cannot_be_compared(store: &AnyStore) {
    put(store, &[poor()]);
    extract(store);
    let before = store.content();
    prune(store, &[1], PruneAction::Purge);
    assert_eq!(put(store, &[Tx::full(1)]), [Conflict]);
    assert_eq!(listed(store, 1).retention_state, RetentionState::Purged);
    assert_eq!(put(store, &[poor()]), [Duplicate]);
    assert_eq!(store.content(), before);
}

fn refused_input_is_kept_once(store: &AnyStore) {
    let damaged = Tx::full(1).with("/meta/fee", "nul \0 and ' quote").json();
    let inputs = [&damaged, "[1, 2, 3]"].map(|text| read_json(text, &ReadOptions::default()).remove(0));
    for _ in 0..2 {
        assert_eq!(kb_sol_engine::ingest(store, &inputs, IngestOptions::default()).unwrap(), [Rejected; 2]);
    }
    assert_eq!(store.lines(QUARANTINE, "payload"), ["-", &damaged]);
    assert_eq!(store.lines(OBSERVATIONS, "status"), ["rejected"; 4]);
}
