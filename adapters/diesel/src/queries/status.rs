//! Counts of what is stored.

use std::collections::BTreeMap;

use diesel::dsl::{count_star, max, min};
use diesel::prelude::*;
use kb_sol_engine::StoreStatus;
use kb_sol_engine::internal::StoreStatusFields;

use super::Conn;
use crate::schema::{observations, quarantine, raw_transactions as raw};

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
        observations: totals(observations.load(conn)?),
        quarantine: totals(quarantine.load(conn)?),
    };
    Ok(fields.into())
}

fn totals(counts: impl IntoIterator<Item = (String, i64)>) -> BTreeMap<String, u64> {
    let mut totals = BTreeMap::new();
    for (name, count) in counts {
        *totals.entry(name).or_default() += count.unsigned_abs();
    }
    totals
}
