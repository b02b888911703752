//! The engine has no Solana SDK. These tests hold it to the official crates.

mod errors;
mod generate;
mod keys;
mod wire;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use kb_sol_engine::CanonicalTransaction;
use kb_sol_rpc::{ReadOptions, read_json};
use serde_json::{Value, json};
use solana_transaction::versioned::VersionedTransaction;

fn serialize(transaction: &VersionedTransaction) -> Vec<u8> {
    wincode::serialize(transaction).unwrap()
}

fn read(reply: &Value) -> CanonicalTransaction {
    read_json(&reply.to_string(), &ReadOptions::default()).remove(0).unwrap().transaction
}

fn read_encoded(transaction: &VersionedTransaction, meta: Value) -> CanonicalTransaction {
    read(
        &json!({"slot": 1, "transaction": [BASE64_STANDARD.encode(serialize(transaction)), "base64"], "meta": meta}),
    )
}
