//! Tokens on a terminal.
//!
//! Only a well-known mint is shown by its symbol alone. Any other symbol stands in quotes after its mint.

use kb_sol_engine::Pubkey;
pub(super) use kb_sol_views::names::LONGEST_SYMBOL;
use kb_sol_views::text::{escaped, price, short};
use kb_sol_views::{Tokens, names};

pub(super) trait Labels {
    /// The two ends of the mint, and what it calls itself.
    fn short(&self, mint: &Pubkey) -> String;

    /// The same with the whole mint.
    fn full(&self, mint: &Pubkey) -> String;

    /// The same for a balance, where `None` is SOL itself, which differs from wrapped SOL.
    fn asset(&self, mint: Option<&Pubkey>) -> String;
}

impl Labels for Tokens {
    fn short(&self, mint: &Pubkey) -> String {
        labelled(self, mint, &short(mint))
    }

    fn full(&self, mint: &Pubkey) -> String {
        labelled(self, mint, names::symbol_of(mint).unwrap_or(mint.as_str()))
    }

    fn asset(&self, mint: Option<&Pubkey>) -> String {
        mint.map_or("SOL".into(), |mint| labelled(self, mint, names::or_address(mint)))
    }
}

fn labelled(tokens: &Tokens, mint: &Pubkey, address: &str) -> String {
    let parts = [
        Some(address.to_owned()),
        tokens.claim(mint).map(|claim| quoted(claim, LONGEST_SYMBOL)),
        tokens.multiplier(mint).map(|multiplier| format!("(×{})", six_digits(multiplier))),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

fn six_digits(number: f64) -> String {
    let text = price(Some(number));
    if text.contains('.') && !text.contains('e') {
        text.trim_end_matches('0').trim_end_matches('.').into()
    } else {
        text
    }
}

/// What a token calls itself, cut to `longest` characters. It cannot close its own quotes, or pass for a well-known one.
pub(super) fn quoted(text: &str, longest: usize) -> String {
    let kept = String::from_iter(text.chars().take(longest));
    let rest = if kept.len() < text.len() { "…" } else { "" };
    let warning = if names::is_lookalike(text) { " (lookalike)" } else { "" };
    format!("\"{}{rest}\"{warning}", escaped(kept.replace('\\', "\\\\").replace('"', "\\\"")))
}
