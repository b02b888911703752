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

/// The mint of a well-known quote, by its symbol in any case.
pub fn mint_of(symbol: &str) -> Option<Pubkey> {
    QUOTES.iter().find(|(known, _)| known.eq_ignore_ascii_case(symbol)).map(|(_, mint)| *mint)
}

/// Whether a token that calls itself `symbol` could pass for one of those.
pub fn is_lookalike(symbol: &str) -> bool {
    mint_of(symbol.trim()).is_some()
}

/// The symbol of a well-known quote.
pub fn symbol_of(mint: &Pubkey) -> Option<&'static str> {
    QUOTES.iter().find(|(_, known)| known == mint).map(|(symbol, _)| *symbol)
}

/// The name of a well-known program or mint.
pub fn of(address: &Pubkey) -> Option<&'static str> {
    let without_decoder = WITHOUT_DECODER.iter().find(|(known, _)| known == address).map(|(_, name)| *name);
    kb_sol_decoders::program_title(address).or(without_decoder).or_else(|| symbol_of(address))
}

/// That, or else the address.
pub fn or_address(address: &Pubkey) -> &str {
    of(address).unwrap_or(address.as_str())
}
