//! Undoes what other languages and databases do to an entry. It is slow, so it is tried only after a failure to parse.

use serde_json::Value;

use crate::fault::Fault;
use crate::protobuf_json;

/// `entry` is an object.
pub(crate) fn as_rpc(mut entry: Value) -> Result<Value, Fault> {
    // A database with a text column for each part exports the parts as strings.
    for part in entry.as_object_mut().into_iter().flat_map(|entry| entry.values_mut()) {
        if let Some(Ok(inner @ (Value::Object(_) | Value::Array(_)))) =
            part.as_str().map(serde_json::from_str)
        {
            *part = inner;
        }
    }
    rename_in_camel_case(&mut entry);
    if protobuf_json::is_protobuf(&entry) { protobuf_json::respell(entry) } else { Ok(entry) }
}

fn rename_in_camel_case(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(rename_in_camel_case),
        Value::Object(members) => {
            for (key, mut value) in std::mem::take(members) {
                let key = camel_case(&key);
                // The names inside an error are the runtime's, and are stored as they are.
                if key != "err" && key != "status" {
                    rename_in_camel_case(&mut value);
                }
                members.insert(key, value);
            }
        }
        _ => {}
    }
}

fn camel_case(name: &str) -> String {
    let words = name.split('_').enumerate().flat_map(|(position, word)| {
        let mut letters = word.chars();
        let first = letters
            .next()
            .map(|c| if position == 0 { c.to_ascii_lowercase() } else { c.to_ascii_uppercase() });
        first.into_iter().chain(letters)
    });
    words.collect()
}
