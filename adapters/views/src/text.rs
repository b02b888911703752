//! Numbers, times and on-chain text, spelled for reading.

use std::fmt::Display;

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::WholeAmount;

use crate::names;

/// Lamports have so many decimals.
pub const SOL_DECIMALS: u8 = 9;

/// Whether a terminal would act on `c`, or it would reorder the text around it.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from the chain or from a file, made safe to show on one line.
pub fn escaped(text: impl Display) -> String {
    let mut safe = String::new();
    for c in text.to_string().chars() {
        if is_control(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// `1 trade` or `2 trades`, for `noun` in the singular.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {}", plural(count, noun))
}

/// The same without the number.
pub fn plural(count: u64, noun: &str) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

/// Base units with the decimal point put in: 1500 with 3 decimals is `1.5`.
pub fn with_decimals(amount: impl Into<i128>, decimals: u8) -> String {
    let amount = amount.into();
    format!("{}{}", if amount < 0 { "-" } else { "" }, WholeAmount::new(amount.unsigned_abs(), decimals))
}

/// The same with `+` before a gain.
pub fn signed(delta: i128, decimals: u8) -> String {
    format!("{}{}", if delta > 0 { "+" } else { "" }, with_decimals(delta, decimals))
}

/// Whole tokens, or plain base units without the decimals.
pub fn amount(units: impl Into<i128>, decimals: Option<u8>) -> String {
    let units = units.into();
    decimals.map_or_else(|| format!("{units} units"), |decimals| with_decimals(units, decimals))
}

/// Six significant digits.
pub fn price(price: Option<f64>) -> String {
    let Some(price) = price else { return "-".into() };
    match price.log10().floor() as i32 {
        magnitude @ -9..=14 => format!("{price:.*}", (5 - magnitude).max(0) as usize),
        _ => format!("{price:.5e}"),
    }
}

/// Seconds since 1970 in ISO 8601.
pub fn time(seconds: i64) -> String {
    jiff::Timestamp::from_second(seconds).map_or_else(|_| seconds.to_string(), |time| time.to_string())
}

/// A well-known mint's symbol, or else the two ends of the key.
pub fn short(key: &Pubkey) -> String {
    let text = key.as_str();
    names::symbol_of(key).map_or_else(|| format!("{}…{}", &text[..5], &text[text.len() - 4..]), String::from)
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
