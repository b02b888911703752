use kb_sol_engine::{CanonicalTransaction, Digest, ErrorCode};
use kb_sol_testkit::execution::{Execution, any_execution, encoded};
use kb_sol_testkit::seeded;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value;

use crate::canonical;

fn bundle_json(transaction: CanonicalTransaction) -> Value {
    let bundle = transaction.extract().unwrap();
    assert_eq!(bundle.validate(), Ok(()));
    let mut json = serde_json::to_value(bundle).unwrap();
    json.as_object_mut().unwrap().retain(|key, _| key != "input_hash" && key != "processor_version");
    json
}

fn list<'a>(bundle: &'a Value, name: &str) -> &'a [Value] {
    bundle[name].as_array().unwrap()
}

/// Each field of `found` is the true one, or says that it is not known.
fn assert_true_or_unknown(found: &Value, truth: &Value, except: &[&str]) {
    for (name, value) in
        found.as_object().unwrap().iter().filter(|(name, _)| !except.contains(&name.as_str()))
    {
        let is_unknown = value.is_null() || value == "unknown" || value == "unknown_token";
        assert!(is_unknown || *value == truth[name], "{name} is false in {found}; the truth is {truth}");
    }
}

fn assert_nothing_false(found: &Value, truth: &Value, has_inner: bool) {
    assert_eq!(found["account_keys"], truth["account_keys"]);
    let real_calls: Vec<_> =
        list(truth, "instructions").iter().filter(|call| has_inner || call["stack_height"] == 1).collect();
    let calls = list(found, "instructions");
    assert_eq!(calls.len(), real_calls.len());
    for (call, real) in calls.iter().zip(&real_calls) {
        let except: &[_] = match (has_inner, call["stack_height"].is_null()) {
            (false, _) => &["execution_index"],
            (true, true) => &["instruction_path"],
            (true, false) => &[],
        };
        assert_true_or_unknown(call, real, except);
    }
    for (log, real) in
        list(found, "logs").iter().zip(list(truth, "logs")).filter(|(log, _)| log["kind"] != "truncated")
    {
        if !log["instruction_path"].is_null() {
            assert_eq!(log, real);
        }
    }
    for change in list(found, "balance_changes") {
        let same = |real: &&Value| {
            (&real["account_index"], &real["mint"]) == (&change["account_index"], &change["mint"])
        };
        assert_true_or_unknown(
            change,
            list(truth, "balance_changes").iter().find(same).unwrap(),
            &["balance_change_index"],
        );
    }
    assert_true_or_unknown(
        &found["transaction"],
        &truth["transaction"],
        &["failed_path", "failed_program_id", "logs_complete", "token_changes_known"],
    );
    if let Some(position) =
        calls.iter().position(|call| call["instruction_path"] == found["transaction"]["failed_path"])
    {
        assert_eq!(real_calls[position]["outcome"], "failed");
    }
}

/// Writes JSON with keys in reverse order, odd spacing, and every character of a string escaped.
fn respelled(value: &Value) -> String {
    let text = |text: &str| {
        format!("\"{}\"", text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect::<String>())
    };
    match value {
        Value::Object(map) => {
            let members: Vec<_> = map
                .iter()
                .rev()
                .map(|(key, value)| format!("{} :\t{}", text(key), respelled(value)))
                .collect();
            format!("{{\r\n{}}}", members.join(" ,\n"))
        }
        Value::Array(items) => format!("[ {} ]", items.iter().map(respelled).collect::<Vec<_>>().join(", ")),
        Value::String(string) => text(string),
        other => other.to_string(),
    }
}

fn is_portable(value: &Value) -> bool {
    match value {
        Value::Object(map) => map.iter().all(|(key, value)| key.is_ascii() && is_portable(value)),
        Value::Array(items) => items.iter().all(is_portable),
        Value::String(text) => !text.contains('\0'),
        Value::Number(number) => number.as_u64().is_some_and(|number| number < 1 << 53),
        _ => true,
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn extraction_gives_the_true_bundle(execution in any_execution()) {
        let found = bundle_json(canonical(&execution.reply));
        let Some(marker) = execution.truncated_at else {
            prop_assert_eq!(found, execution.truth);
            return Ok(());
        };
        assert_nothing_false(&found, &execution.truth, true);
        prop_assert_eq!(&found["balance_changes"], &execution.truth["balance_changes"]);
        prop_assert!(list(&found, "instructions").iter().all(|call| !call["stack_height"].is_null()));
        let mut logs = list(&execution.truth, "logs").to_vec();
        logs[marker..].iter_mut().for_each(|log| log["instruction_path"] = Value::Null);
        prop_assert_eq!(list(&found, "logs"), logs);
    }

    #[test]
    fn with_facts_withheld_nothing_false_is_said(execution in any_execution(), a: u16, b: u16) {
        for mask in [1 << Execution::HEIGHTS, 1 << Execution::LOGS, 1 << Execution::HEIGHTS | 1 << Execution::LOGS, a & b | a & 0xf000] {
            let reply = execution.withholding(mask);
            let transaction = canonical(&reply);
            if transaction.clone().extract().is_err_and(|error| error.code() == ErrorCode::MissingLoadedAddresses) {
                prop_assert!(reply["meta"]["loadedAddresses"].is_null());
                continue;
            }
            assert_nothing_false(&bundle_json(transaction), &execution.truth, reply["meta"]["innerInstructions"].is_array());
        }
    }

    #[test]
    fn complete_logs_make_up_for_missing_heights(execution in any_execution()) {
        if execution.truncated_at.is_none() && execution.truth["transaction"]["status"] == "succeeded" {
            prop_assert_eq!(bundle_json(canonical(&execution.withholding(1 << Execution::HEIGHTS))), execution.truth);
        }
    }

    #[test]
    fn every_encoding_and_spelling_gives_one_hash(execution in any_execution()) {
        let transaction = canonical(&execution.reply);
        for encoding in ["base64", "base58"] {
            prop_assert_eq!(&canonical(&encoded(&execution.reply, encoding)), &transaction);
        }
        let reread = kb_sol_rpc::read_json(&respelled(&execution.reply), &Default::default()).remove(0).unwrap();
        prop_assert_eq!(reread.transaction.hash(), transaction.hash());
        let document = serde_json::to_value(&transaction).unwrap();
        prop_assert_eq!(kb_sol_engine::extract(&respelled(&document)).unwrap().input_hash, transaction.hash());
    }

    #[test]
    fn the_canonical_form_is_a_sorted_portable_fixed_point(execution in any_execution(), mask: u16) {
        let transaction = canonical(&execution.withholding(mask));
        let json = transaction.to_json();
        prop_assert_eq!(&CanonicalTransaction::from_json(&json).unwrap().to_json(), &json);
        let mut document: Value = serde_json::from_str(&json).unwrap();
        document.sort_all_objects();
        prop_assert_eq!(Digest::of(document.to_string()), transaction.hash());
        prop_assert!(is_portable(&document));
    }

    #[test]
    fn merging_is_commutative_associative_and_idempotent(execution in any_execution(), masks: [u16; 3]) {
        let [a, b, c] = masks.map(|mask| canonical(&execution.withholding(mask)));
        let merge = |a: &CanonicalTransaction, b| a.merge(b).expect("sightings of one execution agree");
        let (whole, ab, bc) = (canonical(&execution.reply), merge(&a, &b), merge(&b, &c));
        prop_assert_eq!(&merge(&a, &a), &a);
        prop_assert_eq!(&merge(&b, &a), &ab);
        prop_assert_eq!(merge(&ab, &c), merge(&a, &bc));
        prop_assert_eq!(&merge(&ab, &whole), &whole);
    }
}

#[test]
fn the_generator_reaches_every_kind_of_execution() {
    let mut runner = TestRunner::new(seeded(300));
    let all: String = (0..300)
        .map(|_| any_execution().new_tree(&mut runner).unwrap().current().truth.to_string())
        .collect();
    for sign in [
        r#""stack_height":9"#,
        r#""version":"v1""#,
        r#""outcome":"not_executed""#,
        r#""kind":"truncated""#,
        r#""is_write_demoted":true"#,
        r#""post_amount":null"#,
        r#""instruction_path":"10""#,
        r#""program_id":"Ed25519"#,
        "InsufficientFundsForRent",
        "\u{fffd}",
    ] {
        assert!(all.contains(sign), "no execution has {sign}");
    }
}
