//! Pages of signatures, by keyset.
//!
//! The most selective condition names the index to walk, and the others are checked row by row. Values are
//! written into the text, because a partial index serves only a query that shows its condition. Each is a
//! number, a time, a label or base58, so none can hold a quote.

use std::fmt::Display;

use diesel::prelude::*;
use kb_sol_engine::internal::{Backlog, EXTRACTOR_NAME, Stage};
use kb_sol_engine::{CoreExtractionSelectionFilter as Filter, ProcessingState};

use super::{Conn, quoted};
use crate::entities::results::Name;
use crate::sql_types::Moment;

const RAW: &str = "kb_sol_raw_transactions";
const CORE: &str = "kb_sol_core_transactions";
const LEDGER: &str = "kb_sol_ops_processing_ledger";

/// Holds for a transaction that has such a row in any of these tables.
type Condition = Vec<(&'static str, String)>;

pub(crate) fn signatures(conn: &mut Conn, filter: &Filter, only_extracted: bool) -> QueryResult<Vec<String>> {
    let mut conditions = conditions(filter);
    if filter.signatures.as_ref().is_some_and(Vec::is_empty) || conditions.iter().any(Vec::is_empty) {
        return Ok(Vec::new());
    }
    if only_extracted || conditions.is_empty() {
        conditions.push(vec![(if only_extracted { CORE } else { RAW }, "1 = 1".into())]);
    }
    let walked = conditions.remove(0);
    let rest: String = bounds(filter)
        .into_iter()
        .chain(conditions.iter().map(exists))
        .map(|test| format!(" AND {test}"))
        .collect();
    let page = format!("ORDER BY slot, signature LIMIT {}", bigint(filter.limit.unwrap_or(u64::MAX)));
    let walk = |(table, test): &(&str, String)| {
        format!(
            "SELECT * FROM (SELECT DISTINCT slot, signature FROM {table} t WHERE {test}{rest} {page}) walk"
        )
    };
    let walks: Vec<_> = walked.iter().map(walk).collect();
    let query = format!("SELECT signature AS name FROM ({}) found {page}", walks.join(" UNION "));
    Ok(diesel::sql_query(query).load::<Name>(conn)?.into_iter().map(|row| row.name).collect())
}

/// From the most selective to the least.
fn conditions(filter: &Filter) -> Vec<Condition> {
    let signatures = filter
        .signatures
        .as_ref()
        .map(|signatures| vec![(RAW, format!("signature IN ({})", quoted(signatures)))]);
    let in_state = |state: ProcessingState| (RAW, format!("processing_state = '{state}'"));
    let outstanding = filter.outstanding_for.map(|version| {
        let replays =
            (LEDGER, format!("stage = '{}' AND status = 'replay_requested'", Stage::CoreExtraction));
        let left_by = |older| done_by(EXTRACTOR_NAME, older);
        [in_state(ProcessingState::Pending), replays].into_iter().chain((0..version).map(left_by)).collect()
    });
    let owner = filter.owner.map(|owner| {
        ["pre_owner", "post_owner"]
            .map(|column| ("kb_sol_core_balance_changes", format!("{column} = '{owner}'")))
            .to_vec()
    });
    let account =
        filter.account.map(|account| vec![("kb_sol_core_account_keys", format!("pubkey = '{account}'"))]);
    let program = filter.program_id.map(|program| {
        let tables = ["kb_sol_core_instructions", "kb_sol_core_inner_instructions"];
        tables.map(|table| (table, format!("program_id = '{program}'"))).to_vec()
    });
    let age = filter.older_than.map(|seconds| {
        let time = Moment::from_seconds(seconds).0;
        vec![(RAW, format!("(block_time < {seconds} OR block_time IS NULL AND created_at < '{time:.3}')"))]
    });
    let state = filter.state.map(|state| vec![in_state(state)]);
    let (rare_state, usual_state) =
        if filter.state == Some(ProcessingState::CoreExtracted) { (None, state) } else { (state, None) };
    [
        signatures,
        filter.backlog.as_ref().map(backlog),
        outstanding,
        rare_state,
        owner,
        account,
        program,
        age,
        usual_state,
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn backlog(backlog: &Backlog) -> Condition {
    match backlog {
        Backlog::Queued(stage, names) => {
            let names = quoted(names.iter().map(String::as_str).chain([""]));
            vec![(
                "kb_sol_ops_work_queue",
                format!("stage = '{stage}' AND COALESCE(processor_name, '') IN ({names})"),
            )]
        }
        Backlog::InState(stage, status) => {
            vec![(LEDGER, format!("stage = '{stage}' AND status = '{status}'"))]
        }
        Backlog::DoneBy(processors) => {
            processors.iter().map(|(name, version)| done_by(name, version)).collect()
        }
    }
}

fn done_by(name: &str, version: impl Display) -> (&'static str, String) {
    (LEDGER, format!("processor_name = '{name}' AND processor_version = '{version}'"))
}

/// `COALESCE` hides the test from the planner, which could otherwise walk its index once for every transaction.
fn exists(condition: &Condition) -> String {
    let test = |(table, test): &(&str, String)| {
        let own = format!("signature = t.signature AND COALESCE({test}, false)");
        format!("EXISTS (SELECT 1 FROM {table} WHERE {own} LIMIT 1 OFFSET 0)")
    };
    format!("({})", condition.iter().map(test).collect::<Vec<_>>().join(" OR "))
}

fn bounds(filter: &Filter) -> Vec<String> {
    let slots = filter
        .slots
        .as_ref()
        .map(|slots| format!("slot BETWEEN {} AND {}", bigint(*slots.start()), bigint(*slots.end())));
    let after = filter
        .after
        .map(|after| format!("(slot, signature) > ({}, '{}')", bigint(after.slot), after.signature));
    slots.into_iter().chain(after).collect()
}

/// No slot or count in the store comes near the limit, so a bound past it means the same at it.
pub(super) fn bigint(bound: u64) -> i64 {
    bound.try_into().unwrap_or(i64::MAX)
}
