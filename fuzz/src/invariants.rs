//! What holds for every transaction that kb-sol accepts, wherever it came from.

use kb_sol_engine::canonical::model::Document;
use kb_sol_engine::canonical::{UNSAFE_INTEGER, decode_wire};
use kb_sol_engine::{CanonicalTransaction, Digest, ExtractionBundle, Outcome, TransactionStatus, Version};
use serde_json::Value;

pub(crate) fn check(transaction: &CanonicalTransaction) {
    check_canonical_form(transaction);
    check_wire_form(transaction);
    assert_eq!(transaction.merge(transaction).as_ref(), Some(transaction), "merging with itself changes it");
    match transaction.clone().extract() {
        Ok(bundle) => check_bundle(&bundle, transaction.document()),
        Err(error) => assert!(!error.path().is_empty(), "no path is named in: {error}"),
    }
}

fn check_canonical_form(transaction: &CanonicalTransaction) {
    let json = transaction.to_json();
    assert_eq!(CanonicalTransaction::from_json(&json).as_ref(), Ok(transaction), "it is no fixed point");
    assert_eq!(transaction.hash(), Digest::of(&json));

    // A `Value` sorts its keys, which for ASCII keys and integers is all that RFC 8785 asks.
    let value: Value = serde_json::from_str(&json).expect("a document is JSON");
    assert_eq!(value.to_string(), json, "it is not in RFC 8785 form");
    assert!(is_portable(&value, str::is_ascii), "JSONB or JavaScript would change {json}");
}

pub(crate) fn is_portable(value: &Value, is_key: fn(&str) -> bool) -> bool {
    match value {
        Value::Null | Value::Bool(_) => true,
        Value::Number(number) => number.as_i64().is_some_and(|n| n.unsigned_abs() < UNSAFE_INTEGER),
        Value::String(text) => !text.contains('\0'),
        Value::Array(items) => items.iter().all(|item| is_portable(item, is_key)),
        Value::Object(map) => {
            map.iter().all(|(key, item)| is_key(key) && !key.contains('\0') && is_portable(item, is_key))
        }
    }
}

fn check_wire_form(transaction: &CanonicalTransaction) {
    let Document { message, signatures, .. } = transaction.document();
    // Such a document is stored, and fails extraction. No wire form has it.
    if signatures.len() != usize::from(message.header.required_signatures) {
        return;
    }
    assert_eq!(decode_wire(&wire_bytes(transaction)), Ok((signatures.clone(), message.clone())));
}

/// The whole transaction as it is sent.
pub(crate) fn wire_bytes(transaction: &CanonicalTransaction) -> Vec<u8> {
    let Document { message, signatures, .. } = transaction.document();
    let count = u8::try_from(signatures.len()).expect("there are at most 127 signatures");
    let signatures = signatures.iter().flat_map(|signature| *signature.as_bytes()).collect();
    match message.version {
        Version::V1 => [transaction.wire_message(), signatures].concat(),
        _ => [vec![count], signatures, transaction.wire_message()].concat(),
    }
}

pub(crate) fn check_bundle(bundle: &ExtractionBundle, document: &Document) {
    assert_eq!(bundle.validate(), Ok(()));
    assert_eq!((bundle.signature, bundle.slot), (document.signatures[0], document.slot));
    check_calls(bundle, document);
    check_logs(bundle, document);

    let signers = bundle.account_keys.iter().filter(|key| key.is_signer);
    assert_eq!(signers.count(), document.signatures.len());
    for key in &bundle.account_keys {
        assert!(key.is_writable || !key.is_write_demoted, "a readonly key is demoted");
        assert!(key.lookup_table.is_none() || !key.is_signer, "a loaded key signs");
    }
    let summary = &bundle.transaction;
    assert!(summary.error.as_ref().is_none_or(|error| !error.kind().contains('\0')));
}

fn check_calls(bundle: &ExtractionBundle, document: &Document) {
    let groups = document.meta.iter().flat_map(|meta| meta.inner_instructions.iter().flatten());
    let inner_count: usize = groups.map(|group| group.instructions.len()).sum();
    let top_level = bundle.instructions.iter().filter(|call| call.path.depth() == 1);
    assert!(top_level.map(|call| &call.data).eq(document.message.instructions.iter().map(|call| &call.data)));
    assert_eq!(bundle.instructions.len(), document.message.instructions.len() + inner_count);

    for call in &bundle.instructions {
        assert_eq!(call.path.as_str().parse().as_ref(), Ok(&call.path));
        assert!(call.compute_units.is_none_or(|units| units < UNSAFE_INTEGER));
        match bundle.transaction.status {
            TransactionStatus::Succeeded => assert_eq!(call.outcome, Outcome::Succeeded),
            TransactionStatus::Unknown => assert_eq!(call.outcome, Outcome::Unknown),
            _ => {}
        }
    }
}

fn check_logs(bundle: &ExtractionBundle, document: &Document) {
    let lines = document.meta.as_ref().and_then(|meta| meta.logs.as_deref()).unwrap_or_default();
    assert_eq!(bundle.logs.len(), lines.len());
    let mut is_past_marker = false;
    for (log, line) in bundle.logs.iter().zip(lines) {
        assert_eq!((&log.text, log.text_hash), (&line.0.replace('\0', "\u{fffd}"), Digest::of(&line.0)));
        is_past_marker |= line.0 == "Log truncated";
        assert!(!is_past_marker || log.instruction_path.is_none(), "a line after the marker is linked");
    }
    assert!(!is_past_marker || !bundle.transaction.logs_complete);
}
