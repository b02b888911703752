use kb_sol_engine::Commitment;
use kb_sol_rpc::ReadOptions;
use kb_sol_testkit::builder::{Tx, key, signature};
use kb_sol_testkit::execution::encoded;
use serde_json::{Value, json};

use crate::{codes, only, read, read_file, refusal, sighting};

/// A block's entry: a transaction with no slot.
fn entry(n: u32) -> Value {
    json!({"transaction": Tx::full(n).0["transaction"], "meta": Tx::full(n).0["meta"]})
}

fn block(parent: u64) -> Value {
    json!({"parentSlot": parent, "blockTime": 1234, "transactions": [entry(2), entry(1)]})
}

fn reply(result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "result": result})
}

fn notification(result: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": "notification", "params": {"subscription": 7, "result": result}})
}

#[test]
fn every_envelope_gives_the_same_document_and_what_it_knows_of_the_block() {
    let expected = sighting(Tx::full(1).0).transaction;
    let subscribed = json!({"slot": 100, "block": block(98), "err": null});
    let helius =
        json!({"signature": signature(1), "slot": 100, "transactionIndex": 5, "transaction": entry(1)});
    let binary = encoded(&Tx::full(1).0, "base58")["transaction"][0].clone();
    let cases = [
        (
            reply(Tx::full(1).with("/blockTime", 9).with("/transactionIndex", 3).0),
            "getTransaction",
            Some(9),
            Some(3),
        ),
        (Tx::full(1).with("/transaction", binary).0, "getTransaction", None, None),
        (
            Tx::full(1).with("/result", "extra").with("/value", 5).with("/error", json!({})).0,
            "getTransaction",
            None,
            None,
        ),
        (Tx(block(98)).with("/slot", 100).0, "getBlock", Some(1234), Some(1)),
        (Tx(reply(block(98))).with("/slot", "100").0, "getBlock", Some(1234), Some(1)),
        (json!({"slot": 100, "block": block(98)}), "getBlock", Some(1234), Some(1)),
        (
            notification(json!({"context": {"slot": 100}, "value": subscribed})),
            "blockSubscribe",
            Some(1234),
            None,
        ),
        (subscribed, "blockSubscribe", Some(1234), None),
        (notification(helius.clone()), "transactionSubscribe", None, Some(5)),
        (helius, "transactionSubscribe", None, Some(5)),
        (serde_json::to_value(&expected).unwrap(), "canonical", None, None),
    ];
    for (json, method, block_time, index) in cases {
        let found = read(json.to_string()).pop().unwrap().unwrap();
        assert_eq!(found.transaction, expected, "{json}");
        assert_eq!(
            (found.source.method.as_deref(), found.context.block_time, found.context.transaction_index),
            (Some(method), block_time, index)
        );
    }
}

#[test]
fn javascript_writes_bytes_in_several_ways() {
    let expected = sighting(Tx::new(1).call_with(5, &[9, 8]).0).transaction;
    for data in [
        json!({"type": "Buffer", "data": [9, 8]}),
        json!({"1": 8, "0": 9}),
        json!([9, 8]),
        json!({"data": ["9", 8.0], "note": ""}),
    ] {
        let mut tx = Tx::new(1).0;
        let message = tx["transaction"]["message"].as_object_mut().unwrap();
        let keys = message.remove("accountKeys").unwrap();
        message.remove("instructions");
        message.insert("staticAccountKeys".into(), keys);
        message.insert(
            "compiledInstructions".into(),
            json!([{"programIdIndex": 5, "accountKeyIndexes": [0, 1], "data": data}]),
        );
        assert_eq!(sighting(tx).transaction, expected);
    }
}

#[test]
fn an_amount_is_a_number_or_a_string_but_never_rounded() {
    let with_fee = |fee: Value| Tx::new(1).with("/meta/fee", fee).0;
    for fee in [json!("5000"), json!(5000.0)] {
        assert_eq!(sighting(with_fee(fee)).transaction, sighting(Tx::new(1).0).transaction);
    }
    for fee in [json!(1.8e19), json!(0.5), json!(-1), json!("1e3")] {
        assert!(refusal(with_fee(fee)).cause.starts_with("meta.fee: "));
    }
}

#[test]
fn a_failure_that_only_status_records_is_a_failure() {
    let tx = Tx::full(1).with("/meta/status", json!({"Err": {"InstructionError": [0, {"Custom": 1}]}}));
    assert_eq!(sighting(tx.0).transaction, sighting(Tx::full(1).failing_at(0).0).transaction);
}

#[test]
fn an_export_keeps_its_commitment_and_is_checked_against_its_hash() {
    let mut seen = sighting(Tx::full(1).with("/blockTime", 9).with("/meta/costUnits", 4).0);
    seen.commitment = Commitment::Finalized;
    let line = seen.to_export_line();
    let restored = sighting(&line);
    assert_eq!(
        (restored.transaction, restored.context, restored.commitment),
        (seen.transaction, seen.context, Commitment::Finalized)
    );
    assert_eq!(refusal(line.replace("hello", "hullo")).code, "hash_mismatch");
}

fn slots(name: &str, text: impl ToString, options: ReadOptions) -> Vec<Option<u64>> {
    let mut slots: Vec<_> = read_file(name, text.to_string(), options)
        .into_iter()
        .map(|input| Some(input.ok()?.transaction.slot()))
        .collect();
    slots.dedup();
    slots
}

#[test]
fn a_blocks_slot_is_stated_or_given_or_in_the_files_name() {
    let given = || ReadOptions::default().with_slot(5003);
    assert_eq!(slots("5002.json", Tx(block(5000)).with("/slot", 5004).0, given()), [Some(5004)]);
    assert_eq!(slots("5002.json", block(5000), given()), [Some(5003)]);
    assert_eq!(
        slots("base64 2026-01 block_5002 (1).json", block(5000), ReadOptions::default()),
        [Some(5002)]
    );
}

#[test]
fn a_slot_is_never_guessed() {
    for name in ["block.json", "5000.json", "1700000000.json", "5001-5002.json"] {
        assert_eq!(slots(name, block(5000), ReadOptions::default()), [None], "{name}");
    }
    let two_blocks = format!("{}\n{}", block(5000), block(5001));
    assert_eq!(slots("5001-5009.json", &two_blocks, ReadOptions::default()), [Some(5001), None]);
    assert_eq!(slots("a.json", &two_blocks, ReadOptions::default().with_slot(5009)), [Some(5009), None]);
    assert_eq!(slots("a.json", block(5000), ReadOptions::default().with_slot(5000)), [None]);
}

#[test]
fn a_date_or_a_counter_in_the_name_is_no_slot() {
    for (name, parent, slot) in [
        ("dump-2026-01-15.json", 2020, None),
        ("dump-2026-01-15.json", 14, None),
        ("block 15.01.2026.json", 2025, None),
        ("block-2026.json", 2020, None),
        ("20260115.json", 20_260_000, None),
        ("at-153000.json", 152_990, None),
        ("block (3).json", 2, None),
        ("block-7.json", 3, None),
        ("page-1200.json", 1190, None),
        ("base64.json", 60, None),
        ("block-7.json", 6, Some(7)),
        ("slot-7.json", 3, Some(7)),
        ("slot_2026-1.json", 2020, Some(2026)),
        ("2026-01-15_block-1005.json", 1003, Some(1005)),
        ("mainnet-2026-01-15-356399841.json", 356_399_836, Some(356_399_841)),
    ] {
        assert_eq!(slots(name, block(parent), ReadOptions::default()), [slot], "{name}");
    }
}

#[test]
fn what_cannot_be_stored_is_refused_with_its_cause() {
    let parsed =
        Tx::new(1).with("/transaction/message/accountKeys", json!([{"pubkey": key(1), "signer": true}])).0;
    let accounts =
        Tx::new(1).with("/transaction", json!({"signatures": [signature(1)], "accountKeys": []})).0;
    for (json, code, is_named) in [
        (entry(1), "no_slot", true),
        (reply(parsed), "json_parsed", true),
        (accounts, "partial_details", true),
        (reply(json!({"parentSlot": 1, "signatures": []})), "partial_details", false),
        (reply(Value::Null), "null_result", false),
        (json!({"error": {"code": -32009, "message": "Slot 5 was skipped"}}), "rpc_error", false),
        (reply(json!(5)), "not_a_transaction", false),
        (Tx::new(1).with("/version", 2).0, "invalid_transaction", true),
        (Tx::new(1).with("/transaction", json!(["AQ==", "base64"])).0, "invalid_transaction", false),
        (json!({"format": 2, "message": {}}), "unsupported_format", false),
    ] {
        let refusal = refusal(&json);
        assert_eq!((refusal.code, refusal.signature.is_some()), (code, is_named), "{refusal}");
        let is_kept =
            !["null_result", "rpc_error", "not_a_transaction", "unsupported_format"].contains(&code);
        assert_eq!(refusal.payload, is_kept.then(|| json.to_string().into_bytes()));
        assert!(refusal.to_string().starts_with("test:1:1: "), "{refusal}");
    }
}

#[test]
fn a_bad_entry_costs_a_block_only_itself() {
    let block = Tx(block(99))
        .with("/slot", 100)
        .push("/transactions", json!({"transaction": 5}))
        .push("/transactions", entry(3));
    let mut inputs = read(block.json());
    assert_eq!(codes(&inputs), "ok ok invalid_transaction ok");
    assert_eq!(inputs.pop().unwrap().unwrap().context.transaction_index, Some(3));
    assert_eq!(only(inputs.split_off(2)).unwrap_err().source.origin.unwrap(), "test:1:1, transaction 2");
}
