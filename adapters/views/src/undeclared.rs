//! Programs that swap tokens and have no venue.

use kb_sol_engine::read::UndeclaredProgram;
use serde_json::{Value, json};

/// An item of `programs --undeclared --json`.
pub fn undeclared_json(program: &UndeclaredProgram) -> Value {
    json!({
        "program_id": program.program_id,
        "volume_usd": program.volume_usd.map(|usd| usd.to_f64()),
        "trade_count": program.trade_count,
        "unvalued_count": program.unvalued_count,
        "last_slot": program.last_slot,
        "sample_signature": program.sample_signature,
    })
}
