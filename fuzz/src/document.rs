//! Input: the text of a canonical document.

use kb_sol_engine::{CanonicalTransaction, extract};
use serde_json::Value;

use crate::invariants;

pub fn check(input: &[u8]) {
    let json = String::from_utf8_lossy(input);
    let Ok(transaction) = CanonicalTransaction::from_json(&json) else { return };
    invariants::check(&transaction);
    // The scan leaves a text that starts with a space to serde.
    assert_eq!(CanonicalTransaction::from_json(&format!(" {json}")).as_ref(), Ok(&transaction));

    let value: Value = serde_json::from_str(&transaction.to_json()).expect("a document is JSON");
    assert_eq!(extract(&format!("{value:#}")), transaction.extract(), "spacing changes the rows");
}
