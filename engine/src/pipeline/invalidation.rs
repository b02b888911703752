//! What a change to a raw row means for the rows that were derived from it.

use std::collections::BTreeMap;

use super::job::Job;
use super::registry::Registry;
use crate::aggregates::{markets, names, usage};
use crate::feed::{Changes, Touch};
use crate::materialize::{self, Trade};
use crate::store::state::State;
use crate::store::tables::{CONTEXT_COLUMNS, RawRow};
use crate::store::{Column, Field, Query, Result, Session, Table, graph, multipliers};
use crate::{Commitment, Stage};

/// Deletes all that was derived from the documents that are replaced. The ledger remembers which stages to run again.
pub(super) fn retract(
    session: &mut dyn Session,
    jobs: &mut [Job],
    registry: &Registry<'_>,
    changes: &mut Changes,
) -> Result<()> {
    let (mut signatures, mut slots) = (Vec::new(), Vec::new());
    for State { raw, stored, ledger, graph, is_unfilled, .. } in
        jobs.iter_mut().filter(|job| job.is_replaced).map(|job| &mut job.state)
    {
        signatures.push(raw.signature);
        slots.extend(stored.as_ref().map(|(_, row)| row.slot));
        ledger.request_replay(|(stage, ..)| *stage > Stage::CoreExtraction);
        ledger.rows.values_mut().for_each(|row| row.slot = raw.slot);
        ledger.forget_queue();
        (*graph, *is_unfilled) = (None, false);
    }
    let trades: Vec<Trade> = session.fetch(&Query::of::<Trade>().any_of(Column::SIGNATURE, &signatures))?;
    markets::mark_stale(session, &trades)?;
    names::retract(session, &signatures)?;
    multipliers::retract(session, &signatures)?;
    usage::mark_stale(session, slots)?;
    changes.retract(session, &signatures, &registry.tables())?;
    graph::delete(session, &signatures)
}

/// The feed says whether a transaction is provisional, so it is a change when that ends.
pub(super) fn finalize(jobs: &[Job], changes: &mut Changes) {
    let is_final = |commitment| commitment == Commitment::Finalized;
    for State { raw, stored, .. } in jobs.iter().map(|job| &job.state) {
        if stored.as_ref().is_some_and(|(_, row)| is_final(row.commitment) != is_final(raw.commitment)) {
            changes.touch(raw.signature, Touch::All);
        }
    }
}

/// Gives a new block context to core rows and to the built-in datasets. Any other dataset is derived again.
pub(super) fn redate(
    session: &mut dyn Session,
    jobs: &mut [Job],
    registry: &Registry<'_>,
    changes: &mut Changes,
) -> Result<()> {
    let is_redated = |state: &&mut State| {
        state.graph.is_some()
            && state.stored.as_ref().is_some_and(|(_, row)| row.context() != state.raw.context)
    };
    let mut states: Vec<_> = jobs.iter_mut().map(|job| &mut job.state).filter(is_redated).collect();
    if states.is_empty() {
        return Ok(());
    }
    for dataset in registry.processors.iter().filter(|other| other.is_own_dataset()) {
        for state in &mut states {
            state.ledger.request_replay(|(_, name, _)| *name == dataset.name);
            state.ledger.enqueue(dataset.stage, Some(&dataset.name));
        }
    }
    log_redating(session, &states, changes)?;
    let contexts: BTreeMap<_, _> =
        states.iter().map(|state| (state.raw.signature, state.raw.context)).collect();
    // A trade leaves one candle and joins another.
    let mut trades: Vec<Trade> =
        session.fetch(&Query::of::<Trade>().any_of(Column::SIGNATURE, contexts.keys()))?;
    markets::mark_stale(session, trades.iter().filter(|trade| trade.block_time.is_some()))?;
    trades.iter_mut().for_each(|trade| trade.block_time = contexts[&trade.signature].block_time);
    markets::mark_stale(session, &trades)?;
    names::mark_transactions_stale(session, contexts.keys())?;

    let mut rows: Vec<_> = contexts
        .iter()
        .map(|(signature, context)| {
            vec![
                signature.to_value(),
                context.block_time.to_value(),
                context.transaction_index.to_value(),
                context.cost_units.to_value(),
            ]
        })
        .collect();
    session.update(
        Table::new(Table::TRANSACTIONS, &[&CONTEXT_COLUMNS[..], &[RawRow::cost_units]].concat()),
        1,
        &rows,
    )?;
    rows.iter_mut().for_each(|row| row.truncate(CONTEXT_COLUMNS.len()));
    let mut dated = materialize::dated_tables().into_iter();
    dated.try_for_each(|table| session.update(Table::new(table.name, &CONTEXT_COLUMNS), 1, &rows))
}

fn log_redating(session: &mut dyn Session, states: &[&mut State], changes: &mut Changes) -> Result<()> {
    let mut retimed = Vec::new();
    for State { raw, stored, .. } in states.iter().map(|state| &**state) {
        let Some((_, before)) = stored else { continue };
        let has_other_time = before.block_time != raw.context.block_time;
        if has_other_time || before.transaction_index != raw.context.transaction_index {
            changes.touch(raw.signature, Touch::Dated);
        }
        // A row with no time met no condition on times, so only one that had a time can leave a filter.
        retimed.extend((has_other_time && before.block_time.is_some()).then_some(raw.signature));
    }
    materialize::dated_tables()
        .into_iter()
        .try_for_each(|table| changes.keep_former(session, table, &retimed))
}
