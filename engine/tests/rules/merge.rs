use kb_sol_testkit::builder::Tx;
use serde_json::{Value, json};

use crate::canonical;

#[track_caller]
fn assert_merges(a: &Tx, b: &Tx, expected: Option<&Tx>) {
    let (a, b, expected) = (canonical(&a.0), canonical(&b.0), expected.map(|tx| canonical(&tx.0)));
    assert_eq!(a.merge(&b), expected);
    assert_eq!(b.merge(&a), expected);
}

#[test]
fn null_gives_way_to_empty_and_empty_to_filled() {
    for field in ["innerInstructions", "logMessages", "preTokenBalances", "postTokenBalances"] {
        let [null, empty] =
            [Value::Null, json!([])].map(|value| Tx::full(1).with(&format!("/meta/{field}"), value));
        assert_merges(&null, &empty, Some(&empty));
        assert_merges(&empty, &Tx::full(1), Some(&Tx::full(1)));
    }
}

#[test]
fn two_filled_values_must_be_equal() {
    for (pointer, value) in [
        ("/slot", json!(101)),
        ("/meta/err", json!({"InstructionError": [0, "GenericError"]})),
        ("/meta/fee", json!(1)),
        ("/meta/postBalances/3", json!(1)),
        ("/meta/innerInstructions/0/instructions/0/stackHeight", json!(3)),
        ("/meta/preTokenBalances/0/uiTokenAmount/amount", json!("1")),
        ("/meta/logMessages/2", json!("Program log: other")),
        ("/transaction/message/instructions/0/data", json!("2")),
    ] {
        assert_merges(&Tx::full(1), &Tx::full(1).with(pointer, value), None);
    }
}

#[test]
fn one_log_is_kept_whole() {
    const CUT: &str = "Log truncated";
    let cases: [(&[&str], &[&str], bool); 7] = [
        (&["a", "b"], &["a", CUT, "x", "y"], true),
        (&["a", "b", CUT], &["a", CUT, "x", "y"], true),
        (&["a", CUT, "x", "y"], &["a", CUT, "z"], true),
        (&["a", CUT, "z"], &["a", CUT, "x"], true),
        (&["a", "b"], &["a"], false),
        (&["a"], &["a", "b", CUT], false),
        (&["a", "b", CUT], &["a", "c", CUT], false),
    ];
    for (better, other, agree) in cases {
        let (better, other) = (Tx::new(1).logs(better), Tx::new(1).logs(other));
        assert_merges(&better, &other, agree.then_some(&better));
    }
}
