//! Stores input, and in the same commit all that follows from it.

use std::ops::Range;

use super::commit::Unlogged;
use super::definition::Pipeline;
use super::job::{Job, Rejection};
use super::landings::Landings;
use super::merge::{Merge, Offer, observation};
use super::registry::Registry;
use super::run::isolating_rejections;
use super::settle::refresh_now;
use crate::materialize::Tick;
use crate::sources::SourceError;
use crate::store::coverage::{self, Progress};
use crate::store::state::{self, Load};
use crate::store::tables::{ObservationRow, RawRow};
use crate::store::{self, Column, OnConflict, Query, Result, Session, Storage, multipliers};
use crate::{
    BlockContext, EXTRACTOR_VERSION, IngestStore, Input, ObservationStatus, RawTransaction, Report,
    Signature, Stage,
};

/// How [`ingest`] settles a disagreement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct IngestOptions {
    /// A sighting that disagrees with the stored document takes over, whatever its commitment.
    pub replace: bool,
    /// The input comes from a node or a live feed. Two landings of a signature are then forks and no conflict, unless
    /// both are finalized: the surer and later one is stored, and the other is kept until its slot is settled.
    pub is_live: bool,
}

/// Stores a batch of input in one database transaction, and says what became of each item.
///
/// It does not extract: new and changed transactions are left `pending`. [`Pipeline::ingest`] runs the stages too.
pub fn ingest(
    store: &impl IngestStore,
    batch: &[Input],
    options: IngestOptions,
) -> Result<Vec<ObservationStatus>> {
    Ok(Pipeline::empty(Stage::CoreExtraction).through(None).ingest(store, batch, options)?.0)
}

/// A request for a transaction, a block or something else, that gave nothing.
pub(crate) struct FailedRequest {
    pub(crate) signature: Option<Signature>,
    pub(crate) slot: Option<u64>,
    pub(crate) error: Box<SourceError>,
}

impl Pipeline {
    /// Merges a batch of input with what is stored, and commits it together with all its rows. Says what became of each
    /// item, and what the stages did.
    ///
    /// If the store refuses one transaction's rows, that one is marked as failed and the others are stored. A batch that
    /// would mix [the demo's](crate::demo) transactions with others is an error.
    pub fn ingest(
        &self,
        storage: &dyn Storage,
        batch: &[Input],
        options: IngestOptions,
    ) -> Result<(Vec<ObservationStatus>, Report)> {
        self.ingest_with(storage, batch, options, &[], None)
    }

    /// The failures and the coverage commit with the last of the rows.
    pub(crate) fn ingest_with(
        &self,
        storage: &dyn Storage,
        batch: &[Input],
        options: IngestOptions,
        failures: &[FailedRequest],
        progress: Option<Progress<'_>>,
    ) -> Result<(Vec<ObservationStatus>, Report)> {
        let (mut statuses, mut total) = (Vec::new(), Report::default());
        if batch.is_empty() && failures.is_empty() && progress.is_none() {
            return Ok((statuses, total));
        }
        let offers: Vec<_> = batch.iter().map(|input| input.as_ref().map(Offer::new)).collect();
        let mut write = |part: Range<usize>, rejection: Option<&Rejection>| {
            let (stored, report) = store::write(storage, |session| {
                let registry = Registry::hold(session, self)?;
                crate::demo::keep_apart(session, batch)?;
                let offers = &offers[part.clone()];
                let mut merge = begin_merge(session, offers.iter().flatten(), options)?;
                let add = |offer: &std::result::Result<_, &Box<_>>| match offer {
                    Ok(offer) => merge.add_sighting(offer),
                    Err(refusal) => merge.add_refusal(refusal),
                };
                let statuses: Vec<_> = offers.iter().map(add).collect();
                recall_contexts(session, &mut merge)?;

                let left = if options.is_live { merge.slots_left() } else { Default::default() };
                let written = self.write_merge(session, &registry, merge, rejection)?;
                refresh_now(session, &left)?;
                if part.end == batch.len() {
                    session.add(&Vec::from_iter(failures.iter().map(FailedRequest::observation)))?;
                    progress.map_or(Ok(()), |progress| coverage::record(session, progress))?;
                }
                Ok((statuses, written.log(session)?))
            })?;
            statuses.extend(stored);
            total += report;
            Ok(())
        };
        match self.through {
            Some(_) => isolating_rejections(0..batch.len(), &mut write)?,
            None => write(0..batch.len(), None)?,
        }
        Ok((statuses, total))
    }

    /// Writes all that `merge` calls for, and runs the stages on the documents that it stores.
    pub(super) fn write_merge(
        &self,
        session: &mut dyn Session,
        registry: &Registry<'_>,
        merge: Merge,
        rejection: Option<&Rejection>,
    ) -> Result<Unlogged> {
        let (mut report, mut jobs) = (Report::default(), Vec::from_iter(merge.jobs.into_values()));
        let is_due = |job: &&mut Job| {
            job.state.is_outstanding(EXTRACTOR_VERSION) && !job.state.is_superseded(EXTRACTOR_VERSION)
        };
        // Only the graph that goes says which tables a transaction had beyond those that are now chosen.
        let cannot_wait = |job: &&mut Job| job.is_replaced && !job.state.omitted.contains(!registry.chosen);
        jobs.iter_mut()
            .filter(|job| (self.through.is_some() || cannot_wait(job)) && is_due(job))
            .for_each(|job| job.extract_if_possible(&mut report));
        session.add(&merge.observations)?;
        session.put(merge.quarantine.values(), OnConflict::Skip(1))?;
        merge.landings.save(session)?;
        multipliers::record(session, &merge.multipliers)?;
        self.write_rows(session, registry, jobs, rejection, report)
    }
}

impl FailedRequest {
    fn observation(&self) -> ObservationRow {
        let row = observation(
            ObservationStatus::Failed,
            self.signature,
            Some(&self.error.code),
            &self.error.source,
        );
        ObservationRow { slot: self.slot, ..row }
    }
}

/// Locks the offered signatures' rows, and reads the documents that a sighting must be compared with.
fn begin_merge<'a>(
    session: &mut dyn Session,
    offers: impl Iterator<Item = &'a Offer<'a>> + Clone,
    options: IngestOptions,
) -> Result<Merge> {
    let signature = |offer: &'a Offer<'a>| offer.sighting.transaction.signature();
    let states = state::load(session, offers.clone().map(signature), Load::Locked)?;
    let landings = Landings::for_sightings(session, offers.clone().map(|offer| offer.sighting))?;
    let differing = offers.filter(|offer| {
        states.get(signature(offer)).is_some_and(|state| state.raw.canonical_hash != offer.hash)
    });
    let differing = Vec::from_iter(differing.map(signature).copied());
    let mut merge = Merge::new(states, landings, options);
    merge.read_documents(session, &differing)?;
    Ok(merge)
}

/// A pruned transaction that comes back without its time or position must not leave its candles.
fn recall_contexts(session: &mut dyn Session, merge: &mut Merge) -> Result<()> {
    let is_lacking = |job: &&Job| {
        let BlockContext { block_time, transaction_index, .. } = job.state.raw.context;
        job.state.stored.is_none() && (block_time.is_none() || transaction_index.is_none())
    };
    let lacking = merge.jobs.values().filter(is_lacking).map(|job| &job.state.raw.signature);
    for tick in session.fetch::<Tick>(&Query::of::<Tick>().any_of(Column::SIGNATURE, lacking).limit(1))? {
        if let Some(raw) = merge
            .jobs
            .get_mut(&tick.signature)
            .map(|job| &mut job.state.raw)
            .filter(|raw| raw.slot == tick.slot)
        {
            raw.context = BlockContext::new(Some(tick.block_time), tick.transaction_index, None)
                .merged(raw.context, true);
        }
    }
    Ok(())
}

/// Gives `time` to the slot's transactions that have none, and to their rows.
pub(crate) fn date_slot(storage: &dyn Storage, slot: u64, time: i64) -> Result<()> {
    let undated = Query::of::<RawRow>().equal(RawRow::slot, &slot).equal(RawRow::block_time, &None::<i64>);
    store::write(storage, |session| {
        let signatures = session.column(undated.clone(), Column::SIGNATURE)?;
        // Another writer may date or replace a row before it is locked.
        set_block_times(session, &signatures, |raw| {
            raw.context.block_time.or((raw.slot == slot).then_some(time))
        })
    })
}

/// Gives each transaction, with its rows and candles, the time that `time_of` says once it is locked.
pub(super) fn set_block_times(
    session: &mut dyn Session,
    signatures: &[Signature],
    time_of: impl Fn(&RawTransaction) -> Option<i64>,
) -> Result<()> {
    let pipeline = Pipeline::empty(Stage::CoreExtraction).through(None);
    let registry = Registry::hold(session, &pipeline)?;
    let mut states = state::load(session, signatures, Load::Locked)?;
    states.values_mut().for_each(|state| state.raw.context.block_time = time_of(&state.raw));
    pipeline.commit(session, &registry, states.into_values().map(Job::new).collect(), None).map(drop)
}
