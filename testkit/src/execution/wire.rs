//! A reply in the json encoding, as it would be in a binary one.

use serde_json::{Value, json};

use super::{base64, from_base58};
use crate::builder::base58;

/// `encoding` is `base64` or `base58`. No list of the transaction may have 128 items or more.
pub fn encoded(reply: &Value, encoding: &str) -> Value {
    let bytes = wire(&reply["transaction"], &reply["version"]);
    let mut reply = reply.clone();
    reply["transaction"] =
        json!([if encoding == "base58" { base58(bytes) } else { base64(bytes) }, encoding]);
    reply
}

fn wire(transaction: &Value, version: &Value) -> Vec<u8> {
    let message = &transaction["message"];
    let joined = |texts: &Value| list(texts).iter().flat_map(from_base58).collect::<Vec<_>>();
    let header = ["numRequiredSignatures", "numReadonlySignedAccounts", "numReadonlyUnsignedAccounts"];
    let header = header.map(|name| byte(&message["header"][name])).to_vec();
    let (signatures, keys) = (joined(&transaction["signatures"]), joined(&message["accountKeys"]));
    let (blockhash, calls) = (from_base58(&message["recentBlockhash"]), list(&message["instructions"]));
    let (key_count, call_count) = (count(keys.len() / 32), count(calls.len()));
    let parts =
        |call: &Value| (byte(&call["programIdIndex"]), bytes(&call["accounts"]), from_base58(&call["data"]));

    if *version == 1 {
        let (mut mask, mut values) = (0u32, Vec::new());
        let fields = [
            ("priorityFee", 3, 8),
            ("computeUnitLimit", 4, 4),
            ("loadedAccountsDataSizeLimit", 8, 4),
            ("heapSize", 16, 4),
        ];
        for (name, bits, size) in fields {
            if let Some(value) = message["transactionConfig"][name].as_u64() {
                mask |= bits;
                values.extend(&value.to_le_bytes()[..size]);
            }
        }
        let heads = calls
            .iter()
            .map(parts)
            .flat_map(|(program, accounts, data)| [program, count(accounts.len()), count(data.len()), 0]);
        let bodies = calls.iter().map(parts).flat_map(|(_, accounts, data)| [accounts, data].concat());
        let front = [vec![0x81], header, mask.to_le_bytes().to_vec(), blockhash, vec![call_count, key_count]]
            .concat();
        return [front, keys, values, heads.collect(), bodies.collect(), signatures].concat();
    }

    let prefix = if *version == 0 { vec![0x80] } else { vec![] };
    let mut out =
        [vec![count(signatures.len() / 64)], signatures, prefix, header, vec![key_count], keys, blockhash]
            .concat();
    out.push(call_count);
    for (program, accounts, data) in calls.iter().map(parts) {
        out.extend([vec![program], counted(accounts), counted(data)].concat());
    }
    if let Some(lookups) = message["addressTableLookups"].as_array() {
        out.push(count(lookups.len()));
        for lookup in lookups {
            let [writable, readonly] =
                ["writableIndexes", "readonlyIndexes"].map(|side| counted(bytes(&lookup[side])));
            out.extend([from_base58(&lookup["accountKey"]), writable, readonly].concat());
        }
    }
    out
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("it is a list")
}

fn byte(value: &Value) -> u8 {
    value.as_u64().expect("it is a number") as u8
}

fn bytes(value: &Value) -> Vec<u8> {
    list(value).iter().map(byte).collect()
}

fn count(len: usize) -> u8 {
    assert!(len < 0x80, "a longer list needs a longer count");
    len as u8
}

fn counted(bytes: Vec<u8>) -> Vec<u8> {
    [vec![count(bytes.len())], bytes].concat()
}
