//! Exact amounts of whole tokens.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use crate::ParseError;

/// A number of whole tokens, such as `1.5`. Amounts compare exactly, whatever their decimals.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WholeAmount {
    /// It ends in no zero that `decimals` could drop.
    digits: u128,
    decimals: u8,
}

impl WholeAmount {
    /// So many base units of a token with these decimals.
    pub fn new(base_units: u128, decimals: u8) -> Self {
        let mut amount = Self { digits: base_units, decimals };
        while amount.decimals > 0 && amount.digits.is_multiple_of(10) {
            amount = Self { digits: amount.digits / 10, decimals: amount.decimals - 1 };
        }
        amount
    }

    /// In base units of a token with these decimals, if that is a whole number and fits.
    pub fn to_units(self, decimals: u8) -> Option<u128> {
        let shift = decimals.checked_sub(self.decimals)?;
        if self.digits == 0 { Some(0) } else { self.digits.checked_mul(10u128.checked_pow(shift.into())?) }
    }
}

impl Ord for WholeAmount {
    fn cmp(&self, other: &Self) -> Ordering {
        let decimals = self.decimals.max(other.decimals);
        // At most one is scaled up, and if that overflows it is the greater.
        let key = |amount: &Self| amount.to_units(decimals).map_or((true, 0), |units| (false, units));
        key(self).cmp(&key(other))
    }
}

impl PartialOrd for WholeAmount {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for WholeAmount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = usize::from(self.decimals);
        let digits = format!("{:0width$}", self.digits, width = decimals + 1);
        let (whole, fraction) = digits.split_at(digits.len() - decimals);
        f.pad(&format!("{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." }))
    }
}

impl FromStr for WholeAmount {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = [whole, fraction].concat();
        let amount = || Some(Self::new(digits.parse().ok()?, fraction.len().try_into().ok()?));
        (amount().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit())))
            .ok_or(ParseError::expected("a number such as 1000 or 0.5"))
    }
}

#[cfg(test)]
mod tests {
    use super::WholeAmount;

    #[test]
    fn amounts_compare_exactly_at_any_decimals() {
        let ascending = [(0, 255), (1, 255), (u128::MAX, 39), (15, 1), (1501, 3), (u128::MAX, 0)];
        assert!(
            ascending.map(|(units, decimals)| WholeAmount::new(units, decimals)).is_sorted_by(|a, b| a < b)
        );
        assert_eq!("01.50".parse(), Ok(WholeAmount::new(1500, 3)));
        for text in ["", ".", "-1", "+1", "1e3", "1.2.3", "1,5", &"9".repeat(40)] {
            assert!(text.parse::<WholeAmount>().is_err(), "{text}");
        }
    }
}
