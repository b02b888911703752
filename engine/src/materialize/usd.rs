//! Dollar amounts, and the dollar price of a quote.

use std::fmt;
use std::str::FromStr;

use super::pair::QUOTES;
use super::venue::WRAPPED_SOL;
use super::whole::WholeAmount;
use crate::{ParseError, Pubkey};

/// An amount of US dollars, in millionths.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Usd(pub i128);

impl Usd {
    /// The digits after the point.
    pub const DECIMALS: u8 = 6;

    /// So many whole dollars.
    pub const fn whole(dollars: i64) -> Self {
        Self(dollars as i128 * 1_000_000)
    }

    /// In whole dollars.
    pub fn to_f64(self) -> f64 {
        self.0 as f64 / 1e6
    }

    pub(crate) fn saturating_add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        f.pad(&format!("{sign}{}", WholeAmount::new(self.0.unsigned_abs(), Self::DECIMALS)))
    }
}

impl FromStr for Usd {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let millionths = digits.parse().ok().and_then(|amount: WholeAmount| amount.to_units(Self::DECIMALS));
        let millionths = millionths.and_then(|number| i128::try_from(number).ok());
        millionths.map(|number| Self(sign * number)).ok_or(ParseError::expected("dollars, such as 12.5"))
    }
}

/// What one of the [`QUOTES`] is worth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct UsdPrice {
    /// Billionths of a dollar for one whole token.
    billionths: i128,
    decimals: u8,
}

impl UsdPrice {
    const BILLION: i128 = 1_000_000_000;

    /// A price is stored as a float, which gives back exactly the billionths of any below a million dollars.
    fn new(mint: Pubkey, billionths: i128) -> Option<Self> {
        let decimals = decimals_of(mint)?;
        (1..1_000_000 * Self::BILLION).contains(&billionths).then_some(Self { billionths, decimals })
    }

    pub(crate) fn from_f64(mint: Pubkey, dollars: f64) -> Option<Self> {
        Self::new(mint, (dollars * Self::BILLION as f64).round() as i128)
    }

    /// One dollar, if `mint` is a stablecoin.
    pub(crate) fn at_par(mint: Pubkey) -> Option<Self> {
        Self::new(mint, Self::BILLION).filter(|_| is_stablecoin(mint))
    }

    /// Dollars for one whole token.
    pub fn to_f64(self) -> f64 {
        self.billionths as f64 / Self::BILLION as f64
    }

    /// What so many base units are worth, to the nearest millionth of a dollar, unless that overflows.
    pub fn value_of(self, base_units: i128) -> Option<Usd> {
        // Billionths times base units, over this, are millionths. Halves go away from zero.
        let (product, scale) =
            (base_units.checked_mul(self.billionths)?, 1000 * 10i128.pow(self.decimals.into()));
        Some(Usd(product.checked_add(product.signum() * (scale / 2))? / scale))
    }
}

pub(super) fn is_stablecoin(mint: Pubkey) -> bool {
    QUOTES.iter().take_while(|(_, quote)| *quote != WRAPPED_SOL).any(|(_, quote)| *quote == mint)
}

// The view `kb_sol_catalog_quotes` says the same to SQL.
pub(super) fn decimals_of(mint: Pubkey) -> Option<u8> {
    let (symbol, _) = QUOTES.iter().find(|(_, quote)| *quote == mint)?;
    Some(if is_stablecoin(mint) && *symbol != "USDe" { 6 } else { 9 })
}
