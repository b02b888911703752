//! Brings a batch of locked transactions up to date: every stage that is due, in memory, and then one write of each row.

use std::collections::HashMap;

use super::bundles::{self, GraphChange};
use super::job::{Job, Terms};
use super::{core_rows, invalidation, outputs, stages};
use crate::aggregates::usage;
use crate::feed::Changes;
use crate::materialize::Place;
use crate::store::{Result, Session, ledger};
use crate::{RawTransaction, Report, Signature, Stage};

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
    let mut bundles = bundles::prepare(session, &mut jobs, terms, &mut report)?;
    core_rows::write_raw(session, &mut jobs)?;
    core_rows::write_graphs(session, &jobs, &bundles)?;

    let (mut outputs, mut stale_slots) = (Vec::new(), Vec::new());
    for state in jobs.iter_mut().map(|job| &mut job.state) {
        let Some(prepared) = bundles.remove(&state.raw.signature) else { continue };
        let (change, decoded_before) = (prepared.change, report.decode.transactions);
        // A transaction that is extracted again gets back what it had.
        let reached = state.ledger.last_stage().filter(|_| change != GraphChange::None);
        let last = terms.through.max(reached).unwrap_or(Stage::CoreExtraction);
        if state.ledger.has_work_through(last, terms.registry) {
            outputs.push(stages::run(state, prepared, last, terms, &mut report));
        }
        if change == GraphChange::Replaced || report.decode.transactions > decoded_before {
            stale_slots.push(state.raw.slot);
        }
    }
    outputs::write(session, &outputs, &mut changes)?;
    usage::mark_stale(session, stale_slots)?;
    ledger::save(session, jobs.iter().map(|job| (&job.state.raw, &job.state.ledger)))?;
    let place = |raw: &RawTransaction| {
        (raw.signature, Place::new(raw.slot, raw.context.transaction_index, raw.signature, (0, 0)))
    };
    Ok(Unlogged { report, changes, places: jobs.iter().map(|job| place(&job.state.raw)).collect() })
}
