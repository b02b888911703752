//! Makes room, without changing a candle.

use std::collections::BTreeSet;

use super::definition::Pipeline;
use super::job::Job;
use super::registry::Registry;
use super::run::isolating_rejections;
use crate::aggregates::{markets, names, usage};
use crate::feed::retention;
use crate::materialize::{MetadataEvent, Tick, Trade};
use crate::store::forks::Landing;
use crate::store::state::{self, Load, State};
use crate::store::tables::{DocumentRow, LedgerRow, ObservationRow, QuarantineRow, RawRow, time_bound};
use crate::store::{
    self, Column, Comparison, Field, PAGE_ROWS, Query, Result, Row, Session, Storage, Table, Value, choice,
    graph, multipliers, next,
};
use crate::{
    Digest, EXTRACTOR_VERSION, ProcessingState, RawTransaction, Report, RetentionState, Signature, Stage,
};

/// What to do with a transaction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PruneAction<'a> {
    /// Drop its document, and note the file that has it.
    Archive(&'a str),
    /// Drop its document.
    Purge,
    /// Remove its rows, observations and quarantine included. Its candles stay.
    Delete,
    /// Remove the rows that an archive restores. Its observations and quarantine are not in one, and stay.
    DeleteArchived,
}

impl PruneAction<'_> {
    /// Whether it applies to `raw`. A document goes only once its graph is there.
    pub fn applies_to(self, raw: &RawTransaction) -> bool {
        self == Self::Delete
            || (raw.processing_state, raw.retention_state)
                == (ProcessingState::CoreExtracted, RetentionState::Full)
    }
}

/// What pruning did with a batch.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct Pruned {
    /// How many transactions the action was applied to.
    pub count: u64,
    /// Those that stay, because work that could not be done afterwards has failed, or is for a part that the pipeline lacks.
    pub unfinished: Vec<Signature>,
}

impl Pipeline {
    /// Applies `action` to those of `batch` that still have this hash and that it applies to.
    ///
    /// Before a transaction is deleted, and in the same commit, its pending work is done and its trades are counted.
    /// So is the work that needs a document, before that is dropped.
    pub fn prune(
        &self,
        storage: &dyn Storage,
        batch: &[(Signature, Digest)],
        action: PruneAction<'_>,
    ) -> Result<Pruned> {
        let (pipeline, mut total) = (self.clone().through(Some(Stage::Materialization)), Pruned::default());
        if batch.is_empty() {
            return Ok(total);
        }
        isolating_rejections(0..batch.len(), &mut |part, rejection| {
            let pruned = store::write(storage, |session| {
                let part = &batch[part.clone()];
                let lock = |session: &mut dyn Session| -> Result<Vec<State>> {
                    let mut states =
                        state::load(session, part.iter().map(|(signature, _)| signature), Load::Locked)?;
                    let unchanged = part.iter().filter_map(|(signature, hash)| {
                        states.remove(signature).filter(|state| state.raw.canonical_hash == *hash)
                    });
                    Ok(unchanged.filter(|state| action.applies_to(&state.raw)).collect())
                };
                let is_deleting = matches!(action, PruneAction::Delete | PruneAction::DeleteArchived);
                if !is_deleting && choice::incomplete(session)?.is_empty() {
                    let states = lock(session)?;
                    return drop_documents(session, states, action);
                }
                let registry = Registry::hold(session, &pipeline)?;
                let due = lock(session)?.into_iter().filter(|state| is_deleting || needs_document(state));
                let mut jobs: Vec<_> = due.map(Job::new).collect();
                jobs.iter_mut()
                    .filter(|job| {
                        awaits_extraction(&job.state) && !job.state.is_superseded(EXTRACTOR_VERSION)
                    })
                    .for_each(|job| job.extract_if_possible(&mut Report::default()));
                let mut worked_on = BTreeSet::from_iter(jobs.iter().map(|job| job.state.raw.signature));
                let written = pipeline.write_rows(session, &registry, jobs, rejection, Report::default())?;
                let states = lock(session)?;
                if !is_deleting {
                    // The action no longer applies to one whose extraction has just failed.
                    states.iter().for_each(|state| _ = worked_on.remove(&state.raw.signature));
                    let mut pruned = drop_documents(session, states, action)?;
                    pruned.unfinished.extend(worked_on);
                    return written.log(session).map(|_| pruned);
                }
                let (deleted, unfinished) = delete(session, states, &registry, action)?;
                written.log(session)?;
                retention::forget(session, &deleted)?;
                Ok(Pruned { count: deleted.len() as u64, unfinished })
            })?;
            total.count += pruned.count;
            total.unfinished.extend(pruned.unfinished);
            Ok(())
        })?;
        Ok(total)
    }
}

/// Whether extraction has yet to give it a graph, or a table that the store has chosen.
fn awaits_extraction(State { raw, is_unfilled, .. }: &State) -> bool {
    raw.processing_state == ProcessingState::Pending || *is_unfilled && PruneAction::Purge.applies_to(raw)
}

/// Whether it has work that only its document makes possible.
fn needs_document(state: &State) -> bool {
    awaits_extraction(state) || state.has_partial_graph() && !state.ledger.queue.is_empty()
}

fn drop_documents(
    session: &mut dyn Session,
    mut states: Vec<State>,
    action: PruneAction<'_>,
) -> Result<Pruned> {
    let unfinished =
        states.extract_if(.., |state| needs_document(state)).map(|state| state.raw.signature).collect();
    let (retention, location) = match action {
        PruneAction::Archive(file) => (RetentionState::Archived, Some(file.to_owned())),
        _ => (RetentionState::Purged, None),
    };
    let columns =
        [Column::SIGNATURE, DocumentRow::canonical_json, RawRow::retention_state, RawRow::archive_location];
    let rows: Vec<_> = states
        .iter()
        .map(|state| {
            vec![state.raw.signature.to_value(), Value::Null, retention.to_value(), location.to_value()]
        })
        .collect();
    if !rows.is_empty() {
        session.update(Table::new(RawRow::TABLE.name, &columns), 1, &rows)?;
    }
    Ok(Pruned { count: rows.len() as u64, unfinished })
}

/// Gives the transactions that it deleted, and those that are unfinished.
fn delete(
    session: &mut dyn Session,
    mut states: Vec<State>,
    registry: &Registry<'_>,
    action: PruneAction<'_>,
) -> Result<(Vec<Signature>, Vec<Signature>)> {
    let feeds_aggregates = |name: &String| {
        [Trade::TABLE.name, MetadataEvent::TABLE.name].contains(&&**name)
            || registry.others(Stage::Materialization).any(|other| other.name == *name && !other.is_dataset())
    };
    let is_unfinished = |state: &mut State| {
        awaits_extraction(state)
            || state.ledger.queue.iter().any(|(stage, name)| {
                name.as_ref().is_none_or(|name| *stage == Stage::Materialization && feeds_aggregates(name))
            })
    };
    let unfinished = states.extract_if(.., is_unfinished).map(|state| state.raw.signature).collect();
    let signatures: Vec<_> = states.iter().map(|state| state.raw.signature).collect();
    let of_these = |table| Query::on(table).any_of(Column::SIGNATURE, &signatures);

    // The catalogs are filled from trades. This also takes the lock under which trades and ticks are read together.
    while markets::refresh(session)? {}
    let trades: Vec<Trade> = session.fetch(&of_these(Trade::TABLE))?;
    let pruned_before = session.fetch(&of_these(Tick::TABLE))?;
    session.add(&Tick::not_yet_pruned(trades.iter().filter_map(Tick::of).collect(), &pruned_before))?;
    names::keep(session, &signatures)?;
    multipliers::prune(session, &signatures)?;
    usage::mark_stale(session, states.iter().map(|state| state.raw.slot))?;
    if let Some(slot) = states.iter().map(|state| state.raw.slot).max() {
        store::coverage::note_pruned(session, slot)?;
    }
    graph::delete(session, &signatures)?;
    let traces = [ObservationRow::TABLE, QuarantineRow::TABLE, Landing::TABLE]
        .into_iter()
        .filter(|_| action == PruneAction::Delete);
    for table in traces.chain([LedgerRow::TABLE, RawRow::TABLE]) {
        session.remove(&of_these(table))?;
    }
    Ok((signatures, unfinished))
}

/// A table whose rows expire by their own age.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expiring {
    /// The observations.
    Observations,
    /// The quarantine, and with it the record of the landings on forks whose documents it kept.
    Quarantine,
    /// The change log's retractions and former rows. A [cursor](crate::feed::Cursor) from before one of them expires.
    Changes,
}

/// Counts the rows written before `before`, in seconds since 1970, and deletes them unless `dry_run`.
pub fn expire(storage: &dyn Storage, table: Expiring, before: i64, dry_run: bool) -> Result<u64> {
    let table = match table {
        Expiring::Observations => ObservationRow::TABLE,
        Expiring::Quarantine => QuarantineRow::TABLE,
        Expiring::Changes => return retention::expire(storage, time_bound(before), dry_run),
    };
    let old = Query::on(table).select(&[]).filter(Column::CREATED_AT, Comparison::Less, &time_bound(before));
    match dry_run {
        true => store::read(storage, |session| next(&mut session.count(&old, None)?.into_iter().flatten())),
        false => store::write(storage, |session| {
            if table == QuarantineRow::TABLE {
                session.remove(&Query { table: Landing::TABLE.name, ..old.clone() })?;
            }
            // To undo a statement that runs triggers, SQLite keeps each page that it changes.
            let (mut pages, mut count) = (old.clone().order(&[Column::ID]).limit(PAGE_ROWS), 0);
            while let ids @ [.., last] = &session.column::<i64>(pages.clone(), Column::ID)?[..] {
                count += session.remove(&Query::on(table).any_of(Column::ID, ids))?;
                pages.after = vec![Value::Integer((*last).into())];
            }
            Ok(count)
        }),
    }
}
