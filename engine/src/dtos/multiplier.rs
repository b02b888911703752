//! What a source's display amounts reveal of a token whose display is scaled.

use serde::{Deserialize, Serialize};

use crate::Pubkey;
use crate::canonical::model::TokenBalance;
use crate::programs::TOKEN_2022;

/// A display amount is rounded to a base unit, and clients may cut it to six digits. So a ratio counts only if it comes
/// from this many base units or more, and differs from 1 by more than one part in as many.
const RESOLUTION: f64 = 100_000.0;

/// What wallets multiply a Token-2022 mint's amounts by.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Multiplier {
    mint: Pubkey,
    multiplier: f64,
}

/// It is never NaN.
impl Eq for Multiplier {}

impl Multiplier {
    /// `None` unless `multiplier` is positive and normal, as Token-2022 requires.
    pub fn new(mint: Pubkey, multiplier: f64) -> Option<Self> {
        (multiplier.is_normal() && multiplier > 0.0).then_some(Self { mint, multiplier })
    }

    /// The token.
    pub fn mint(self) -> Pubkey {
        self.mint
    }

    /// The number.
    pub fn get(self) -> f64 {
        self.multiplier
    }

    /// The multipliers that a transaction's token balances reveal, given the `uiAmountString` of each.
    ///
    /// Many nodes ignore the scaling, so a balance that is shown unscaled reveals nothing. Of a mint's others, the
    /// largest gives the most digits.
    pub fn revealed_by<'a>(
        balances: impl IntoIterator<Item = (&'a TokenBalance, Option<&'a str>)>,
    ) -> Vec<Self> {
        let of_2022 = balances.into_iter().filter(|(balance, _)| balance.program_id == Some(TOKEN_2022));
        let mut found: Vec<_> = of_2022
            .filter_map(|(balance, shown)| Some((balance.amount.0, Self::of(balance, shown?.parse().ok()?)?)))
            .collect();
        found.sort_by_key(|(amount, found)| (found.mint, std::cmp::Reverse(*amount)));
        found.dedup_by_key(|(_, found)| found.mint);
        found.into_iter().map(|(_, found)| found).collect()
    }

    /// The shortest number that explains `shown`.
    fn of(balance: &TokenBalance, shown: f64) -> Option<Self> {
        let (units, shown_units) = (balance.amount.0 as f64, shown * 10f64.powi(balance.decimals.into()));
        let ratio = shown_units / units;
        if units.min(shown_units) < RESOLUTION || (ratio - 1.0).abs() * RESOLUTION <= 1.0 {
            return None;
        }
        let mut rounded = (0..15).filter_map(|digits| format!("{ratio:.digits$e}").parse::<f64>().ok());
        let shortest = rounded.find(|candidate| (units * candidate - shown_units).abs() < 1.0);
        Self::new(balance.mint, shortest.unwrap_or(ratio))
    }
}

#[derive(Deserialize)]
struct Unchecked {
    mint: Pubkey,
    multiplier: f64,
}

impl TryFrom<Unchecked> for Multiplier {
    type Error = &'static str;

    fn try_from(Unchecked { mint, multiplier }: Unchecked) -> Result<Self, Self::Error> {
        Self::new(mint, multiplier).ok_or("a multiplier must be above 0")
    }
}
