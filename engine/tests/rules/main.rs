//! The engine's rules, on synthetic and on generated transactions.

mod acquisition;
mod balances;
mod canonical;
mod endpoint;
mod fees;
mod finality;
mod generated;
mod keys;
mod logs;
mod merge;
mod owners;
mod quarantine;
mod tracker;
mod tree;

use kb_sol_engine::{CanonicalTransaction, ErrorCode, ExtractionBundle};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::Tx;
use serde_json::Value;

fn canonical(reply: &Value) -> CanonicalTransaction {
    read_json(&reply.to_string(), &ReadOptions::default()).remove(0).unwrap().transaction
}

/// Goes through the text, as a stored document does.
fn bundle(tx: &Tx) -> ExtractionBundle {
    kb_sol_engine::extract(&canonical(&tx.0).to_json()).unwrap()
}

#[track_caller]
fn assert_fails(tx: &Tx, code: ErrorCode, path: &str) {
    let error = canonical(&tx.0).extract().unwrap_err();
    assert_eq!((error.code(), error.path()), (code, path), "{error}");
}

fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
