//! The stored spans of acquired slots.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;

use super::{Query, Result, Session, settings};
use crate::Signature;
use crate::acquisition::coverage::{Span, SpanState, overlay};

/// The setting that has the last slot from which `prune` has deleted a transaction. Spans stay covered.
pub(crate) const PRUNED_THROUGH: &str = "pruned_through";

crate::row! {
    pub(crate) struct SpanRow in "kb_sol_ops_slot_coverage" standalone {
        pub(crate) scope: String,
        pub(crate) first_slot: u64,
        pub(crate) last_slot: u64,
        pub(crate) state: SpanState,
        pub(crate) reason: Option<String>,
        cursor_signature: Option<Signature>,
    }
}

/// Coverage that commits with the rows. The spans are in order.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Progress<'a> {
    pub(crate) scope: &'a str,
    pub(crate) spans: &'a [Span],
    /// Whether they replace even what is covered.
    pub(crate) is_reset: bool,
}

fn of_scope(scope: &str) -> Query {
    Query::of::<SpanRow>().equal(SpanRow::scope, &scope.to_owned())
}

/// The spans of `scope` that touch `slots`, in order.
pub(crate) fn spans(
    session: &mut dyn Session,
    scope: &str,
    slots: &RangeInclusive<u64>,
) -> Result<Vec<Span>> {
    // Spans do not overlap, so those that touch a range end inside it, but for the last.
    let ending_in = |slots| of_scope(scope).within(SpanRow::last_slot, &slots).order(&[SpanRow::last_slot]);
    let mut rows: Vec<SpanRow> = session.fetch(&ending_in(slots.clone()))?;
    rows.extend(session.fetch(&ending_in(slots.end().saturating_add(1)..=u64::MAX).limit(1))?);
    Ok(rows.into_iter().filter(|row| row.first_slot <= *slots.end()).map(span).collect())
}

/// All the spans of those of `scopes` that have any, in order.
pub(crate) fn by_scope(
    session: &mut dyn Session,
    scopes: &BTreeSet<&String>,
) -> Result<HashMap<String, Vec<Span>>> {
    let query =
        Query::of::<SpanRow>().any_of(SpanRow::scope, scopes.iter().copied()).order(&[SpanRow::last_slot]);
    let mut spans = HashMap::<_, Vec<_>>::new();
    for row in session.fetch::<SpanRow>(&query)? {
        spans.entry(row.scope.clone()).or_default().push(span(row));
    }
    Ok(spans)
}

fn span(row: SpanRow) -> Span {
    Span {
        slots: row.first_slot..=row.last_slot,
        state: row.state,
        reason: row.reason,
        cursor: row.cursor_signature,
    }
}

pub(crate) fn record(session: &mut dyn Session, progress: Progress<'_>) -> Result<()> {
    let Progress { scope, spans: new, is_reset } = progress;
    let (Some(first), Some(last)) = (new.first(), new.last()) else { return Ok(()) };
    // Writing one row makes those that record coverage take turns.
    settings::set(session, "coverage_lock", "")?;
    let old = spans(session, scope, &(first.slots.start().saturating_sub(1)..=last.slots.end() + 1))?;
    session.remove(&of_scope(scope).any_of(SpanRow::last_slot, old.iter().map(|span| span.slots.end())))?;
    let row = |span: Span| SpanRow {
        scope: scope.into(),
        first_slot: *span.slots.start(),
        last_slot: *span.slots.end(),
        state: span.state,
        reason: span.reason,
        cursor_signature: span.cursor,
    };
    session.add(&Vec::from_iter(overlay(&old, new, is_reset).into_iter().map(row)))
}

/// Notes that transactions up to `slot` have been deleted.
pub(crate) fn note_pruned(session: &mut dyn Session, slot: u64) -> Result<()> {
    let before = settings::get(session, PRUNED_THROUGH)?.and_then(|slot| slot.parse().ok());
    settings::set(session, PRUNED_THROUGH, &slot.max(before.unwrap_or(0)).to_string())
}
