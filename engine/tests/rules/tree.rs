use kb_sol_engine::{ErrorCode, InstructionPath};
use kb_sol_testkit::builder::Tx;
use serde_json::{Value, json};

use crate::{assert_fails, bundle, joined, or_dash};

fn with_heights(heights: &[Option<u8>]) -> Tx {
    heights.iter().fold(Tx::new(1).call(5), |tx, height| tx.inner(6, *height))
}

/// Each call as `path@height`.
fn places(tx: &Tx) -> String {
    joined(bundle(tx).instructions.iter().map(|call| format!("{}@{}", call.path, or_dash(call.stack_height))))
}

#[test]
fn a_call_hangs_under_the_nearest_earlier_one_a_level_up() {
    let tx = with_heights(&[2, 3, 3, 2, 3, 4, 2].map(Some));
    assert_eq!(places(&tx), "0@1 0.0@2 0.0.0@3 0.0.1@3 0.1@2 0.1.0@3 0.1.0.0@4 0.2@2");
}

#[test]
fn two_calls_at_one_depth_are_siblings() {
    assert_eq!(places(&with_heights(&[Some(2), Some(2)])), "0@1 0.0@2 0.1@2");
}

#[test]
fn without_heights_or_logs_only_the_first_call_is_placed() {
    for missing in [None, Some(0), Some(1)] {
        assert_eq!(places(&with_heights(&[missing; 3])), "0@1 0.0@2 0.1@- 0.2@-");
    }
}

#[test]
fn a_call_after_one_of_unknown_height_gets_no_parent_by_guess() {
    assert_eq!(
        places(&with_heights(&[Some(2), None, Some(3), Some(2), Some(3)])),
        "0@1 0.0@2 0.1@- 0.2@- 0.3@2 0.3.0@3"
    );
}

#[test]
fn missing_heights_come_from_the_logs_as_far_as_those_go() {
    let lines = ["5 invoke [1]", "6 invoke [2]", "6 invoke [3]", "6 success", "6 success", "6 invoke [2]"];
    assert_eq!(places(&with_heights(&[None; 3]).logs(&lines)), "0@1 0.0@2 0.0.0@3 0.1@2");
    let cut = [&lines[..3], &["Log truncated", "6 invoke [4]"]].concat();
    assert_eq!(places(&with_heights(&[None; 3]).logs(&cut)), "0@1 0.0@2 0.0.0@3 0.1@-");
}

#[test]
fn a_height_that_rises_by_two_fails() {
    let path = |position| format!("meta.inner_instructions[0].instructions[{position}].stack_height");
    assert_fails(&with_heights(&[Some(2), Some(4)]), ErrorCode::StackHeightJump, &path(1));
    assert_fails(&with_heights(&[Some(3)]), ErrorCode::StackHeightJump, &path(0));
}

#[test]
fn instruction_10_comes_after_instruction_2() {
    let tx = (0..12).fold(Tx::new(1), |tx, _| tx.call(5)).inner(6, Some(2));
    let mut calls = bundle(&tx).instructions;
    calls.reverse();
    calls.sort_by(|a, b| a.path.cmp(&b.path));
    assert_eq!(joined(calls.iter().map(|call| &call.path)), "0 1 2 3 4 5 6 7 8 9 10 11 11.0");
    assert!(calls.iter().map(|call| call.execution_index).eq(0..13));
}

#[test]
fn a_path_has_one_spelling() {
    for text in ["", "1.", ".1", "01", "+1", "1..2", "a"] {
        assert!(text.parse::<InstructionPath>().is_err(), "{text}");
    }
    assert_eq!("2.0.11".parse::<InstructionPath>().unwrap().parent().unwrap().as_str(), "2.0");
}

#[test]
fn a_reference_to_nothing_fails_with_its_path() {
    use ErrorCode::{DuplicateIndex, IndexOutOfRange};
    assert_fails(&Tx::new(1).call(10), IndexOutOfRange, "message.instructions[0].program_index");
    let inner = "/meta/innerInstructions/0";
    let tx = Tx::full(1).with(&format!("{inner}/instructions/0/accounts"), json!([0, 10]));
    assert_fails(&tx, IndexOutOfRange, "meta.inner_instructions[0].instructions[0].accounts");
    assert_fails(
        &Tx::full(1).with(&format!("{inner}/index"), 1),
        IndexOutOfRange,
        "meta.inner_instructions[0].index",
    );
    let group: Value = Tx::full(1).0.pointer(inner).unwrap().clone();
    assert_fails(
        &Tx::full(1).push("/meta/innerInstructions", group),
        DuplicateIndex,
        "meta.inner_instructions[1].index",
    );
    assert_fails(&Tx::full(1).failing_at(1), IndexOutOfRange, "meta.error");
}
