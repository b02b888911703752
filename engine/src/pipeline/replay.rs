//! Asks for work that was done to be done again.

use serde::Serialize;

use super::pager::Pager;
use crate::dtos::ledger::{LedgerStatus, Stage};
use crate::dtos::work::{Backlog, Entry, Processor, Work, label};
use crate::ports::StageStore;
use crate::{Call, CoreExtractionSelectionFilter, RetentionState, StoreError};

/// Conditions that must all hold of a ledger row.
///
/// A row of extraction stands for a whole transaction, which must have an instruction that meets the
/// conditions on program, surface and discriminator.
#[derive(Debug, Clone)]
#[allow(missing_docs)]
pub struct Replay {
    pub stage: Stage,
    /// Its `limit` counts the transactions for which something is requested.
    pub filter: CoreExtractionSelectionFilter,
    pub module: Option<String>,
    pub version: Option<String>,
    pub surface: Option<String>,
    /// What the instruction's data starts with.
    pub discriminator: Option<Vec<u8>>,
    pub status: Option<LedgerStatus>,
    pub dry_run: bool,
}

/// What a replay asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
pub struct ReplayReport {
    /// Ledger rows that are now replay-requested.
    pub requested: u64,
    /// The transactions that they belong to.
    pub transactions: u64,
    /// Rows that were so before.
    pub already_requested: u64,
    /// Transactions that cannot be extracted again, because their document was archived or purged.
    pub unavailable: u64,
}

impl Replay {
    /// Of every row of the transactions that `filter` selects.
    pub fn of(stage: Stage, filter: CoreExtractionSelectionFilter) -> Self {
        let (module, version, surface) = (None, None, None);
        Self { stage, filter, module, version, surface, discriminator: None, status: None, dry_run: false }
    }

    /// Marks and queues the rows, batch by batch.
    pub fn request(&self, store: &impl StageStore) -> Result<ReplayReport, StoreError> {
        let mut filter = self.filter.clone();
        let limit = filter.limit.take().unwrap_or(u64::MAX);
        filter.backlog = self.backlog(&store.processors()?)?;

        let (mut pager, mut report) = (Pager::new(filter), ReplayReport::default());
        while report.transactions < limit
            && let Some(batch) = pager.next(store)?
        {
            let signatures: Vec<_> = batch.iter().map(|raw| raw.signature).collect();
            let (loaded, mut rows) =
                (store.load_work(self.stage, &signatures, self.needs_calls())?, Vec::new());
            for (raw, work) in batch.iter().zip(&loaded.transactions) {
                let chosen = work.ledger.iter().filter(|entry| self.admits(entry, work, &loaded.processors));
                let (waiting, due): (Vec<_>, Vec<_>) =
                    chosen.partition(|entry| entry.status == LedgerStatus::ReplayRequested);
                report.already_requested += waiting.len() as u64;
                if due.is_empty() || report.transactions == limit {
                    continue;
                }
                if self.stage == Stage::CoreExtraction && raw.retention_state != RetentionState::Full {
                    report.unavailable += 1;
                } else {
                    report.transactions += 1;
                    rows.extend(due.iter().map(|entry| (raw.signature, entry.id)));
                }
            }
            report.requested += rows.len() as u64;
            if !self.dry_run {
                store.request_replay(&rows)?;
            }
        }
        Ok(report)
    }

    /// The part of the ledger to walk, where an index narrows it.
    fn backlog(&self, processors: &[Processor]) -> Result<Option<Backlog>, StoreError> {
        if let Some(status) = self.status.filter(|status| *status != LedgerStatus::Succeeded) {
            return Ok(Some(Backlog::InState(self.stage, status)));
        }
        if self.stage == Stage::CoreExtraction || self.module.is_none() && self.surface.is_none() {
            return Ok(None);
        }
        let version = self.version.as_deref().map(label).transpose()?;
        let named = processors.iter().filter(|processor| {
            processor.stage == self.stage
                && is(&self.module, &processor.name)
                && is(&self.surface, &processor.surface)
        });
        // Rows of other versions are pending anyway.
        let with_version =
            |processor: &Processor| (processor.name.clone(), version.unwrap_or(&processor.version).into());
        Ok(Some(Backlog::DoneBy(named.map(with_version).collect())))
    }

    fn needs_calls(&self) -> bool {
        self.discriminator.is_some()
            || if self.stage == Stage::CoreExtraction {
                self.surface.is_some()
            } else {
                self.filter.program_id.is_some()
            }
    }

    fn admits(&self, entry: &Entry, work: &Work, processors: &[Processor]) -> bool {
        let mut on_surface = processors.iter().filter(|processor| is(&self.surface, &processor.surface));
        let is_call_chosen = |call: Call<'_>| {
            entry.path.as_ref().is_none_or(|path| path == call.path())
                && self.filter.program_id.is_none_or(|program| program == *call.program_id())
                && call.data().starts_with(self.discriminator.as_deref().unwrap_or_default())
                && (self.surface.is_none() || on_surface.clone().any(|processor| processor.covers(call)))
        };
        entry.stage == self.stage
            && is(&self.module, &entry.processor_name)
            && is(&self.version, &entry.processor_version)
            && self.status.is_none_or(|status| status == entry.status)
            && (!self.needs_calls()
                || matches!(&work.graph, Some(Ok(bundle)) if bundle.calls().any(is_call_chosen)))
            && (entry.path.is_none()
                || self.surface.is_none()
                || on_surface.any(|processor| processor.name == entry.processor_name))
    }
}

fn is(wanted: &Option<String>, found: &str) -> bool {
    wanted.as_deref().is_none_or(|wanted| wanted == found)
}
