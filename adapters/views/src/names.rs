//! The names of well-known addresses.

use std::sync::LazyLock;

use kb_sol_engine::materialize::{QUOTES, WRAPPED_SOL};
use kb_sol_engine::{Pubkey, programs};
use unicode_normalization::UnicodeNormalization;

use crate::text::is_control;

/// A symbol is shown cut to so many characters.
pub const LONGEST_SYMBOL: usize = 12;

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

/// Whether a token that calls itself `symbol` could pass for one of those, or for its wrapped form. So could one whose
/// symbol only starts that way, if the rest is pushed out of sight.
pub fn is_lookalike(symbol: &str) -> bool {
    static KNOWN: LazyLock<Vec<String>> =
        LazyLock::new(|| QUOTES.iter().map(|(known, _)| skeleton(known)).collect());
    let is_known =
        |own: &str| KNOWN.iter().any(|known| own == known || own.strip_prefix('w') == Some(known.as_str()));
    let start = String::from_iter(symbol.chars().take(LONGEST_SYMBOL));
    is_known(&skeleton(symbol)) || is_known(&skeleton(&start))
}

/// The letters and digits that can be seen, with one spelling for all that look alike in either case.
fn skeleton(text: &str) -> String {
    let plain = String::from_iter(text.chars().filter(|c| !is_control(*c)).nfkd());
    let fold = |text: &str| String::from_iter(unicode_security::skeleton(text)).to_lowercase();
    // A capital I has become an l by now, and a small one has not.
    fold(&fold(&plain)).replace('i', "l").chars().filter(|c| c.is_alphanumeric()).collect()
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

#[cfg(test)]
mod tests {
    use super::is_lookalike;

    #[test]
    fn a_symbol_is_compared_as_it_looks() {
        let disguised = "USD\u{421}|USDC\u{200b}|USDC\u{fe0f}|USDC\u{3164}|$USDC|wSOL|ＵＳＤＴ|S0L|ÚSDC|U S D C|inf|MSOL|USDC        x";
        for symbol in disguised.split('|') {
            assert!(is_lookalike(symbol), "{symbol:?}");
        }
        for symbol in ["", "$", "w", "BONK", "SOLO", "USD", "USDC2", "SOL猫"] {
            assert!(!is_lookalike(symbol), "{symbol:?}");
        }
    }
}
