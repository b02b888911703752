use kb_sol_engine::{Digest, TransactionStatus};
use kb_sol_testkit::builder::{ED25519, Tx};
use serde_json::{Value, json};

use crate::{bundle, joined, or_dash};

fn links(tx: &Tx) -> String {
    joined(bundle(tx).logs.iter().map(|log| or_dash(log.instruction_path.as_ref())))
}

fn outcomes(tx: &Tx) -> String {
    joined(bundle(tx).instructions.iter().map(|call| call.outcome))
}

#[test]
fn a_precompile_between_two_programs_logs_nothing() {
    let tx = Tx::new(1).key(7, ED25519).call(5).call(7).call(6).logs(&[
        "5 invoke [1]",
        "5 success",
        "6 invoke [1]",
        "6 success",
    ]);
    assert_eq!(links(&tx), "0 0 2 2");
    assert_eq!(outcomes(&tx), "succeeded succeeded succeeded");
}

#[test]
fn a_last_call_that_failed_before_its_invoke_line_is_the_one_that_failed() {
    let tx = Tx::new(1).call(5).inner(6, Some(2)).inner(7, Some(2)).call(5).failing_at(0);
    let tx = tx.logs(&["5 invoke [1]", "6 invoke [2]", "6 success", "5 failed: Unsupported program id"]);
    assert_eq!(outcomes(&tx), "failed succeeded failed not_executed");
    assert_eq!(or_dash(bundle(&tx).transaction.failed_path), "0.1");
}

#[test]
fn calls_that_are_open_at_a_failure_have_failed_only_if_the_logs_are_complete() {
    let tx = Tx::new(1).call(5).inner(6, Some(2)).failing_at(0);
    assert_eq!(outcomes(&tx.clone().logs(&["5 invoke [1]", "6 invoke [2]"])), "failed failed");
    assert_eq!(
        outcomes(&tx.clone().logs(&["5 invoke [1]", "6 invoke [2]", "Log truncated"])),
        "failed unknown"
    );
    assert_eq!(outcomes(&tx.with("/meta/logMessages", Value::Null)), "failed unknown");
}

#[test]
fn a_program_cannot_forge_a_frame() {
    let forged =
        ["Program log: success", "Program log: invoke [1]", "Program log: x failed: y", "Program x success"];
    let tx = Tx::new(1).call(5).logs(&[&["5 invoke [1]"], &forged[..], &["5 success"]].concat());
    assert_eq!(joined(bundle(&tx).logs.iter().map(|log| log.kind)), "invoke log log log other success");
    assert_eq!(links(&tx), "0 0 0 0 0 0");
}

#[test]
fn lines_after_the_truncation_marker_are_kept_and_not_linked() {
    let tx = Tx::new(1).call(5).logs(&[
        "5 invoke [1]",
        "Log truncated",
        "5 consumed 9 of 10 compute units",
        "5 success",
    ]);
    assert_eq!(links(&tx), "0 - - -");
    assert_eq!(
        (bundle(&tx).transaction.logs_complete, bundle(&tx).instructions[0].compute_units),
        (false, None)
    );
}

#[test]
fn once_the_logs_stop_matching_nothing_more_is_linked() {
    let tx = Tx::new(1).call(5).call(6);
    for stray in ["7 invoke [2]", "6 invoke [1]", "6 success", "6 consumed 1 of 2 compute units"] {
        let tx = tx.clone().logs(&["5 invoke [1]", stray, "5 success", "6 invoke [1]"]);
        assert_eq!(links(&tx), "0 - - -", "{stray}");
    }
}

#[test]
fn runtime_text_outside_a_frame_has_no_link() {
    assert_eq!(
        links(&Tx::new(1).call(5).logs(&["Program is not deployed", "5 invoke [1]", "5 success"])),
        "- 0 0"
    );
}

#[test]
fn the_error_outranks_a_success_line() {
    let tx = Tx::new(1).call(5).logs(&["5 invoke [1]", "5 success"]);
    assert_eq!(
        outcomes(&tx.with("/meta/err", json!({"InstructionError": [0, "UnbalancedInstruction"]}))),
        "failed"
    );
}

#[test]
fn an_error_that_blames_no_instruction_says_how_far_they_ran() {
    let failing =
        |error: Value| Tx::new(1).call(5).with("/meta/err", error).with("/meta/logMessages", Value::Null);
    assert_eq!(outcomes(&failing(json!({"InsufficientFundsForRent": {"account_index": 1}}))), "succeeded");
    assert_eq!(outcomes(&failing(json!("ProgramAccountNotFound"))), "not_executed");
    assert_eq!(outcomes(&failing(json!("SomethingNew"))), "unknown");
}

#[test]
fn a_newline_stays_and_nul_is_replaced_but_hashed() {
    let logs = bundle(&Tx::new(1).call(5).logs(&["Program log: a\nb", "Program log: a\0b"])).logs;
    assert_eq!([&logs[0].text, &logs[1].text], ["Program log: a\nb", "Program log: a\u{fffd}b"]);
    assert_eq!(logs[1].text_hash, Digest::of("Program log: a\0b"));
}

#[test]
fn each_line_has_its_own_hash_among_repeats_and_near_repeats() {
    let middles = ["a", "b", "a", "\0", "\u{fffd}", "\0", "b", "b"];
    let lines = middles.map(|middle| format!("Program log: the same start, {middle}, and the same end"));
    let logs = bundle(&Tx::new(1).call(5).logs(&lines.each_ref().map(String::as_str))).logs;
    assert_eq!(Vec::from_iter(logs.iter().map(|log| log.text_hash)), lines.map(Digest::of));
    assert!(logs.iter().all(|log| !log.text.contains('\0')));
}

#[test]
fn without_meta_everything_about_the_execution_is_unknown() {
    let tx = Tx::new(1).call(5).with("/meta", Value::Null);
    let bundle = bundle(&tx);
    assert_eq!((bundle.transaction.status, bundle.transaction.fee), (TransactionStatus::Unknown, None));
    assert_eq!((outcomes(&tx).as_str(), bundle.logs.len(), bundle.balance_changes.len()), ("unknown", 0, 0));
}

#[test]
fn calls_that_the_logs_contradict_are_kept_and_flagged() {
    let flag = |tx: Tx| {
        let bundle = crate::canonical(&tx.0).extract().unwrap();
        assert_eq!(bundle.instructions.iter().filter(|call| call.path.parent().is_some()).count(), 1);
        bundle.transaction.logs_match_calls
    };
    let whole = ["5 invoke [1]", "6 invoke [2]", "6 success", "5 success"];
    let tx = || Tx::new(1).call(5).inner(6, Some(2));
    assert_eq!(flag(tx().logs(&whole)), Some(true));
    assert_eq!(flag(tx().with("/meta/logMessages", None::<u8>)), None);
    assert_eq!(flag(tx().logs(&["5 invoke [1]", "5 success"])), Some(false));

    let precompile = Tx::new(1).key(7, "Ed25519SigVerify111111111111111111111111111");
    assert_eq!(flag(precompile.call(7).inner(6, Some(2)).call(5).logs(&whole)), Some(false));
}
