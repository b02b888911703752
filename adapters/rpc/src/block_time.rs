//! A block's time, as nodes, clients and databases write it.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use kb_sol_engine::{BlockContext, scan};
use serde_json::Value;

/// Seconds since 1970, or `None` if `json` is no time after that.
pub(crate) fn read(json: &str) -> Option<i64> {
    let seconds = scan::whole(json).map(BlockContext::in_seconds).or_else(|| of_value(json));
    // Zero is what Go and protobuf write for a time that is not set.
    seconds.filter(|seconds| *seconds > 0)
}

fn of_value(json: &str) -> Option<i64> {
    let value: Value = serde_json::from_str(json).ok()?;
    // Protobuf wraps the number in a message.
    match value.get("timestamp").unwrap_or(&value) {
        Value::Number(number) => of_number(&number.to_string()),
        Value::String(text) => of_number(text.trim()).or_else(|| of_date(text.trim())),
        _ => None,
    }
}

/// Seconds, milliseconds, microseconds or nanoseconds.
fn of_number(text: &str) -> Option<i64> {
    let float = || text.parse().ok().filter(|float| (0.0..u64::MAX as f64).contains(float));
    text.parse().ok().or_else(|| float().map(|float: f64| float as u64)).map(BlockContext::in_seconds)
}

/// ISO 8601 or RFC 2822. A time with no offset is in UTC, as the chain's data is in warehouses and data frames.
fn of_date(text: &str) -> Option<i64> {
    let iso = text.strip_suffix(" UTC").unwrap_or(text);
    // SQL tools put a space before the offset.
    let iso = iso.replace(" +", "+").replace(" -", "-");
    // A date alone would pass for midnight.
    let in_utc =
        || TimeZone::UTC.to_timestamp(iso.parse::<DateTime>().ok().filter(|_| iso.contains(':'))?).ok();
    let in_mail = || jiff::fmt::rfc2822::parse(text).ok().map(|time| time.timestamp());
    iso.parse::<Timestamp>().ok().or_else(in_utc).or_else(in_mail).map(|time| time.as_second())
}
