//! Runs a pipeline on what is stored: extraction, pending work, and stale aggregates.

use std::ops::Range;

use super::commit::{self, Unlogged};
use super::definition::Pipeline;
use super::job::{Extraction, Job, Rejection, Terms};
use super::pager::Pager;
use super::registry::{self, Registry};
use crate::aggregates::{markets, names, usage};
use crate::dtos::selection::Subset;
use crate::store::state::{self, Load, State};
use crate::store::{self, Lock, Query, Result, Session, Storage};
use crate::{
    Attempt, CoreExtractionSelectionFilter as Filter, Diagnostic, EXTRACTOR_VERSION, ProcessingState,
    RawTransaction, Report, RetentionState, Stage, StoreError, StoreErrorKind, WriteOutcome,
};

impl Pipeline {
    /// Extracts those of a [`Pager`]'s transactions that are not current, or with `force` all of them, and runs the
    /// later stages on them. Several threads or processes may do so at once.
    pub fn extract_batch(
        &self,
        storage: &dyn Storage,
        listed: &[RawTransaction],
        force: bool,
    ) -> Result<Report> {
        let (mut report, attempt) = (Report::default(), Attempt { force, ..Attempt::default() });
        let mut listed: Vec<_> = listed.iter().collect();
        // Only an extracted row can be current, so a batch of new rows costs no query.
        if !force && listed.iter().any(|raw| raw.processing_state == ProcessingState::CoreExtracted) {
            let states = store::read(storage, |session| {
                state::load(session, listed.iter().map(|raw| &raw.signature), Load::Extraction)
            })?;
            let is_current = |raw: &mut &RawTransaction| {
                states.get(&raw.signature).is_none_or(|state| state.is_current(EXTRACTOR_VERSION))
            };
            report.extraction.current += listed.extract_if(.., is_current).count() as u64;
        }
        report += self.update(storage, &listed, |job, listed, report| {
            match job.state.judge_attempt(listed, attempt) {
                WriteOutcome::Written => job.extract_if_possible(report),
                WriteOutcome::Superseded => report.extraction.superseded += 1,
                _ => report.extraction.current += 1,
            }
        })?;
        Ok(report)
    }

    /// Does the later stages' pending and replay-requested work on the transactions that `filter` selects. `watch` is
    /// given each batch's report, and says whether to go on. After an error the same call goes on where this one stopped.
    pub fn catch_up(
        &self,
        storage: &dyn Storage,
        mut filter: Filter,
        watch: &mut dyn FnMut(Report) -> bool,
    ) -> Result<()> {
        let registry = store::read(storage, |session| Registry::read(session, self))?;
        let own =
            registry.active.iter().map(|step| (step.processor.stage, Some(step.processor.name.clone())));
        let entries = [(Stage::Decode, None), (Stage::Materialization, None)].into_iter().chain(own);
        filter.subset =
            Some(Subset::Queued(entries.filter(|(stage, _)| Some(*stage) <= self.through).collect()));
        let mut pager = Pager::new(filter);
        while let Some(batch) = pager.next_batch(storage)?
            && watch(self.update(storage, &Vec::from_iter(&batch), |_, _, _| {})?)
        {}
        Ok(())
    }

    /// Recomputes some of the stale candles, catalogs and counts of programs, and says whether there may be more.
    pub fn refresh(&self, storage: &dyn Storage) -> Result<bool> {
        let (slots, markets) = store::read(storage, |session| {
            Ok((
                session.exists(Query::of::<usage::StaleSlot>())?,
                session.exists(Query::of::<markets::StaleMarket>())?
                    || session.exists(Query::of::<names::StaleName>())?,
            ))
        })?;
        if markets {
            store::write(storage, markets::refresh)?;
        }
        if slots {
            store::write(storage, |session| {
                session.lock(Lock::Registry, true)?;
                let registered = registry::processors(session)?;
                usage::refresh(session, &registered)
            })?;
        }
        Ok(slots || markets)
    }

    /// Locks the listed transactions, lets `prepare` say what is to be done with each, and commits all that is due.
    pub(super) fn update(
        &self,
        storage: &dyn Storage,
        listed: &[&RawTransaction],
        prepare: impl Fn(&mut Job, &RawTransaction, &mut Report),
    ) -> Result<Report> {
        let mut total = Report::default();
        if listed.is_empty() {
            return Ok(total);
        }
        isolating_rejections(0..listed.len(), &mut |part, rejection| {
            total += store::write(storage, |session| {
                let registry = Registry::hold(session, self)?;
                let mut states = state::load(
                    session,
                    listed[part.clone()].iter().map(|raw| &raw.signature),
                    Load::Locked,
                )?;
                let (mut jobs, mut report) = (Vec::new(), Report::default());
                for raw in &listed[part.clone()] {
                    let Some(mut job) = states.remove(&raw.signature).map(Job::new) else { continue };
                    prepare(&mut job, raw, &mut report);
                    jobs.push(job);
                }
                report += self.commit(session, &registry, jobs, rejection)?;
                Ok(report)
            })?;
            Ok(())
        })?;
        Ok(total)
    }

    pub(super) fn commit(
        &self,
        session: &mut dyn Session,
        registry: &Registry<'_>,
        jobs: Vec<Job>,
        rejection: Option<&Rejection>,
    ) -> Result<Report> {
        self.write_rows(session, registry, jobs, rejection, Report::default())?.log(session)
    }

    /// All of a commit but its entries in the change log, for a caller that has more to write before those.
    pub(super) fn write_rows(
        &self,
        session: &mut dyn Session,
        registry: &Registry<'_>,
        jobs: Vec<Job>,
        rejection: Option<&Rejection>,
        report: Report,
    ) -> Result<Unlogged> {
        let terms =
            Terms { registry, through: self.through, extractor_version: EXTRACTOR_VERSION, rejection };
        commit::write(session, jobs, terms, report)
    }
}

impl Job {
    pub(super) fn extract_if_possible(&mut self, report: &mut Report) {
        if self.state.raw.retention_state == RetentionState::Full {
            self.extraction = Extraction::Due;
        } else {
            report.extraction.unavailable += 1;
            report.extraction.archives.extend(self.state.raw.archive_location.clone());
        }
    }
}

impl State {
    /// Whether an attempt on the row that was `listed` takes effect: `Written` if so.
    pub(super) fn judge_attempt(&self, listed: &RawTransaction, attempt: Attempt) -> WriteOutcome {
        let (version, raw) = (attempt.processor_version, &self.raw);
        // A failure is never current, so the attempt count shows that another writer came first.
        let has_just_failed = raw.processing_state == ProcessingState::Failed
            && self.last_extraction().is_some_and(|(last, ..)| last == version)
            && (raw.attempt_count, raw.processing_state) != (listed.attempt_count, listed.processing_state);
        if self.is_superseded(version) {
            WriteOutcome::Superseded
        } else if !attempt.force && (self.is_current(version) || has_just_failed) {
            WriteOutcome::AlreadyDone
        } else {
            WriteOutcome::Written
        }
    }
}

/// Calls the atomic `write` on `items`, and on their halves for as long as the store rejects them. An item that is
/// rejected alone is written with its later stages failed, or else with its extraction failed.
pub(super) fn isolating_rejections(
    items: Range<usize>,
    write: &mut impl FnMut(Range<usize>, Option<&Rejection>) -> Result<()>,
) -> Result<()> {
    let is_rejected =
        |result: &Result<()>| result.as_ref().is_err_and(|error| error.kind() == StoreErrorKind::Rejected);
    let mut result = write(items.clone(), None);
    if is_rejected(&result) && items.len() > 1 {
        let middle = items.start.midpoint(items.end);
        return [items.start..middle, middle..items.end]
            .into_iter()
            .try_for_each(|half| isolating_rejections(half, write));
    }
    for stage in [Stage::Decode, Stage::CoreExtraction] {
        if let Some(error) = result.as_ref().err().filter(|_| is_rejected(&result)) {
            result = write(items.clone(), Some(&Rejection { stage, diagnostic: store_rejected(error) }));
        }
    }
    result
}

pub(super) fn store_rejected(error: &StoreError) -> Diagnostic {
    Diagnostic::new("store_rejected", error.to_string())
}
