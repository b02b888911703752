//! Counts of what is stored.

use std::collections::BTreeMap;

use diesel::dsl::{count_star, max, min, sql};
use diesel::prelude::*;
use diesel::sql_types::{BigInt, Bool};
use kb_sol_engine::internal::{GENESIS_HASH, SpanState, Stage, StoreStatusFields};
use kb_sol_engine::{Gap, StoreStatus};

use super::Conn;
use crate::entities::coverage::SpanRow;
use crate::schema::{ledger, observations, quarantine, raw_transactions as raw, slot_coverage as spans};

pub(crate) fn counts(conn: &mut Conn) -> QueryResult<StoreStatus> {
    let kinds = (raw::processing_state, raw::retention_state, raw::error_code);
    let groups = raw::table.group_by(kinds).select((kinds, count_star()));
    let groups = groups.load::<((String, String, Option<String>), i64)>(conn)?;
    let observations =
        observations::table.group_by(observations::status).select((observations::status, count_star()));
    let quarantine =
        quarantine::table.group_by(quarantine::reason).select((quarantine::reason, count_star()));
    let (first, last): (Option<i64>, Option<i64>) =
        raw::table.select((min(raw::slot), max(raw::slot))).get_result(conn)?;

    let processing_states = totals(groups.iter().map(|((state, ..), count)| (state.clone(), *count)));
    let fields = StoreStatusFields {
        transactions: processing_states.values().sum(),
        first_slot: first.map(i64::unsigned_abs),
        last_slot: last.map(i64::unsigned_abs),
        processing_states,
        retention_states: totals(groups.iter().map(|((_, state, _), count)| (state.clone(), *count))),
        failures: totals(groups.iter().filter_map(|((.., code), count)| Some((code.clone()?, *count)))),
        queued: totals(super::queue::counts(conn)?),
        stage_failures: stage_failures(conn)?,
        observations: totals(observations.load(conn)?),
        quarantine: totals(quarantine.load(conn)?),
        genesis_hash: super::acquisition::setting(conn, GENESIS_HASH)?,
        coverage: coverage(conn)?,
        gaps: gaps(conn)?,
    };
    Ok(fields.into())
}

fn stage_failures(conn: &mut Conn) -> QueryResult<BTreeMap<String, BTreeMap<String, u64>>> {
    // A partial index serves only a query whose text shows its condition.
    let failed = ledger::table
        .filter(sql::<Bool>("status = 'failed'").and(ledger::stage.ne(Stage::CoreExtraction.as_str())));
    let groups = failed.group_by((ledger::stage, ledger::error_code));
    let counts = groups.select((ledger::stage, ledger::error_code.assume_not_null(), count_star()));
    Ok(nested(counts.load(conn)?))
}

fn coverage(conn: &mut Conn) -> QueryResult<BTreeMap<String, BTreeMap<String, u64>>> {
    let slots = sql::<BigInt>("CAST(sum(last_slot - first_slot + 1) AS BIGINT)");
    let sums =
        spans::table.group_by((spans::scope, spans::state)).select((spans::scope, spans::state, slots));
    Ok(nested(sums.load(conn)?))
}

fn nested(counts: Vec<(String, String, i64)>) -> BTreeMap<String, BTreeMap<String, u64>> {
    let mut groups = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (group, name, count) in counts {
        groups.entry(group).or_default().insert(name, count.unsigned_abs());
    }
    groups
}

fn gaps(conn: &mut Conn) -> QueryResult<Vec<Gap>> {
    let missing = spans::table
        .filter(spans::state.eq(SpanState::Missing.as_str()))
        .order((spans::scope, spans::last_slot));
    Ok(missing.select(SpanRow::as_select()).load(conn)?.into_iter().map(SpanRow::into_gap).collect())
}

fn totals(counts: impl IntoIterator<Item = (String, i64)>) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    for (name, count) in counts {
        *totals.entry(name).or_default() += count.unsigned_abs();
    }
    totals
}
