//! How the conditions of a filter are spelled, and which of them cannot go together.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, civil};
use kb_sol_engine::materialize::{INFERRED_SURFACE, Pair};
use kb_sol_engine::read::{self, MarketFilter};
use kb_sol_engine::{Pubkey, Stage, StoreError};

use crate::{ReadStore, Tokens, names, require_migrated};

/// An address, or a quote's symbol.
pub fn mint(text: &str) -> Result<Pubkey, &'static str> {
    names::mint_of(text)
        .or(text.parse().ok())
        .ok_or("expected a mint's address, or a quote's symbol such as SOL or USDC")
}

/// `BASE/QUOTE`.
pub fn pair(text: &str) -> Result<Pair, &'static str> {
    let (a, b) = text.split_once('/').ok_or("expected two mints with / between them")?;
    Ok(Pair { base_mint: mint(a)?, quote_mint: mint(b)? })
}

/// Seconds since 1970. A date or a time with no offset is in UTC, as block times are.
pub fn time(text: &str) -> Result<i64, &'static str> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<civil::DateTime>()?);
    let instant = || text.parse::<Timestamp>().or_else(|_| in_utc()).map(Timestamp::as_second).ok();
    let ago = || age(text).ok().map(|age| Timestamp::now().as_second().saturating_sub(age.as_secs()));
    // Other numbers are more likely a year, a date or milliseconds.
    let seconds = text.parse().ok().filter(|seconds| matches!(seconds, 0 | 100_000_000..100_000_000_000));
    (seconds.or_else(instant).or_else(ago))
        .ok_or("expected a date, a date and time, seconds since 1970, or an age such as 30min, 12h or 7d")
}

/// A [`duration`] that could be months long.
pub fn age(text: &str) -> Result<SignedDuration, &'static str> {
    if text.trim_end().ends_with(['m', 'M']) {
        return Err("m could be minutes or months; write min, or a number of days");
    }
    duration(text)
}

/// Such as `90s` or `2w`. It is not negative.
pub fn duration(text: &str) -> Result<SignedDuration, &'static str> {
    let exact = |span: jiff::Span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok();
    text.parse()
        .ok()
        .and_then(exact)
        .filter(|age| !age.is_negative())
        .ok_or("expected a time such as 500ms, 90s, 12h, 30d or 2w")
}

/// `A..B`, which is inclusive and may lack either end, or one slot.
pub fn slot_range(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let end = |text: &str, open| {
        if text.is_empty() { Ok(open) } else { text.parse().map_err(|_| "expected A..B or a slot") }
    };
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let range = end(first, 0)?..=end(last.trim_start_matches('='), u64::MAX)?;
    if range.is_empty() || text.is_empty() { Err("the range holds no slot") } else { Ok(range) }
}

/// Refuses a filter that would select nothing by mistake, and makes its bounds on amounts mean what tables show.
/// `spell` gives a member's name as the user wrote it.
pub fn prepare(
    store: &dyn ReadStore,
    filter: &mut MarketFilter,
    spell: fn(&str) -> String,
) -> Result<(), StoreError> {
    check(store, filter, spell)?;
    if let Some(mint) = filter.min_amount.or(filter.max_amount).and(filter.measured_mint()) {
        filter.amount_multiplier = Tokens::read(store, [mint])?.multiplier(&mint);
    }
    Ok(())
}

fn check(store: &dyn ReadStore, filter: &MarketFilter, spell: fn(&str) -> String) -> Result<(), StoreError> {
    let bounds = [
        (filter.until.is_none() || filter.since < filter.until, "since", "must be before", "until"),
        (
            filter.max_amount.is_none() || filter.min_amount <= filter.max_amount,
            "min_amount",
            "is above",
            "max_amount",
        ),
        (filter.max_usd.is_none() || filter.min_usd <= filter.max_usd, "min_usd", "is above", "max_usd"),
    ];
    if let Some((_, low, fault, high)) = bounds.into_iter().find(|(is_right, ..)| !is_right) {
        return Err(StoreError::rejected(format_args!("{} {fault} {}", spell(low), spell(high))));
    }
    if let Some(venue) = &filter.venue {
        let known = venues(store)?;
        if !known.contains(venue) {
            let known = Vec::from_iter(known).join(", ");
            return Err(StoreError::rejected(format_args!("{} must be one of: {known}", spell("venue"))));
        }
    }
    match filter.min_usd.or(filter.max_usd) {
        Some(_) => require_migrated(store, "dollar values"),
        None => Ok(()),
    }
}

fn venues(store: &dyn ReadStore) -> Result<BTreeSet<String>, StoreError> {
    let mut known = BTreeSet::from([INFERRED_SURFACE.to_owned()]);
    known.extend(kb_sol_decoders::venues().iter().map(|venue| venue.name().to_owned()));
    let registered = read::processors(store)?.into_iter();
    let venues = registered.filter(|own| own.stage == Stage::Materialization && !own.programs.is_empty());
    known.extend(venues.map(|own| own.surface));
    Ok(known)
}
