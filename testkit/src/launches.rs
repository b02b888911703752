//! Calls that launch a coin, or change how one is shown.

use crate::builder::TOKEN_2022;
use crate::script::{Script, anchor};

/// Pump.fun, whose surface is `pump_fun`.
pub const PUMP_FUN: &str = "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P";
/// Meteora's bonding curves, whose surface is `meteora_dbc`.
pub const DBC: &str = "dbcij3LWUppWqq96dh6gJWwBifmcGfLSB5D4DuSMaqN";
/// Metaplex's token metadata.
pub const METAPLEX: &str = "metaqbxxUerdq28cj1RbAWkYQm3ybzjb6a8bt518x1s";

/// Borsh strings, one after the other.
pub fn texts(texts: &[&str]) -> Vec<u8> {
    texts.iter().flat_map(|text| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()).collect()
}

/// A script in which `user` creates `mint` on Pump.fun, with the curve `MINT/curve`.
pub fn pump_create(mint: &str, name: &str, symbol: &str) -> Script {
    let description = texts(&[name, symbol, "https://example.com/coin"]);
    Script::new("user")
        .call(
            PUMP_FUN,
            &format!("{mint} _ {mint}/curve _ _ _ _ user"),
            &anchor("global:create", &[&description]),
        )
        .call(METAPLEX, &format!("{mint}/metadata {mint}"), &[&[33][..], &description].concat())
        .end()
        .end()
}

/// Adds Metaplex's update of a metadata account, which does not name the mint.
pub fn rename(script: Script, account: &str, name: &str, symbol: &str) -> Script {
    script
        .call(METAPLEX, &format!("{account} user"), &[&[15, 1][..], &texts(&[name, symbol, ""])].concat())
        .end()
}

/// Adds Token-2022's update of one field: 0 is the name, 1 the symbol and 2 the URI.
pub fn set_field(script: Script, mint: &str, field: u8, text: &str) -> Script {
    let data = anchor("spl_token_metadata_interface:updating_field", &[&[field], &texts(&[text])]);
    script.call(TOKEN_2022, &format!("{mint} user"), &data).end()
}

/// Adds Token-2022's update of a multiplier, which takes effect at `time`.
pub fn set_multiplier(script: Script, mint: &str, multiplier: f64, time: i64) -> Script {
    let data = [&[43, 1][..], &multiplier.to_le_bytes(), &time.to_le_bytes()].concat();
    script.call(TOKEN_2022, &format!("{mint} user"), &data).end()
}
