//! Numbers, times and on-chain text, spelled for reading.

use std::fmt::Display;

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::WholeAmount;

use crate::names;

/// Lamports have so many decimals.
pub const SOL_DECIMALS: u8 = 9;
/// With more decimals than this, an amount for people has an exponent in the place of its leading zeros.
const MOST_DECIMALS: u8 = 24;

/// Whether a terminal would act on `c`, or it would reorder the text around it, or it cannot be seen.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') || is_default_ignorable(c)
}

/// Unicode's property `Default_Ignorable_Code_Point`.
fn is_default_ignorable(c: char) -> bool {
    matches!(
        u32::from(c),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f | 0x200b..=0x200f
            | 0x202a..=0x202e | 0x2060..=0x206f | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0 | 0xfff0..=0xfff8
            | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff
    )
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
    let Some(decimals) = decimals else { return format!("{units} units") };
    match units.unsigned_abs().checked_ilog10().map(|places| places as u8) {
        Some(places) if decimals > MOST_DECIMALS && places < decimals => {
            format!("{}e-{}", with_decimals(units, places), decimals - places)
        }
        _ => with_decimals(units, decimals),
    }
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
    use super::{amount, escaped, with_decimals};

    #[test]
    fn absurd_decimals_give_an_exponent() {
        assert_eq!(amount(u64::MAX, Some(255)), "1.8446744073709551615e-236");
        assert_eq!([amount(-1500, Some(30)), amount(0, Some(255))], ["-1.5e-27", "0"]);
        assert_eq!(amount(1, Some(18)), "0.000000000000000001");
    }

    #[test]
    fn what_cannot_be_seen_is_escaped() {
        assert_eq!(escaped("é猫\u{200b}\u{fe0f}\u{3164}\u{e0041}"), r"é猫\u{200b}\u{fe0f}\u{3164}\u{e0041}");
    }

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
