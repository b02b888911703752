//! Tokens as people see them: with the symbol that they claim, and with amounts scaled as wallets scale them.
//!
//! Only a well-known mint is shown by its symbol alone. Any other symbol stands in quotes after its mint.

use std::collections::BTreeMap;

use kb_sol_engine::materialize::{Derived, MetadataEvent, Pair};
use kb_sol_engine::read::{self, TokenDisplay};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{Multiplier, Pubkey, StoreError};

use super::markets::{amount, price, short};
use super::names;
use crate::output::escaped;

/// In characters.
pub(super) const LONGEST_SYMBOL: usize = 12;

#[derive(serde::Serialize)]
pub(crate) struct Tokens(BTreeMap<Pubkey, TokenDisplay>);

impl Tokens {
    /// What the store knows of `mints` now.
    pub(crate) fn read(
        storage: &dyn Storage,
        mints: impl IntoIterator<Item = Pubkey>,
    ) -> Result<Self, StoreError> {
        read::token_displays(storage, &mints.into_iter().collect(), jiff::Timestamp::now().as_second())
            .map(Self)
    }

    /// What one transaction says, with no store.
    pub(crate) fn of_transaction(transaction: &Derived, revealed: &[Multiplier]) -> Self {
        let mut tokens = BTreeMap::<_, TokenDisplay>::new();
        for event in transaction.rows::<MetadataEvent>() {
            let Some(token) = event.mint.map(|mint| tokens.entry(mint).or_default()) else { continue };
            token.name = event.name.clone().or(token.name.take());
            token.symbol = event.symbol.clone().or(token.symbol.take());
            token.multiplier =
                event.multiplier.filter(|_| event.effective_time <= event.block_time).or(token.multiplier);
        }
        for multiplier in revealed {
            tokens.entry(multiplier.mint()).or_default().multiplier = Some(multiplier.get());
        }
        Self(tokens)
    }

    pub(super) fn get(&self, mint: &Pubkey) -> Option<&TokenDisplay> {
        self.0.get(mint)
    }

    /// The two ends of the mint, and what it calls itself.
    pub(super) fn short(&self, mint: &Pubkey) -> String {
        self.labelled(mint, &short(mint))
    }

    /// The same with the whole mint.
    pub(super) fn full(&self, mint: &Pubkey) -> String {
        self.labelled(mint, names::symbol_of(mint).unwrap_or(mint.as_str()))
    }

    /// The same for a balance, where `None` is SOL itself, which differs from wrapped SOL.
    pub(super) fn asset(&self, mint: Option<&Pubkey>) -> String {
        mint.map_or("SOL".into(), |mint| self.labelled(mint, names::or_address(mint)))
    }

    fn labelled(&self, mint: &Pubkey, address: &str) -> String {
        let token = self.0.get(mint).filter(|_| names::symbol_of(mint).is_none());
        let claims = token.into_iter().flat_map(|token| [&token.symbol, &token.name]).flatten();
        let claim = claims.map(|claim| claim.trim()).find(|claim| !claim.is_empty());
        let parts = [
            Some(address.to_owned()),
            claim.map(|claim| quoted(claim, LONGEST_SYMBOL)),
            self.multiplier(mint).map(|multiplier| format!("(×{})", six_digits(multiplier))),
        ];
        Vec::from_iter(parts.into_iter().flatten()).join(" ")
    }

    fn multiplier(&self, mint: &Pubkey) -> Option<f64> {
        self.0.get(mint)?.multiplier.filter(|multiplier| *multiplier != 1.0)
    }

    /// Base units, times the mint's multiplier if it has one.
    pub(super) fn scaled(&self, mint: Option<&Pubkey>, units: i128) -> i128 {
        mint.and_then(|mint| self.multiplier(mint))
            .map_or(units, |multiplier| (units as f64 * multiplier).round() as i128)
    }

    /// Whole tokens, or plain base units without the decimals.
    pub(super) fn amount(&self, mint: &Pubkey, units: impl Into<i128>, decimals: Option<u8>) -> String {
        amount(self.scaled(decimals.and(Some(mint)), units.into()), decimals)
    }

    pub(super) fn price(&self, pair: Pair, unscaled: Option<f64>) -> String {
        let [base, quote] = pair.mints().map(|mint| self.multiplier(&mint).unwrap_or(1.0));
        price(unscaled.map(|unscaled| unscaled * quote / base))
    }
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
    let warning = if names::mint_of(text.trim()).is_some() { " (lookalike)" } else { "" };
    format!("\"{}{rest}\"{warning}", escaped(kept.replace('\\', "\\\\").replace('"', "\\\"")))
}
