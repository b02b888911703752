//! The names of well-known addresses.

use std::collections::HashMap;
use std::sync::LazyLock;

use kb_sol_engine::Pubkey;
use kb_sol_engine::internal::{USDC, USDT, WRAPPED_SOL, programs};

const SYMBOLS: [(&str, Pubkey); 3] = [("SOL", WRAPPED_SOL), ("USDC", USDC), ("USDT", USDT)];

const WITHOUT_DECODER: [(Pubkey, &str); 8] = [
    (programs::UPGRADEABLE_LOADER, "Upgradeable Loader"),
    (programs::ED25519, "Ed25519"),
    (programs::SECP256K1, "Secp256k1"),
    (programs::SECP256R1, "Secp256r1"),
    (programs::STAKE, "Stake"),
    (programs::VOTE, "Vote"),
    (programs::TOKEN_METADATA, "Token Metadata"),
    (WRAPPED_SOL, "wrapped SOL"),
];

static NAMES: LazyLock<HashMap<Pubkey, &str>> = LazyLock::new(|| {
    let mut names = HashMap::from(WITHOUT_DECODER);
    for decoder in kb_sol_decoders::built_in() {
        let title = title_of(decoder.surface());
        names.extend(decoder.programs().iter().filter_map(|program| Some((*program, title?))));
    }
    names
});

fn title_of(surface: &str) -> Option<&'static str> {
    Some(match surface {
        "system" => "System",
        "address_lookup_table" => "Address Lookup Table",
        "compute_budget" => "Compute Budget",
        "spl_token" => "SPL Token",
        "token_2022" => "Token-2022",
        "associated_token_account" => "Associated Token Account",
        "memo" => "Memo",
        "jupiter_v6" => "Jupiter v6",
        "pump_fun" => "Pump.fun",
        "pump_swap" => "PumpSwap",
        "raydium_amm_v4" => "Raydium AMM v4",
        "raydium_cpmm" => "Raydium CPMM",
        "raydium_clmm" => "Raydium CLMM",
        "raydium_launchlab" => "Raydium LaunchLab",
        "orca_whirlpool" => "Orca Whirlpool",
        "meteora_dlmm" => "Meteora DLMM",
        "meteora_damm_v1" => "Meteora DAMM v1",
        "meteora_damm_v2" => "Meteora DAMM v2",
        _ => return None,
    })
}

pub(crate) fn mint_of(symbol: &str) -> Option<Pubkey> {
    SYMBOLS.iter().find(|(known, _)| known.eq_ignore_ascii_case(symbol)).map(|(_, mint)| *mint)
}

pub(super) fn symbol_of(mint: &Pubkey) -> Option<&'static str> {
    SYMBOLS.iter().find(|(_, known)| known == mint).map(|(symbol, _)| *symbol)
}

pub(crate) fn of(address: &Pubkey) -> Option<&'static str> {
    NAMES.get(address).copied().or_else(|| symbol_of(address))
}

pub(super) fn or_address(address: &Pubkey) -> &str {
    of(address).unwrap_or(address.as_str())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_program_with_a_built_in_decoder_has_a_name() {
        for decoder in kb_sol_decoders::built_in() {
            assert!(
                decoder.programs().iter().all(|program| super::of(program).is_some()),
                "{}",
                decoder.name()
            );
        }
    }
}
