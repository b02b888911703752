//! Decoded fields, in few lines.

use kb_sol_engine::{EventRow, ExtractionBundle};
use serde_json::Value;

use crate::output::escaped;

/// A longer value is cut. `--json` has all of it.
const LONGEST_VALUE: usize = 120;

/// A line for each part of the payload, such as `args: amount 5`. A later event's lines start with its name.
pub(super) fn lines(event: &EventRow, bundle: &ExtractionBundle) -> Vec<String> {
    let prefix = if event.event_index == 0 { String::new() } else { format!("{} ", event.name) };
    let spelled = |value: &Value| {
        // An address among the keys is shorter as its place in that list.
        let key = bundle.account_keys.iter().find(|key| value == key.pubkey.as_str());
        let text = key.map_or_else(|| plain(value), |key| format!("#{}", key.account_index));
        text.char_indices().nth(LONGEST_VALUE).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
    };
    let part = |(label, value): (&String, &Value)| {
        let items: Vec<_> = match value {
            Value::Object(fields) => {
                fields.iter().map(|(name, value)| format!("{name} {}", spelled(value))).collect()
            }
            Value::Array(items) => items.iter().map(spelled).collect(),
            other => vec![spelled(other)],
        };
        (!items.is_empty()).then(|| escaped(format_args!("{prefix}{label}: {}", items.join(", "))))
    };
    match &event.payload {
        Value::Object(parts) => parts.iter().filter_map(part).collect(),
        other => vec![escaped(format_args!("{prefix}{}", spelled(other)))],
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
