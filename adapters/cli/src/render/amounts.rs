//! Exact numbers, spelled for reading.

use kb_sol_engine::materialize::WholeAmount;

pub(super) const SOL_DECIMALS: u8 = 9;

/// Base units with the decimal point put in: 1500 with 3 decimals is `1.5`.
pub(super) fn with_decimals(amount: impl Into<i128>, decimals: u8) -> String {
    let amount = amount.into();
    format!("{}{}", if amount < 0 { "-" } else { "" }, WholeAmount::new(amount.unsigned_abs(), decimals))
}

pub(super) fn signed(delta: i128, decimals: u8) -> String {
    format!("{}{}", if delta > 0 { "+" } else { "" }, with_decimals(delta, decimals))
}

pub(super) fn sol(lamports: u64) -> String {
    format!("{} SOL", with_decimals(lamports, SOL_DECIMALS))
}

#[cfg(test)]
mod tests {
    use super::with_decimals;

    #[test]
    fn no_digit_is_lost_or_invented() {
        assert_eq!(with_decimals(1500, 3), "1.5");
        assert_eq!(with_decimals(-5000, 9), "-0.000005");
        assert_eq!(with_decimals(100, 0), "100");
        assert_eq!(with_decimals(0, 6), "0");
        assert_eq!(with_decimals(u64::MAX, 9), "18446744073.709551615");
        assert_eq!(with_decimals(1, 255), format!("0.{}1", "0".repeat(254)));
    }
}
