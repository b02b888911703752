//! Small edits to a reply that mostly keep its shape, so that they reach extraction.

use arbitrary::{Result, Unstructured};
use kb_sol_testkit::builder::{COMPUTE_BUDGET, ED25519, TOKEN, TOKEN_2022};
use serde_json::{Value, json};

const NUMBERS: [u64; 10] = [0, 1, 2, 127, 128, 255, 256, u32::MAX as u64, 1 << 53, u64::MAX];
const TEXTS: [&str; 9] = [
    "",
    "\0",
    "Log truncated",
    "18446744073709551615",
    "BPFLoaderUpgradeab1e11111111111111111111111",
    COMPUTE_BUDGET,
    ED25519,
    TOKEN,
    TOKEN_2022,
];
const ERRORS: [&str; 4] = ["AccountNotFound", "UnbalancedTransaction", "BorshIoError", "NotKnownToday"];

pub(crate) fn apply(reply: &mut Value, choices: &mut Unstructured<'_>) -> Result<()> {
    if choices.ratio(1, 16)? {
        let (name, index) = (choices.choose(&ERRORS)?, choices.int_in_range(0..=12)?);
        if let Some(error) = reply.pointer_mut("/meta/err") {
            *error = choices.choose_iter([
                json!(name),
                json!({"InstructionError": [index, name]}),
                json!(null),
            ])?;
        }
        return Ok(());
    }
    let part = choices.choose(&["/meta", "/meta/innerInstructions", "/meta/logMessages", "/transaction"])?;
    reply.pointer_mut(part).map_or(Ok(()), |value| edit(value, choices))
}

fn edit(value: &mut Value, choices: &mut Unstructured<'_>) -> Result<()> {
    let roll = choices.int_in_range(0..=15)?;
    match value {
        _ if roll == 15 => *value = Value::Null,
        Value::Object(map) => edit(choices.choose_iter(map.values_mut())?, choices)?,
        Value::Array(items) => {
            let (a, b) = (choices.choose_index(items.len())?, choices.choose_index(items.len())?);
            match roll {
                0 => drop(items.remove(a)),
                1 => items.insert(a, items[b].clone()),
                2 => items[a] = items[b].clone(),
                3 => items.swap(a, b),
                4 => items.truncate(a),
                _ => edit(&mut items[a], choices)?,
            }
        }
        Value::String(_) if roll < 8 => *value = json!(choices.choose(&TEXTS)?),
        Value::String(text) => {
            let mut characters: Vec<_> = text.chars().collect();
            *choices.choose_iter(&mut characters)? = char::from(choices.arbitrary::<u8>()?);
            *text = characters.into_iter().collect();
        }
        _ if roll < 4 => *value = json!(choices.choose(&NUMBERS)?),
        _ => *value = json!(value.as_u64().unwrap_or(0).wrapping_add_signed(choices.int_in_range(-3..=3)?)),
    }
    Ok(())
}
