//! Tokens as people see them: with the symbol that they claim, and with amounts scaled as wallets scale them.

use std::collections::BTreeMap;

use kb_sol_engine::materialize::{Derived, MetadataEvent, Pair};
use kb_sol_engine::read::{self, TokenDisplay};
use kb_sol_engine::store::Storage;
use kb_sol_engine::{Multiplier, Pubkey, StoreError};

use crate::names;
use crate::text::{amount, price};

/// How some tokens are shown.
#[derive(Debug, serde::Serialize)]
pub struct Tokens(BTreeMap<Pubkey, TokenDisplay>);

impl Tokens {
    /// What the store knows of `mints` now.
    pub fn read(storage: &dyn Storage, mints: impl IntoIterator<Item = Pubkey>) -> Result<Self, StoreError> {
        read::token_displays(storage, &mints.into_iter().collect(), jiff::Timestamp::now().as_second())
            .map(Self)
    }

    /// What one transaction says, with no store.
    pub fn of_transaction(transaction: &Derived, revealed: &[Multiplier]) -> Self {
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

    /// What is known of one.
    pub fn get(&self, mint: &Pubkey) -> Option<&TokenDisplay> {
        self.0.get(mint)
    }

    /// Its symbol or else its name, which anyone can give any token. A well-known mint needs none.
    pub fn claim(&self, mint: &Pubkey) -> Option<&str> {
        let token = self.get(mint).filter(|_| names::symbol_of(mint).is_none())?;
        [&token.symbol, &token.name]
            .into_iter()
            .flatten()
            .map(|claim| claim.trim())
            .find(|claim| !claim.is_empty())
    }

    /// What its amounts are multiplied by, unless that is 1.
    pub fn multiplier(&self, mint: &Pubkey) -> Option<f64> {
        self.get(mint)?.multiplier.filter(|multiplier| *multiplier != 1.0)
    }

    /// The same, or 1.
    pub fn scale(&self, mint: &Pubkey) -> f64 {
        self.multiplier(mint).unwrap_or(1.0)
    }

    /// Whole tokens, or plain base units without the decimals.
    pub fn amount(&self, mint: &Pubkey, units: impl Into<i128>, decimals: Option<u8>) -> String {
        self.asset_amount(Some(mint), units.into(), decimals)
    }

    /// The same where there may be no mint, as for SOL itself.
    pub fn asset_amount(&self, mint: Option<&Pubkey>, units: i128, decimals: Option<u8>) -> String {
        let Some((multiplier, places)) = mint.and_then(|mint| self.multiplier(mint)).zip(decimals) else {
            return amount(units, decimals);
        };
        match (units as f64 * multiplier).round() {
            scaled if scaled.abs() < i128::MAX as f64 => amount(scaled as i128, decimals),
            // The product may not even fit a float, so the exponents are added apart.
            _ => {
                let shift = multiplier.log10().floor() as i32;
                let rest = format!("{:.5e}", units as f64 * (multiplier / 10_f64.powi(shift)));
                let (digits, exponent) = rest.split_once('e').unwrap_or((&rest, "0"));
                format!("{digits}e{}", exponent.parse::<i32>().unwrap_or(0) + shift - i32::from(places))
            }
        }
    }

    /// The same with `+` before a gain.
    pub fn change(&self, mint: Option<&Pubkey>, delta: i128, decimals: u8) -> String {
        format!("{}{}", if delta > 0 { "+" } else { "" }, self.asset_amount(mint, delta, Some(decimals)))
    }

    /// The price of one scaled token in the other.
    pub fn price(&self, pair: Pair, unscaled: Option<f64>) -> String {
        price(unscaled.map(|unscaled| unscaled * self.scale(&pair.quote_mint) / self.scale(&pair.base_mint)))
    }
}
