//! Which slots have been acquired, as spans that do not overlap.

use std::ops::RangeInclusive;

use crate::Signature;

/// The reason of slots that no source has been asked for yet.
pub(crate) const NOT_FETCHED: &str = "not_fetched";

text_enum! {
    /// What is known of a span's slots.
    pub enum SpanState {
        /// All that they hold for the scope is stored.
        Covered = "covered",
        /// They have no block, as a later block's parent proves.
        Skipped = "skipped",
        /// They were asked for and are not stored: a gap.
        Missing = "missing",
    }
}

/// A run of slots in one state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    /// The slots.
    pub slots: RangeInclusive<u64>,
    /// Their state.
    pub state: SpanState,
    /// Why they are missing.
    pub reason: Option<String>,
    /// A signature in the span, after which an address's history goes on to the slots below it.
    pub cursor: Option<Signature>,
}

impl Span {
    pub(crate) fn new(slots: RangeInclusive<u64>, state: SpanState) -> Self {
        Self { slots, state, reason: None, cursor: None }
    }

    pub(crate) fn missing(slots: RangeInclusive<u64>, reason: &str) -> Self {
        Self { reason: Some(reason.into()), ..Self::new(slots, SpanState::Missing) }
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.state != SpanState::Missing
    }
}

/// The span that holds `slot`. `spans` are in order.
pub(crate) fn at(spans: &[Span], slot: u64) -> Option<&Span> {
    spans
        .get(spans.partition_point(|span| *span.slots.end() < slot))
        .filter(|span| span.slots.contains(&slot))
}

/// Lays `new` over `old`, and joins neighbours that are alike. What is settled stays so, but for a reset.
/// Both are in order.
pub fn overlay(old: &[Span], new: &[Span], is_reset: bool) -> Vec<Span> {
    let mut cuts: Vec<_> =
        old.iter().chain(new).flat_map(|span| [*span.slots.start(), span.slots.end() + 1]).collect();
    cuts.sort_unstable();
    cuts.dedup();

    let mut spans: Vec<Span> = Vec::new();
    for &[first, next] in cuts.array_windows() {
        let before = at(old, first);
        let Some(span) = before.filter(|span| span.is_settled() && !is_reset).or(at(new, first)).or(before)
        else {
            continue;
        };
        // A cursor leads past its whole span, and so too far for the upper part alone.
        let cursor = span.cursor.filter(|_| *span.slots.start() == first);
        match spans.last_mut() {
            Some(last)
                if last.slots.end() + 1 == first
                    && (last.state, &last.reason) == (span.state, &span.reason) =>
            {
                (last.slots, last.cursor) = (*last.slots.start()..=next - 1, last.cursor.or(cursor));
            }
            _ => spans.push(Span { slots: first..=next - 1, cursor, ..span.clone() }),
        }
    }
    spans
}

/// The parts of `slots` that are neither covered nor skipped, in order.
pub(crate) fn unsettled(slots: &RangeInclusive<u64>, spans: &[Span]) -> Vec<RangeInclusive<u64>> {
    let (mut parts, mut first) = (Vec::new(), *slots.start());
    for span in spans.iter().filter(|span| span.is_settled()) {
        if first < *span.slots.start() {
            parts.push(first..=(span.slots.start() - 1).min(*slots.end()));
        }
        first = first.max(span.slots.end() + 1);
    }
    parts.push(first..=*slots.end());
    parts.retain(|part| !part.is_empty());
    parts
}
