//! Asks for work that was done to be done again.

use std::collections::BTreeSet;

use serde::Serialize;

use super::pager::Pager;
use super::registry;
use crate::dtos::selection::Subset;
use crate::store::ledger::{self, EXTRACTOR_NAME, LedgerKey};
use crate::store::state::{self, Load};
use crate::store::tables::{LedgerRow, Processor};
use crate::store::{self, Lock, Result, Session, Storage, graph};
use crate::{
    Call, CoreExtractionSelectionFilter, ExtractionBundle, LedgerStatus, RawTransaction, RetentionState,
    Stage, StoreError, Tables,
};

/// Conditions that must all hold of a ledger row.
///
/// The row of the extractor or of a dataset stands for a whole transaction, which must have an instruction that meets
/// the conditions on program, surface and discriminator.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Replay {
    /// The stage whose work is to be done again.
    pub stage: Stage,
    /// Its `limit` counts the transactions for which something is requested.
    pub filter: CoreExtractionSelectionFilter,
    /// The name of the decoder, venue or dataset.
    pub module: Option<String>,
    /// The version that did the work.
    pub version: Option<String>,
    /// The protocol, such as `spl_token`.
    pub surface: Option<String>,
    /// What the instruction's data starts with.
    pub discriminator: Option<Vec<u8>>,
    /// How its last attempt ended.
    pub status: Option<LedgerStatus>,
    /// Count, and change nothing.
    pub dry_run: bool,
}

/// What a replay asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct ReplayReport {
    /// Ledger rows that are now replay-requested.
    pub requested: u64,
    /// The transactions that they belong to.
    pub transactions: u64,
    /// Rows that were so before.
    pub already_requested: u64,
    /// Transactions that cannot be extracted again, or whose instructions cannot be told, because their document was archived or purged.
    pub unavailable: u64,
}

impl Replay {
    /// Of every row of the transactions that `filter` selects.
    pub fn of(stage: Stage, filter: CoreExtractionSelectionFilter) -> Self {
        let (module, version, surface) = (None, None, None);
        Self { stage, filter, module, version, surface, discriminator: None, status: None, dry_run: false }
    }

    /// Marks and queues the rows, batch by batch. [`Pipeline::catch_up`](crate::Pipeline::catch_up) then does the work.
    pub fn request(&self, storage: &dyn Storage) -> Result<ReplayReport> {
        let processors = store::read(storage, registry::processors)?;
        self.check_names(&processors)?;
        let mut filter =
            CoreExtractionSelectionFilter { subset: self.subset(&processors), ..self.filter.clone() };
        let limit = filter.limit.take().unwrap_or(u64::MAX);
        let (mut pager, mut report) = (Pager::new(filter), ReplayReport::default());
        while report.transactions < limit
            && let Some(batch) = pager.next_batch(storage)?
        {
            let mark = |session: &mut dyn Session| self.mark(session, &batch, &processors, report, limit);
            report = if self.dry_run { store::read(storage, mark) } else { store::write(storage, mark) }?;
        }
        Ok(report)
    }

    fn mark(
        &self,
        session: &mut dyn Session,
        batch: &[RawTransaction],
        processors: &[Processor],
        mut report: ReplayReport,
        limit: u64,
    ) -> Result<ReplayReport> {
        if !self.dry_run {
            session.lock(Lock::Registry, true)?;
        }
        let how = if self.dry_run { Load::All } else { Load::Locked };
        let mut states = state::load(session, batch.iter().map(|raw| &raw.signature), how)?;
        let graphs = graph::load_to_select(
            session,
            &if self.needs_calls() { state::raw_ids(&states) } else { Default::default() },
        )?;
        for raw in batch {
            let Some(state) = states.get_mut(&raw.signature) else { continue };
            let graph = graphs.get(&raw.signature).and_then(|graph| graph.as_ref().ok());
            if graph.is_some_and(|graph| graph.missing.contains(Tables::INSTRUCTIONS)) {
                report.unavailable += 1;
                continue;
            }
            let bundle = graph.map(|graph| &graph.bundle);
            let chosen =
                state.ledger.rows.iter().filter(|(key, row)| self.admits(key, row, bundle, processors));
            let (waiting, due): (Vec<_>, Vec<_>) =
                chosen.partition(|(_, row)| row.status == LedgerStatus::ReplayRequested);
            let due: BTreeSet<_> = due.into_iter().map(|(key, _)| key.clone()).collect();
            report.already_requested += waiting.len() as u64;
            if due.is_empty() || report.transactions == limit {
                continue;
            }
            if self.stage == Stage::CoreExtraction && state.raw.retention_state != RetentionState::Full {
                report.unavailable += 1;
                continue;
            }
            (report.transactions, report.requested) =
                (report.transactions + 1, report.requested + due.len() as u64);
            state.ledger.request_replay(|key| due.contains(key));
            // Extraction's queue is an index on the ledger itself.
            for (stage, name, _) in
                due.iter().filter(|_| self.stage != Stage::CoreExtraction && state.graph.is_some())
            {
                state.ledger.enqueue(*stage, Some(name));
            }
        }
        ledger::save(
            session,
            states.values().filter(|_| !self.dry_run).map(|state| (&state.raw, &state.ledger)),
        )?;
        Ok(report)
    }

    /// A misspelt name must not pass for one with nothing to do.
    fn check_names(&self, processors: &[Processor]) -> Result<()> {
        let of_stage = processors.iter().filter(|processor| processor.stage == self.stage);
        let extractor = (self.stage == Stage::CoreExtraction).then_some(EXTRACTOR_NAME);
        let modules: BTreeSet<_> = of_stage.map(|processor| &*processor.name).chain(extractor).collect();
        let surfaces = processors
            .iter()
            .filter(|processor| !processor.is_dataset())
            .map(|processor| &*processor.surface)
            .collect();
        for (kind, wanted, known) in [("module", &self.module, modules), ("surface", &self.surface, surfaces)]
        {
            if let Some(name) = wanted.as_deref().filter(|name| !known.contains(name)) {
                let known =
                    if known.is_empty() { "none yet".into() } else { Vec::from_iter(known).join(", ") };
                return Err(StoreError::rejected(format_args!(
                    "there is no {kind} named {name}; the database has {known}"
                )));
            }
        }
        Ok(())
    }

    /// The transactions to walk, where an index narrows it.
    fn subset(&self, processors: &[Processor]) -> Option<Subset> {
        if let Some(status) = self.status.filter(|status| *status != LedgerStatus::Succeeded) {
            return Some(Subset::WithStatus(self.stage, status));
        }
        let named = processors.iter().filter(|processor| {
            processor.stage == self.stage
                && is(&self.module, &processor.name)
                && is(&self.surface, &processor.surface)
        });
        let is_narrowed =
            self.stage != Stage::CoreExtraction && (self.module.is_some() || self.surface.is_some());
        (is_narrowed && !named.clone().any(Processor::sees_all)).then(|| {
            Subset::Calling(named.flat_map(|processor| processor.programs.iter().copied()).collect())
        })
    }

    fn needs_calls(&self) -> bool {
        self.discriminator.is_some()
            || if self.stage == Stage::CoreExtraction {
                self.surface.is_some()
            } else {
                self.filter.program_id.is_some()
            }
    }

    fn admits(
        &self,
        (stage, name, path): &LedgerKey,
        row: &LedgerRow,
        bundle: Option<&ExtractionBundle>,
        processors: &[Processor],
    ) -> bool {
        let mut on_surface = processors.iter().filter(|processor| is(&self.surface, &processor.surface));
        let is_call_chosen = |call: Call<'_>| {
            path.as_ref().is_none_or(|path| path == call.path())
                && self.filter.program_id.is_none_or(|program| program == *call.program_id())
                && call.data().starts_with(self.discriminator.as_deref().unwrap_or_default())
                && (self.surface.is_none()
                    || on_surface.clone().any(|own| own.covers(call) || own.is_inference() && path.is_some()))
        };
        // A dataset follows the instructions that are replayed, so its own row is chosen only as a whole.
        let is_dataset = *stage == Stage::Materialization && path.is_none();
        *stage == self.stage
            && is(&self.module, name)
            && is(&self.version, &row.processor_version)
            && self.status.is_none_or(|status| status == row.status)
            && (!is_dataset || self.module.is_some() || !self.needs_calls())
            && (!self.needs_calls() || bundle.is_some_and(|bundle| bundle.calls().any(is_call_chosen)))
            && (*stage == Stage::CoreExtraction
                || self.surface.is_none()
                || on_surface.any(|processor| processor.name == *name))
    }
}

fn is(wanted: &Option<String>, found: &str) -> bool {
    wanted.as_deref().is_none_or(|wanted| wanted == found)
}
