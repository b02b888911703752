//! Input: a transaction's bytes.

use kb_sol_engine::canonical::decode_wire;
use kb_sol_engine::canonical::model::{Document, FORMAT};
use kb_sol_engine::{CanonicalTransaction, ErrorCode};

use crate::invariants;

pub fn check(input: &[u8]) {
    let (signatures, message) = match decode_wire(input) {
        Ok(decoded) => decoded,
        Err(error) => return assert_eq!(error.code(), ErrorCode::InvalidWire),
    };
    assert!(decode_wire(&input[..input.len() - 1]).is_err(), "a cut-off transaction is accepted");

    let document = Document { format: FORMAT, message, meta: None, signatures, slot: 1 };
    if let Ok(transaction) = CanonicalTransaction::from_document(document) {
        assert_eq!(invariants::wire_bytes(&transaction), input, "the signed bytes cannot be rebuilt");
        invariants::check(&transaction);
    }
}
