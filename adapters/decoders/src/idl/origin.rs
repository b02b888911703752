//! Tells the IDLs of other frameworks from Anchor's.
//!
//! A legacy IDL lists no discriminators, so one written for a program that has other ones would load and
//! then decode nothing.

use kb_sol_engine::Pubkey;
use serde_json::Value;

use super::error::IdlError;
use super::json::list;
use crate::venues::RAYDIUM_AMM_V4;

pub(super) fn check(idl: &Value, program: Option<&Pubkey>) -> Result<(), IdlError> {
    let instructions = list(idl, "instructions")?;
    let reason = if idl["kind"] == "rootNode" {
        "it is in Codama's format"
    } else if instructions.iter().any(|instruction| instruction["discriminator"].is_array()) {
        return Ok(());
    } else if idl["metadata"]["origin"] == "shank"
        || instructions.iter().any(|instruction| !instruction["discriminant"].is_null())
    {
        "it is in Shank's format"
    } else if idl["name"] == "raydium_amm" || program == Some(&RAYDIUM_AMM_V4) {
        // Its makers publish an IDL in Anchor's legacy format. Nothing in it but its name gives it away.
        "Raydium AMM v4 starts an instruction with one byte, not with a hash of its name"
    } else {
        return Ok(());
    };
    Err(IdlError::NotAnchor(reason.into()))
}
