//! Writes a commit's raw rows and graphs.

use std::collections::BTreeMap;

use super::bundles::{GraphChange, Prepared};
use super::job::Job;
use crate::store::graph::{self, TransactionRow};
use crate::store::state::State;
use crate::store::tables::{DocumentRow, LedgerRow, RawRow};
use crate::store::{Column, Field, OnConflict, Query, Result, Row, Session, Table, Value};
use crate::{Signature, StoreError};

/// Deletes what is left of the retracted transactions once their graphs are gone, and takes their jobs out.
pub(super) fn delete_retracted(session: &mut dyn Session, jobs: &mut Vec<Job>) -> Result<()> {
    let signatures =
        Vec::from_iter(jobs.extract_if(.., |job| job.is_retracted).map(|job| job.state.raw.signature));
    let delete = |table| session.remove(&Query::on(table).any_of(Column::SIGNATURE, &signatures)).map(drop);
    [LedgerRow::TABLE, RawRow::TABLE].into_iter().try_for_each(delete)
}

/// Writes the raw rows that are new or have changed, and learns the ids of the new ones.
pub(super) fn write_raw(session: &mut dyn Session, jobs: &mut [Job]) -> Result<()> {
    let rows: Vec<_> = jobs.iter().map(|job| job.state.raw_row()).collect();
    let (mut new, mut with_document, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    for (job, row) in jobs.iter().zip(&rows) {
        let whole = || {
            Vec::from_iter(
                row.to_values().into_iter().chain([job.json.as_deref().map_or(Value::Null, Field::to_value)]),
            )
        };
        match &job.state.stored {
            None => new.push(whole()),
            Some(_) if job.json.is_some() => with_document.push(whole()),
            Some((_, stored)) => changed.extend((stored != row).then_some(row)),
        }
    }
    let columns = [RawRow::TABLE.columns, &[DocumentRow::canonical_json]].concat();
    let table = Table::new(RawRow::TABLE.name, &columns).standalone();
    session.set(changed)?;
    if !with_document.is_empty() {
        session.update(table, 1, &with_document)?;
    }
    if new.is_empty() {
        return Ok(());
    }
    // A row that does not exist cannot be locked, so two writers may both insert it. The second must start again.
    session.insert(table, &new, OnConflict::Retry)?;

    let mut needing_id: Vec<_> = jobs
        .iter_mut()
        .zip(rows)
        .filter(|(job, _)| job.state.stored.is_none() && job.state.graph.is_some())
        .collect();
    let ids = Query::of::<RawRow>().select(&[Column::SIGNATURE, Column::ID]);
    let ids =
        session.values(&ids.any_of(Column::SIGNATURE, needing_id.iter().map(|(_, row)| &row.signature)))?;
    let ids: BTreeMap<_, _> = ids.iter().map(|row| (row[0].as_text(), &row[1])).collect();
    needing_id.drain(..).try_for_each(|(job, row)| {
        let id = ids
            .get(&Some(row.signature.as_str()))
            .ok_or_else(|| StoreError::corrupt("a row went as it was written"))?;
        job.state.stored = Some((Field::from_value((*id).clone())?, row));
        Ok(())
    })
}

/// A graph that is replaced keeps its transaction's row, and so the rows of processors that are not at hand.
pub(super) fn write_graphs(
    session: &mut dyn Session,
    jobs: &[Job],
    bundles: &BTreeMap<Signature, Prepared>,
) -> Result<()> {
    let with_change = |change| {
        let row = |State { raw, stored, omitted, .. }: &State| {
            let prepared = bundles.get(&raw.signature).filter(|prepared| prepared.change == change)?;
            Some(TransactionRow::new(&prepared.bundle, stored.as_ref()?.0, raw.context).without(*omitted))
        };
        Vec::from_iter(jobs.iter().filter_map(|job| row(&job.state)))
    };
    let replaced = with_change(GraphChange::Replaced);
    graph::delete_children(session, &Vec::from_iter(replaced.iter().map(|row| row.signature)))?;
    session.set(&replaced)?;
    session.add(&with_change(GraphChange::New))?;
    let children = jobs.iter().filter_map(|Job { state, .. }| {
        let changed =
            bundles.get(&state.raw.signature).filter(|prepared| prepared.change != GraphChange::None)?;
        Some(graph::children_of(&changed.bundle, state.omitted))
    });
    graph::insert_children(session, children.flatten())
}
