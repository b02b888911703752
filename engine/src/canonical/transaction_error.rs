//! The error that a validator recorded, in one spelling.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use super::error_bytes;
use crate::codec::{U64, UNSAFE_INTEGER};

/// Why a transaction failed, as JSON-RPC spells it: `"AccountInUse"`, `{"InstructionError":[2,{"Custom":1}]}`.
///
/// The runtime keeps adding errors, so this is JSON and not an enum. It displays as that JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(transparent)]
pub struct TransactionError(Value);

impl TransactionError {
    /// The error that JSON-RPC spells as `value`. Any value is accepted, since the runtime's list keeps growing.
    pub fn new(mut value: Value) -> Self {
        respell_known(&mut value);
        value.sort_all_objects();
        Self(if is_portable(&value) { value } else { json!({ "Unrepresentable": value.to_string() }) })
    }

    /// Reads the runtime's binary form, which protobuf carries. `None` if it is too short to name an error.
    pub fn from_wire(bytes: &[u8]) -> Option<Self> {
        error_bytes::read(bytes).map(Self::new)
    }

    /// The error's name. For an `InstructionError` it is the name of the instruction's error, such as `Custom`.
    pub fn kind(&self) -> &str {
        let error = self.instruction_error().map_or(&self.0, |(_, error)| error);
        let only_key = || error.as_object().filter(|map| map.len() == 1)?.keys().next().map(String::as_str);
        error.as_str().or_else(only_key).unwrap_or("Unknown")
    }

    /// The position of the top-level instruction that failed, if one did.
    pub fn instruction_index(&self) -> Option<usize> {
        self.instruction_error().map(|(index, _)| index)
    }

    /// The program's own error code, if it gave one.
    pub fn custom_code(&self) -> Option<u32> {
        self.instruction_error()?.1.get("Custom")?.as_u64()?.try_into().ok()
    }

    fn instruction_error(&self) -> Option<(usize, &Value)> {
        let [index, error] = self.0.get("InstructionError")?.as_array()?.as_slice() else { return None };
        Some((index.as_u64()?.try_into().ok()?, error))
    }
}

fn respell_known(error: &mut Value) {
    for (name, detail) in error.as_object_mut().into_iter().flatten() {
        match (name.as_str(), detail) {
            ("InstructionError", Value::Array(pair)) => {
                respell_integer(pair.first_mut());
                let Some(inner) = pair.get_mut(1) else { continue };
                respell_integer(inner.get_mut("Custom"));
                // Before Agave 3 this error held a text, which newer nodes drop even for old transactions.
                if inner.get("BorshIoError").is_some() {
                    *inner = "BorshIoError".into();
                }
            }
            ("DuplicateInstruction", index) => respell_integer(Some(index)),
            ("InsufficientFundsForRent" | "ProgramExecutionTemporarilyRestricted", detail) => {
                respell_integer(detail.get_mut("account_index"));
            }
            _ => {}
        }
    }
}

/// Clients that read every integer as a BigInt write it as a string.
fn respell_integer(value: Option<&mut Value>) {
    if let Some(value) = value
        && let Ok(U64(integer)) = U64::deserialize(&*value)
    {
        *value = integer.into();
    }
}

/// Whether JSONB and JavaScript both give `value` back unchanged, and readers accept its depth.
fn is_portable(value: &Value) -> bool {
    fn within(value: &Value, depth: u8) -> bool {
        match value {
            Value::Null | Value::Bool(_) => true,
            Value::Number(number) => number.as_i64().is_some_and(|n| n.unsigned_abs() < UNSAFE_INTEGER),
            Value::String(text) => !text.contains('\0'),
            Value::Array(items) => depth > 0 && items.iter().all(|item| within(item, depth - 1)),
            Value::Object(map) => {
                let is_plain = |key: &str| key.is_ascii() && !key.contains('\0');
                depth > 0 && map.iter().all(|(key, item)| is_plain(key) && within(item, depth - 1))
            }
        }
    }
    within(value, 16)
}

impl<'de> Deserialize<'de> for TransactionError {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}

impl fmt::Display for TransactionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0)
    }
}
