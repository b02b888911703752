mod events;
mod generics;
mod hostile;
mod instructions;
mod loading;
mod types;

use kb_sol_decoders::IdlDecoder;
use kb_sol_engine::{Decoded, Digest};
use serde_json::{Value, json};

use crate::{decode, key, only_event};

/// The program is `key(6)`, at index 5 of a built transaction.
fn load(idl: &Value) -> IdlDecoder {
    IdlDecoder::from_json(&idl.to_string(), Some(key(6))).unwrap()
}

/// An IDL in the current format whose one instruction is `run`, with the discriminator 9.
fn current(accounts: Value, args: Value, types: Value) -> Value {
    let run = json!({"name": "run", "discriminator": [9], "accounts": accounts, "args": args});
    json!({"metadata": {"name": "demo", "spec": "0.1.0"}, "instructions": [run], "types": types})
}

/// Decodes `data` as an instruction whose one argument is `x`.
fn read(kind: Value, types: &Value, data: &[u8]) -> Decoded {
    let idl = current(json!([]), json!([{"name": "x", "type": kind}]), types.clone());
    decode(&load(&idl), &[], &[&[9], data].concat())
}

/// The value of `x`, which must take all of `data`.
#[track_caller]
fn value(kind: Value, types: &Value, data: &[u8]) -> Value {
    let (_, payload) = only_event(read(kind, types, data));
    assert_eq!(payload, json!({"accounts": {}, "args": {"x": payload["args"]["x"]}}));
    payload["args"]["x"].clone()
}

fn defined(name: &str) -> Value {
    json!({"defined": {"name": name}})
}

fn record(name: &str, fields: &[(&str, Value)]) -> Value {
    let fields: Vec<_> = fields.iter().map(|(name, kind)| json!({"name": name, "type": kind})).collect();
    json!({"name": name, "type": {"kind": "struct", "fields": fields}})
}

/// Anchor's discriminator for `preimage`, then `data`.
fn hashed(preimage: &str, data: &[u8]) -> Vec<u8> {
    [&Digest::of(preimage).as_bytes()[..8], data].concat()
}
