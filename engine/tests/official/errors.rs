//! Every error that the runtime can record, as the official serde code spells it.

use kb_sol_engine::extract;
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};
use solana_transaction::InstructionError;
use solana_transaction_error::TransactionError;

use crate::read;

/// The variant's name in Rust, which serde has no part in.
fn name(variant: impl std::fmt::Debug) -> String {
    format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric).collect()
}

fn assert_understood(official: &TransactionError) {
    let (kind, index, code) = match official {
        TransactionError::InstructionError(index, error) => {
            let code = if let InstructionError::Custom(code) = error { Some(*code) } else { None };
            (name(error), Some(usize::from(*index)), code)
        }
        other => (name(other), None, None),
    };
    let calling = (0..=index.unwrap_or(0)).fold(Tx::new(1), |tx, _| tx.call(5));
    let canonical = read(&calling.with("/meta/err", json!(official)).0).to_json();
    let spelling = serde_json::to_string(official).unwrap();
    assert!(canonical.contains(&format!("\"error\":{spelling},")), "{spelling} is not in {canonical}");

    let ours = extract(&canonical).unwrap().transaction.error.unwrap();
    assert_eq!((ours.kind(), ours.instruction_index(), ours.custom_code()), (kind.as_str(), index, code));
    assert_eq!(ours.to_string(), spelling);
}

#[test]
fn every_transaction_error_keeps_its_name_and_its_spelling() {
    TransactionError::VARIANTS.iter().for_each(assert_understood);
}

#[test]
fn every_instruction_error_keeps_its_name_its_position_and_its_spelling() {
    for (index, error) in (0..).zip(InstructionError::VARIANTS) {
        assert_understood(&TransactionError::InstructionError(index, error));
    }
}

#[test]
fn the_old_spelling_of_a_borsh_error_becomes_the_official_one() {
    let error_of = |error: Value| read(&Tx::new(1).call(5).with("/meta/err", error).0);
    assert_eq!(
        error_of(json!({"InstructionError": [0, {"BorshIoError": "Unknown"}]})),
        error_of(json!(TransactionError::InstructionError(0, InstructionError::BorshIoError))),
    );
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_numbers_inside_an_error_are_kept(
        index in prop_oneof![Just(u8::MAX), any::<u8>()],
        code in prop_oneof![Just(u32::MAX), any::<u32>()],
    ) {
        assert_understood(&TransactionError::InstructionError(index, InstructionError::Custom(code)));
        assert_understood(&TransactionError::DuplicateInstruction(index));
        assert_understood(&TransactionError::InsufficientFundsForRent { account_index: index });
        assert_understood(&TransactionError::ProgramExecutionTemporarilyRestricted { account_index: index });
    }
}
