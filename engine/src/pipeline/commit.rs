//! Brings a batch of locked transactions up to date: every stage that is due, in memory, and then one write of each row.

use std::collections::HashMap;

use super::bundles::{self, GraphChange};
use super::job::{Job, Terms};
use super::{core_rows, invalidation, outputs, stages};
use crate::aggregates::usage;
use crate::feed::Changes;
use crate::materialize::Place;
use crate::store::{Result, Session, ledger};
use crate::{RawTransaction, Report, Signature, Stage, Tables};

/// Rows that are written, and not yet in the change log.
#[must_use = "readers of the feed miss the rows unless they are logged"]
pub(super) struct Unlogged {
    report: Report,
    changes: Changes,
    places: HashMap<Signature, Place>,
}

impl Unlogged {
    /// Other writers wait from here until the commit, so call it after all that may wait for a lock.
    pub(super) fn log(self, session: &mut dyn Session) -> Result<Report> {
        let Self { report, changes, places } = self;
        changes.append(session, |signature| places.get(signature).copied())?;
        Ok(report)
    }
}

/// Adds what it does to `report`.
pub(super) fn write(
    session: &mut dyn Session,
    mut jobs: Vec<Job>,
    terms: Terms<'_>,
    mut report: Report,
) -> Result<Unlogged> {
    let mut changes = Changes::default();
    // It is the order of the indexes, and of the locks on new rows.
    jobs.sort_by_key(|job| job.state.raw.signature);
    invalidation::retract(session, &mut jobs, terms.registry, &mut changes)?;
    core_rows::delete_retracted(session, &mut jobs)?;
    invalidation::redate(session, &mut jobs, terms.registry, &mut changes)?;
    invalidation::finalize(&jobs, &mut changes);
    // A transaction that no whole stage is queued for has been through them all, even if none left a trace in its ledger.
    let is_owed_all = Vec::from_iter(jobs.iter().map(|Job { state, .. }| {
        state.is_unfilled && !state.ledger.is_queued_for_all(Stage::Materialization)
    }));
    let mut bundles = bundles::prepare(session, &mut jobs, terms, &mut report)?;
    core_rows::write_raw(session, &mut jobs)?;
    core_rows::write_graphs(session, &jobs, &bundles)?;

    let (mut outputs, mut stale_slots, mut uncounted) = (Vec::new(), Vec::new(), Vec::new());
    for (Job { state, .. }, is_owed_all) in jobs.iter_mut().zip(is_owed_all) {
        let Some(prepared) = bundles.remove(&state.raw.signature) else { continue };
        let change = prepared.change;
        // A transaction that is extracted again gets back what it had.
        let reached = if is_owed_all { Some(Stage::Materialization) } else { state.ledger.last_stage() };
        let last = terms.through.max(reached.filter(|_| change != GraphChange::None));
        let last = last.unwrap_or(Stage::CoreExtraction);
        let output = state
            .ledger
            .has_work_through(last, terms.registry)
            .then(|| stages::run(state, prepared, last, terms, &mut report));
        let is_decoded = output.as_ref().is_some_and(|output| output.is_decoded);
        match change {
            _ if state.omitted.contains(Tables::INSTRUCTIONS) => {}
            GraphChange::New => uncounted.extend(is_decoded.then_some(outputs.len())),
            GraphChange::Replaced => stale_slots.push(state.raw.slot),
            GraphChange::None => stale_slots.extend(is_decoded.then_some(state.raw.slot)),
        }
        outputs.extend(output);
    }
    outputs::write(session, &outputs, &mut changes)?;
    usage::mark_stale(session, stale_slots)?;
    let uncounted = uncounted.into_iter().map(|output| &outputs[output].derived);
    usage::mark_added(session, uncounted, &terms.registry.processors)?;
    ledger::save(session, jobs.iter().map(|job| (&job.state.raw, &job.state.ledger)))?;
    let place = |raw: &RawTransaction| {
        (raw.signature, Place::new(raw.slot, raw.context.transaction_index, raw.signature, (0, 0)))
    };
    Ok(Unlogged { report, changes, places: jobs.iter().map(|job| place(&job.state.raw)).collect() })
}
