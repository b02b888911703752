use kb_sol_engine::{CanonicalTransaction, Digest, ErrorCode};
use kb_sol_testkit::builder::{Tx, key};
use kb_sol_testkit::{repository, sample};
use serde_json::{Value, json};

use crate::{bundle, canonical};

/// The input of each golden vector. Their files are never regenerated: stored hashes depend on these bytes.
fn golden_inputs() -> [(&'static str, Value); 4] {
    let config = json!({"priorityFee": u64::MAX, "computeUnitLimit": 200_000, "heapSize": null});
    let odd = Tx::full(3)
        .logs(&[
            "Program log: nul\0",
            "Program log: \u{1}\u{8}\t\n\u{c}\r\"\\/\u{7f}é\u{2028}😀",
            "Log truncated",
        ])
        .with("/meta/err", json!({"NewError": {"b": [1, null], "a": "x"}}))
        .with("/meta/preTokenBalances", Value::Null)
        .with("/meta/returnData", json!({"programId": key(6), "data": ["AQI=", "base64"]}));
    [
        ("transfer.json", sample().remove(0)),
        ("lookups.json", sample().remove(26)),
        ("v1.json", Tx::full(2).with("/transaction/message/transactionConfig", config).0),
        ("odd.json", odd.0),
    ]
}

#[test]
fn the_golden_vectors_keep_their_bytes_and_hashes() {
    let read = |name: &str| std::fs::read_to_string(repository("engine/tests/golden").join(name)).unwrap();
    for (name, input) in golden_inputs() {
        let transaction = canonical(&input);
        assert_eq!(transaction.to_json(), read(name), "{name}");
        assert!(read("SHA256SUMS").contains(&format!("{}  {name}", transaction.hash())), "{name}");
        assert_eq!(CanonicalTransaction::from_json(&read(name)).unwrap().hash(), Digest::of(read(name)));
    }
}

fn error_json(error: Value) -> String {
    bundle(&Tx::full(1).with("/meta/err", error)).transaction.error.unwrap().to_string()
}

#[test]
fn both_spellings_of_borsh_io_error_are_one() {
    for spelling in [json!("BorshIoError"), json!({"BorshIoError": "Unknown"})] {
        assert_eq!(
            error_json(json!({"InstructionError": [0, spelling]})),
            r#"{"InstructionError":[0,"BorshIoError"]}"#
        );
    }
}

#[test]
fn integers_that_a_client_wrote_as_strings_are_integers() {
    assert_eq!(
        error_json(json!({"InstructionError": ["0", {"Custom": "7"}]})),
        r#"{"InstructionError":[0,{"Custom":7}]}"#
    );
}

#[test]
fn an_error_unknown_today_is_kept() {
    assert_eq!(error_json(json!({"Later": {"n": 3}})), r#"{"Later":{"n":3}}"#);
    let error = bundle(&Tx::full(1).with("/meta/err", json!({"InstructionError": [0, "Later"]})))
        .transaction
        .error
        .unwrap();
    assert_eq!((error.kind(), error.instruction_index(), error.custom_code()), ("Later", Some(0), None));
}

#[test]
fn an_error_that_jsonb_or_javascript_would_change_is_kept_as_text() {
    for error in [json!({"A": 1.5}), json!({"A": u64::MAX}), json!({"A": "\0"}), json!({"é": 1})] {
        assert_eq!(error_json(error.clone()), json!({"Unrepresentable": error.to_string()}).to_string());
    }
}

#[test]
fn ways_to_say_nothing_have_one_spelling() {
    let plain = Tx::full(1).with("/meta/postTokenBalances/0/owner", Value::Null);
    let wordy = plain
        .clone()
        .with("/meta/postTokenBalances/0/owner", "")
        .with("/meta/loadedAddresses", json!({"writable": [], "readonly": []}))
        .with("/meta/returnData", json!({"programId": key(6), "data": ["", "base64"]}))
        .with("/meta/rewards", json!([]))
        .with("/meta/status", json!({"Ok": null}))
        .with("/meta/costUnits", 5)
        .with("/transaction/message/instructions/0/stackHeight", 1)
        .with("/version", "legacy")
        .push("/meta/innerInstructions", json!({"index": 3, "instructions": []}));
    assert_eq!(canonical(&wordy.0).to_json(), canonical(&plain.0).to_json());
}

#[test]
fn not_recorded_is_not_none() {
    for field in ["logMessages", "innerInstructions", "preTokenBalances"] {
        let unrecorded = Tx::new(1).with(&format!("/meta/{field}"), Value::Null);
        assert_ne!(canonical(&unrecorded.0).hash(), canonical(&Tx::new(1).0).hash(), "{field}");
    }
}

#[test]
fn a_bad_document_gets_a_code_and_a_path() {
    let document = Tx(serde_json::to_value(canonical(&Tx::full(1).0)).unwrap());
    for (pointer, value, code, path) in [
        ("/format", json!(2), ErrorCode::UnsupportedFormat, "format"),
        ("/slot", json!(1u64 << 53), ErrorCode::LimitExceeded, "slot"),
        ("/signatures", json!([]), ErrorCode::InvalidDocument, "signatures"),
        ("/message/account_keys/2", json!("short"), ErrorCode::InvalidDocument, "message.account_keys[2]"),
        ("/message/account_keys", json!(vec![key(1); 257]), ErrorCode::LimitExceeded, "message.account_keys"),
        ("/meta/fee", json!("-1"), ErrorCode::InvalidDocument, "meta.fee"),
    ] {
        let error = kb_sol_engine::extract(&document.clone().with(pointer, value).json()).unwrap_err();
        assert_eq!((error.code(), error.path()), (code, path));
    }
    let later = kb_sol_engine::extract(r#"{"format": 2, "message": 5}"#).unwrap_err();
    assert_eq!(later.code(), ErrorCode::UnsupportedFormat);
}
