//! Binary errors, as the official crates write them.

use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::protobuf;
use kb_sol_yellowstone::read_transaction;
use serde_json::{Value, json};
use solana_transaction::InstructionError;
use solana_transaction_error::TransactionError;
use yellowstone_grpc_proto::prost::Message;

use crate::{CONFIRMED, from_protobuf};

fn spelling(bytes: &[u8]) -> Value {
    let mut update = protobuf::transaction(&Tx::new(1).failing_at(0).0);
    update.transaction.as_mut().unwrap().meta.as_mut().unwrap().err.as_mut().unwrap().err = bytes.into();
    json!(read_transaction(&update.encode_to_vec(), CONFIRMED).unwrap().transaction)["meta"]["error"].take()
}

#[test]
fn every_error_gets_the_official_json_spelling() {
    let of_instructions =
        InstructionError::VARIANTS.into_iter().chain([InstructionError::Custom(0xfedc_ba98)]);
    let errors = TransactionError::VARIANTS
        .into_iter()
        .chain(of_instructions.map(|error| TransactionError::InstructionError(201, error)))
        .chain([
            TransactionError::DuplicateInstruction(202),
            TransactionError::InsufficientFundsForRent { account_index: 203 },
            TransactionError::ProgramExecutionTemporarilyRestricted { account_index: 204 },
        ]);
    for error in errors {
        let sighting = from_protobuf(&Tx::new(1).with("/meta/err", json!(error)).0);
        assert_eq!(json!(sighting.transaction)["meta"]["error"], json!(error));
    }
}

#[test]
fn the_text_of_an_old_borsh_error_is_dropped() {
    let bytes = [&[8, 0, 0, 0, 3, 44, 0, 0, 0], &7u64.to_le_bytes()[..], b"Unknown"].concat();
    assert_eq!(spelling(&bytes), json!({"InstructionError": [3, "BorshIoError"]}));
}

#[test]
fn an_error_of_a_later_runtime_keeps_its_bytes_and_its_instruction() {
    assert_eq!(spelling(&[200, 0, 0, 0, 7]), json!({"Unknown": "yAAAAAc="}));
    assert_eq!(spelling(&[0, 0, 0, 0, 7]), json!({"Unknown": "AAAAAAc="}));
    assert_eq!(
        spelling(&[8, 0, 0, 0, 3, 200, 0, 0, 0]),
        json!({"InstructionError": [3, {"Unknown": "yAAAAA=="}]})
    );
}
