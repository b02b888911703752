//! The lists and names of an IDL's JSON.

use std::collections::HashSet;

use heck::ToSnakeCase;
use serde_json::Value;

use super::error::IdlError;

/// Names are repeated in every payload.
pub(super) const MAX_NAME: usize = 200;

/// The list at `key`. Anchor leaves out empty ones.
pub(super) fn list<'a>(parent: &'a Value, key: &str) -> Result<&'a [Value], IdlError> {
    match &parent[key] {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(IdlError::invalid(format!("`{key}` is not a list"))),
    }
}

/// The `name` of `item`.
pub(super) fn name(item: &Value) -> Result<&str, IdlError> {
    checked(item["name"].as_str().ok_or_else(|| IdlError::invalid("an entry has no `name`"))?)
}

/// `name`, if it can be a key in JSONB and in serde_json, which reserves some that start with `$`.
pub(super) fn checked(name: &str) -> Result<&str, IdlError> {
    if name.is_empty() || name.len() > MAX_NAME || name.starts_with('$') || name.contains(char::is_control) {
        let start: String = name.chars().take(40).collect();
        return Err(IdlError::invalid(format!(
            "the name {start:?} must have 1 to {MAX_NAME} bytes, no control character and no leading `$`"
        )));
    }
    Ok(name)
}

/// The format from before Anchor 0.30, or the one since.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Legacy,
    Current,
}

impl Format {
    pub(super) fn of(idl: &Value) -> Self {
        if idl["metadata"]["spec"].is_null() && idl["name"].is_string() {
            Self::Legacy
        } else {
            Self::Current
        }
    }

    /// An instruction's, account's or field's name as the current format has it.
    pub(super) fn normalize(self, name: &str) -> String {
        let snake = (self == Self::Legacy).then(|| name.to_snake_case());
        snake.filter(|snake| !snake.is_empty()).unwrap_or_else(|| name.to_owned())
    }
}

/// The keys of one object of a payload.
#[derive(Default)]
pub(super) struct UniqueKeys(HashSet<String>);

impl UniqueKeys {
    /// `name`, with its position after it if it is taken, so that no value hides another.
    pub(super) fn add(&mut self, mut name: String) -> Result<String, IdlError> {
        while !self.0.insert(checked(&name)?.to_owned()) {
            name = format!("{name}_{}", self.0.len());
        }
        Ok(name)
    }
}
