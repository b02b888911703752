//! What a store promises. All that the port can show runs on PostgreSQL, on SQLite and in memory.

#[macro_use]
mod stores;

mod atomicity;
mod candles;
mod concurrency;
mod counts;
mod datasets;
mod decoders;
mod decoding;
mod dollar_views;
mod dollars;
mod extraction;
mod feed;
mod forks;
mod histories;
mod inference;
mod ingest;
mod lent;
mod markets;
mod memory;
mod model;
mod names;
mod pnl;
mod pruning;
mod read_costs;
mod reads;
mod replay;
mod schema;
mod selection;
mod sqlite_readers;
mod times;
mod usage;
mod views;

use kb_sol_diesel::Store;
use kb_sol_engine::store::Storage;
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter as Filter, CoreExtractionStore, ExtractionBundle,
    ExtractionReport, IngestOptions, Input, ObservationStatus, Pipeline, PruneAction, RawTransaction, Report,
    Sighting, Signature, run_core_extraction,
};
use kb_sol_rpc::{ReadOptions, Reader, read_json};
use kb_sol_testkit::builder::{Tx, key, signature};
use kb_sol_testkit::databases::{LEDGER, TestDatabase};
use serde_json::json;

use crate::stores::{AnyStore, lines_by_first};

fn open(db: &TestDatabase) -> Store<'static> {
    Store::open(&db.url).unwrap()
}

fn seen(tx: &Tx) -> Sighting {
    read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap()
}

fn sample() -> Vec<Input> {
    Reader::open(kb_sol_testkit::sample_path(), ReadOptions::default()).unwrap().collect()
}

fn sig(n: u32) -> Signature {
    signature(n).parse().unwrap()
}

fn put(store: &impl Storage, txs: &[Tx]) -> Vec<ObservationStatus> {
    put_with(store, txs.iter().map(seen), false)
}

fn put_with(
    store: &impl Storage,
    sightings: impl IntoIterator<Item = Sighting>,
    replace: bool,
) -> Vec<ObservationStatus> {
    let mut options = IngestOptions::default();
    options.replace = replace;
    kb_sol_engine::ingest(store, &sightings.into_iter().map(Ok).collect::<Vec<_>>(), options).unwrap()
}

/// Stores transactions, in place of any that disagree, with all that `pipeline` derives.
fn ingest(store: &dyn Storage, pipeline: &Pipeline, txs: &[Tx]) -> Report {
    let (batch, mut options) = (Vec::from_iter(txs.iter().map(seen).map(Ok)), IngestOptions::default());
    options.replace = true;
    pipeline.register(store).unwrap();
    let (_, report) = pipeline.ingest(store, &batch, options).unwrap();
    while pipeline.refresh(store).unwrap() {}
    report
}

fn attempt(processor_version: u32, force: bool) -> Attempt {
    let mut attempt = Attempt::default();
    (attempt.processor_version, attempt.force) = (processor_version, force);
    attempt
}

fn outstanding(version: u32) -> Filter {
    let mut filter = Filter::default();
    filter.outstanding_for = Some(version);
    filter
}

fn extract(store: &impl Storage) -> ExtractionReport {
    run_core_extraction(store, Filter::outstanding(), Attempt::default()).unwrap()
}

fn listed(store: &impl Storage, n: u32) -> RawTransaction {
    store.list_raw_transactions_for_core_extraction(&Filter::of_signatures([sig(n)])).unwrap().remove(0)
}

/// Gives how many of these transactions the action was applied to.
fn prune(store: &impl Storage, numbers: &[u32], action: PruneAction<'_>) -> u64 {
    let batch: Vec<_> = numbers.iter().map(|n| (sig(*n), listed(store, *n).canonical_hash)).collect();
    let has_venue = kb_sol_engine::read::processors(store).unwrap().iter().any(|known| known.name == "dex");
    let pipeline = if has_venue { decoders::with_venue() } else { Pipeline::new() };
    pipeline.register(store).unwrap();
    pipeline.prune(store, &batch, action).unwrap().count
}

fn bundle(tx: &Tx) -> ExtractionBundle {
    seen(tx).transaction.extract().unwrap()
}

/// Each ledger row as `version status attempts`, in signature order.
fn ledger(store: &impl Storage) -> Vec<String> {
    lines_by_first(store, LEDGER, "signature processor_version status attempt_count")
}

/// A transaction that uses a lookup table. Without its loaded key it cannot be extracted.
fn with_lookup(n: u32, has_loaded_key: bool) -> Tx {
    let lookups = json!([{"accountKey": key(30), "writableIndexes": [], "readonlyIndexes": [0]}]);
    Tx::full(n)
        .with("/transaction/message/addressTableLookups", lookups)
        .with(
            "/meta/loadedAddresses",
            json!(has_loaded_key.then(|| json!({"writable": [], "readonly": [key(40)]}))),
        )
        .push("/meta/preBalances", 1)
        .push("/meta/postBalances", 1)
}
