//! Replies as client libraries and their users save them.

use kb_sol_engine::canonical::model::Document;
use kb_sol_engine::{CanonicalTransaction, Version};
use kb_sol_rpc::ReadOptions;
use kb_sol_testkit::builder::{Tx, base58, key, signature};
use kb_sol_testkit::{sample, sample_text};
use serde_json::{Value, json};

use crate::{codes, only, read, read_file, refusal, sighting};

fn transactions(file: impl ToString) -> Vec<CanonicalTransaction> {
    read(file.to_string()).into_iter().map(|input| input.unwrap().transaction).collect()
}

/// solana-go's structs have no way to leave a field out.
fn saved_by_go(mut result: Value) -> Value {
    let meta = &mut result["meta"];
    if meta["returnData"].is_null() {
        meta["returnData"] = json!({"programId": "1".repeat(32), "data": ["", ""]});
    }
    if meta["loadedAddresses"].is_null() {
        meta["loadedAddresses"] = json!({"readonly": null, "writable": null});
    }
    result
}

#[test]
fn a_transaction_saved_by_go_is_the_same_transaction() {
    for result in sample().into_iter().chain([Tx::full(1).0]) {
        assert_eq!(transactions(saved_by_go(result.clone())), transactions(result));
    }
}

#[test]
fn the_entries_of_a_block_saved_by_go_take_its_slot_and_time() {
    let entry = saved_by_go(Tx::full(1).with("/slot", 0).with("/blockTime", Value::Null).0);
    let block = json!({"parentSlot": 4999, "blockTime": 77, "transactions": [entry], "signatures": null});
    let seen = only(read_file("5000.json", block.to_string(), ReadOptions::default())).unwrap();
    assert_eq!((seen.transaction.slot(), seen.context.block_time), (5000, Some(77)));
    assert_eq!([refusal(block).code, refusal(entry).code], ["no_slot"; 2]);
}

#[test]
fn the_signature_tells_whether_version_0_from_go_is_legacy() {
    let mut versions = Vec::new();
    for result in sample().into_iter().filter(|result| result["version"] != 1) {
        let expected = sighting(&result).transaction;
        let Document { message, signatures, .. } = expected.document();
        let calls = message.instructions.iter().map(
            |call| json!({"programIdIndex": call.program_index, "accounts": call.accounts, "data": base58(&call.data)}),
        );
        let without_lookups = json!({
            "accountKeys": message.account_keys,
            "header": {
                "numRequiredSignatures": message.header.required_signatures,
                "numReadonlySignedAccounts": message.header.readonly_signed,
                "numReadonlyUnsignedAccounts": message.header.readonly_unsigned,
            },
            "recentBlockhash": message.recent_blockhash,
            "instructions": calls.collect::<Value>(),
        });
        let transaction = json!({"signatures": signatures, "message": without_lookups});
        let saved = Tx(result).with("/version", 0).with("/transaction", transaction).0;
        if message.lookups.is_empty() {
            assert_eq!(sighting(saved).transaction, expected);
        } else {
            assert!(refusal(saved).to_string().contains("addressTableLookups were left out"));
        }
        versions.push((message.version, message.lookups.is_empty()));
    }
    assert!(
        versions.contains(&(Version::Legacy, true)) && versions.contains(&(Version::V0, false)),
        "{versions:?}"
    );
    assert_eq!(
        sighting(Tx::new(1).with("/version", 0).0).transaction.document().message.version,
        Version::V0
    );
}

#[test]
fn replies_are_found_under_any_key_and_inside_strings() {
    let results = sample();
    let replies: Vec<_> =
        results.iter().map(|result| json!({"jsonrpc": "2.0", "id": 0, "result": result})).collect();
    let strings: Vec<_> = replies.iter().map(|reply| json!(format!("{reply:#}"))).collect();
    let lines =
        |save: &dyn Fn(&Value) -> Value| results.iter().map(|result| format!("{}\n", save(result))).collect();
    let by_name: Value =
        replies.iter().enumerate().map(|(n, reply)| (format!("{n:03}"), reply.clone())).collect();
    let expected = transactions(sample_text());
    for (n, file) in [
        json!({"jsonrpc": "2.0", "result": {"data": results, "paginationToken": "1016:0"}}).to_string(),
        json!({"address": key(1), "tags": ["a"], "responses": replies}).to_string(),
        json!({"transactions": replies}).to_string(),
        json!({"transactions": by_name}).to_string(),
        json!({"result": results}).to_string(),
        json!({"rows": strings}).to_string(),
        format!("{:#}", json!(strings)),
        json!(json!(replies).to_string()).to_string(),
        lines(&|result| result.to_string().into()),
        lines(&|result| json!({"signature": signature(1), "slot": 1, "raw": result.to_string()})),
        lines(&|result| json!({"transaction": {"result": result}})),
        lines(&|result| json!({"params": {"id": 1}, "response": result})),
        lines(&|result| {
            let [transaction, meta] = ["transaction", "meta"].map(|part| result[part].to_string());
            json!({"slot": result["slot"], "transaction": transaction, "meta": meta})
        }),
        // Yellowstone's example client in Rust.
        lines(&|result| {
            let entry = json!({"transaction": result["transaction"], "meta": result["meta"]});
            json!({"signature": signature(1), "isVote": false, "slot": result["slot"], "tx": entry})
        }),
    ]
    .into_iter()
    .enumerate()
    {
        assert!(transactions(file) == expected, "file {n}");
    }
}

#[test]
fn a_page_gives_each_items_own_facts_and_faults() {
    let page = |data: Value| json!({"result": {"data": data, "paginationToken": null}}).to_string();
    let dated = Tx::new(1).with("/blockTime", 9).with("/transactionIndex", 4).0;
    let mut inputs = read(page(json!([dated, null, {"signature": signature(2), "slot": 5}, Tx::new(3).0])));
    assert_eq!(codes(&inputs), "ok null_result partial_details ok");
    assert_eq!(inputs.remove(1).unwrap_err().source.origin.unwrap(), "test:1:1, item 0, item 1");
    let facts = inputs.iter().flatten().map(|seen| (seen.context.block_time, seen.context.transaction_index));
    assert_eq!(facts.collect::<Vec<_>>(), [(Some(9), Some(4)), (None, None)]);
    assert_eq!(codes(&read(page(json!([])))), "");
    assert_eq!(codes(&read(r#"{"data": []}"#)), "not_a_transaction");
}

#[test]
fn a_broken_string_costs_only_itself() {
    let line = json!(Tx::full(1).json()).to_string();
    for cut in 1..line.len() {
        assert_eq!(
            codes(&read(format!("{}\n{line}\n{line}", &line[..cut]))),
            "invalid_json ok ok",
            "cut at {cut}"
        );
    }
    assert_eq!(codes(&read(format!("[{line},null,{line}]"))), "ok null_result ok");
}
