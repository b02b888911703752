//! The names of well-known addresses.

use kb_sol_engine::materialize::{QUOTES, WRAPPED_SOL};
use kb_sol_engine::{Pubkey, programs};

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

pub(crate) fn mint_of(symbol: &str) -> Option<Pubkey> {
    QUOTES.iter().find(|(known, _)| known.eq_ignore_ascii_case(symbol)).map(|(_, mint)| *mint)
}

pub(super) fn symbol_of(mint: &Pubkey) -> Option<&'static str> {
    QUOTES.iter().find(|(_, known)| known == mint).map(|(symbol, _)| *symbol)
}

pub(crate) fn of(address: &Pubkey) -> Option<&'static str> {
    let without_decoder = WITHOUT_DECODER.iter().find(|(known, _)| known == address).map(|(_, name)| *name);
    kb_sol_decoders::program_title(address).or(without_decoder).or_else(|| symbol_of(address))
}

pub(super) fn or_address(address: &Pubkey) -> &str {
    of(address).unwrap_or(address.as_str())
}
