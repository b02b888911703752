//! Which of a transaction's later work is due, and what doing it means for its ledger and its queue.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::bundles::{GraphChange, Prepared};
use super::job::Terms;
use super::registry::Registry;
use super::step::{self, INFERENCE_NAME, StepResult};
use crate::materialize::{Derived, FailedSwap, Swap, Transfer};
use crate::store::Row;
use crate::store::ledger::Ledger;
use crate::store::state::State;
use crate::store::tables::Processor;
use crate::{InstructionPath, LedgerStatus, Report, Stage, StageReport, Tables, TransactionStatus};

const LATER_STAGES: [Stage; 2] = [Stage::Decode, Stage::Materialization];

/// What a transaction's later stages gave, and which of its stored rows that replaces.
pub(super) struct Output {
    pub(super) derived: Derived,
    /// Whether it had a graph before.
    pub(super) may_have_rows: bool,
    /// Whether decoding was due.
    pub(super) is_decoded: bool,
    /// The decoders whose events it replaces.
    pub(super) decoders: HashSet<String>,
    /// The decoders and instructions that failed. Their earlier events stay.
    pub(super) failed_decodings: HashSet<(String, InstructionPath)>,
    /// The instructions whose venue failed or is not at hand. A dataset's earlier rows there stay, unless it gives others.
    pub(super) unresolved: HashSet<InstructionPath>,
}

impl Ledger {
    /// The transaction has a new graph, so all that was derived from the old one is out of date.
    pub(super) fn invalidate(&mut self) {
        self.request_replay(|(stage, ..)| *stage > Stage::CoreExtraction);
        self.queue = BTreeSet::from([(Stage::Decode, None)]);
    }

    /// The last stage that has worked on the transaction.
    pub(super) fn last_stage(&self) -> Option<Stage> {
        self.rows.keys().next_back().map(|(stage, ..)| *stage)
    }

    /// Whether it is queued for one of the active steps of `stage`.
    fn has_work(&self, stage: Stage, registry: &Registry<'_>) -> bool {
        let is_active = |name: &String| registry.is_active(stage, name);
        self.is_queued_for_all(stage)
            || self
                .queue
                .iter()
                .any(|(queued, name)| *queued == stage && name.as_ref().is_some_and(is_active))
    }

    pub(super) fn has_work_through(&self, last: Stage, registry: &Registry<'_>) -> bool {
        LATER_STAGES.into_iter().any(|stage| stage <= last && self.has_work(stage, registry))
    }
}

/// Runs the active steps up to `last`, and records those of their results that were due.
///
/// With a rejection, the store has refused this transaction's rows, so what was due fails and nothing is replaced.
pub(super) fn run(
    state: &mut State,
    Prepared { bundle, token_accounts, change }: Prepared,
    last: Stage,
    Terms { registry, rejection, .. }: Terms<'_>,
    report: &mut Report,
) -> Output {
    let has_document = token_accounts.is_some();
    let mut derived = Derived::new(bundle, state.raw.context, token_accounts.unwrap_or_default());
    let omitted = state.omitted;
    let runs_decoders = needs_decoders(&derived, omitted, registry);
    let is_run = |stage| stage <= last && (stage != Stage::Decode || runs_decoders);
    let steps: Vec<_> = registry.active.iter().copied().filter(|step| is_run(step.processor.stage)).collect();
    let needs_decimals = !has_document && state.ledger.last_stage() == Some(Stage::Materialization);
    let absent: Vec<_> = registry.others(Stage::Materialization).collect();
    let mut results = step::run(&steps, &absent, &mut derived, needs_decimals);
    leave_out(omitted, &mut derived, &mut results);
    if let Some(rejection) = rejection {
        results
            .iter_mut()
            .filter(|result| result.verdict.is_ok())
            .for_each(|result| result.verdict = Err(rejection.diagnostic.clone()));
    }
    let (decodings, materializations): (Vec<_>, Vec<_>) =
        results.into_iter().partition(|result| result.processor.stage == Stage::Decode);

    let mut output = Output {
        derived,
        may_have_rows: change != GraphChange::New,
        is_decoded: state.ledger.has_work(Stage::Decode, registry),
        decoders: HashSet::new(),
        failed_decodings: HashSet::new(),
        unresolved: HashSet::new(),
    };
    if output.is_decoded && omitted.contains(Tables::EVENTS) {
        let is_new = state.ledger.is_queued_for_all(Stage::Decode);
        state.ledger.queue.retain(|(stage, _)| *stage != Stage::Decode);
        state.ledger.rows.retain(|(stage, ..), _| *stage != Stage::Decode);
        if is_new || runs_decoders {
            request_materialization(&mut state.ledger, registry);
        }
    } else if output.is_decoded {
        let is_new = state.ledger.is_queued_for_all(Stage::Decode);
        if record(state, Stage::Decode, &decodings, &output.derived, registry, &mut report.decode) || is_new {
            request_materialization(&mut state.ledger, registry);
        }
        let is_uncovered = |call: &_| !registry.processors.iter().any(|processor| processor.covers(*call));
        report.decode.without_decoder +=
            output.derived.bundle.calls().filter(|call| is_new && is_uncovered(call)).count() as u64;
        let decoders =
            steps.iter().map(|step| &step.processor).filter(|processor| processor.stage == Stage::Decode);
        output.decoders.extend(decoders.filter(|_| rejection.is_none()).map(|decoder| decoder.name.clone()));
        let failed = decodings.into_iter().filter(|result| result.verdict.is_err());
        output
            .failed_decodings
            .extend(failed.filter_map(|result| Some((result.processor.name.clone(), result.path?))));
    }
    let materializes = last == Stage::Materialization && state.ledger.has_work(last, registry);
    if materializes {
        keep_better_rows(&mut output.derived, &state.ledger, has_document, &absent);
        record(state, last, &materializations, &output.derived, registry, &mut report.materialization);
        output.unresolved.extend(
            materializations
                .into_iter()
                .filter(|result| result.verdict.is_err())
                .filter_map(|result| result.path),
        );
        if absent.iter().any(|other| other.is_inference()) {
            let inferred = state.ledger.rows.keys().filter(|(_, name, _)| name == INFERENCE_NAME);
            output.unresolved.extend(inferred.filter_map(|(.., path)| path.clone()));
        }
        let is_absent = |call: &_| absent.iter().any(|venue| venue.covers(*call));
        output
            .unresolved
            .extend(output.derived.bundle.calls().filter(is_absent).map(|call| call.path().clone()));
    }
    if !materializes || rejection.is_some() {
        output.derived.tables.clear();
    }
    if output.decoders.is_empty() {
        output.derived.events.clear();
    }
    output
}

/// Where no event is stored, decoders still name the errors of failed swaps, and a user's dataset may read their events.
fn needs_decoders(derived: &Derived, omitted: Tables, registry: &Registry<'_>) -> bool {
    let has_failed = derived.bundle.transaction.status == TransactionStatus::Failed;
    !omitted.contains(Tables::EVENTS)
        || registry.has_own_dataset
        || has_failed && !omitted.contains(Tables::FAILED_SWAPS)
}

/// Drops the rows and results of the datasets that the transaction is stored without. Others may have needed them.
fn leave_out(omitted: Tables, derived: &mut Derived, results: &mut Vec<StepResult<'_>>) {
    if omitted.is_empty() {
        return;
    }
    let is_kept = |dataset: &str| !omitted.intersects(Tables::of_dataset(dataset));
    derived.tables.retain(|rows| is_kept(rows.table().name));
    results.retain(|result| result.path.is_some() || is_kept(&result.processor.name));
    for result in
        results.iter_mut().filter(|result| result.path.is_some() && omitted.contains(Tables::TRADES))
    {
        (result.rows, result.routes) = (0, 0);
    }
}

/// These datasets take in a whole transaction. Their stored rows stay if its document or one of its venues is gone.
fn keep_better_rows(derived: &mut Derived, ledger: &Ledger, has_document: bool, absent: &[&Processor]) {
    let is_whole =
        has_document && !absent.iter().any(|venue| derived.bundle.calls().any(|call| venue.covers(call)));
    let inputs =
        [(Transfer::TABLE, has_document), (FailedSwap::TABLE, has_document), (Swap::TABLE, is_whole)];
    for (table, _) in inputs.into_iter().filter(|(_, has_all)| !has_all) {
        if ledger.rows.contains_key(&(Stage::Materialization, table.name.into(), None)) {
            derived.tables.retain(|rows| rows.table() != table);
        }
    }
}

/// A store that has never materialized queues everything once it registers its first dataset.
fn request_materialization(ledger: &mut Ledger, registry: &Registry<'_>) {
    if registry.processors.iter().any(|processor| processor.stage == Stage::Materialization) {
        ledger.enqueue(Stage::Materialization, None);
    }
}

/// Records one stage's results, and hands the transaction on to the processors that are not at hand. Says whether it
/// changed what a dataset is given.
fn record(
    State { raw, ledger, .. }: &mut State,
    stage: Stage,
    results: &[StepResult<'_>],
    derived: &Derived,
    registry: &Registry<'_>,
    report: &mut StageReport,
) -> bool {
    let is_active = |name: &String| registry.is_active(stage, name);
    let (is_for_all, row_count) = (ledger.is_queued_for_all(stage), ledger.rows.len());
    // A dataset that gives nothing needs no row: the queue says that it has seen the transaction.
    let results =
        results.iter().filter(|result| result.path.is_some() || result.rows > 0 || result.verdict.is_err());
    let results: BTreeMap<_, _> = results.map(|result| (result.key(), result)).collect();
    ledger.rows.retain(|key, _| key.0 != stage || !is_active(&key.1) || results.contains_key(key));
    let mut has_changed = ledger.rows.len() < row_count;

    let mut events = BTreeMap::<_, u64>::new();
    for event in derived.events.iter().filter(|_| stage == Stage::Decode) {
        *events.entry((&event.decoder_name, Some(&event.instruction_path))).or_default() += 1;
    }
    let mut is_due = |key: &_, result: &StepResult<'_>, ledger: &Ledger| {
        let is_due = ledger.rows.get(key).is_none_or(|row| {
            row.processor_version != result.processor.version
                || row.status == LedgerStatus::ReplayRequested
                || row.status == LedgerStatus::Failed && result.verdict.is_ok()
        });
        // A dataset follows whatever it is given, and its rows come after those of the instructions.
        has_changed |= is_due && result.path.is_some();
        is_due || result.path.is_none() && (has_changed || is_for_all)
    };
    let (calls, datasets): (Vec<_>, Vec<_>) =
        results.into_iter().partition(|(_, result)| result.path.is_some());
    let mut has_own_work = stage == Stage::Decode;
    for (key, result) in calls.into_iter().chain(datasets) {
        if !is_due(&key, result, ledger) {
            continue;
        }
        has_own_work = true;
        report.failures.extend(result.failure(&derived.bundle));
        if result.path.is_some() && result.verdict.is_ok() {
            *if result.verdict == Ok(None) { &mut report.succeeded } else { &mut report.unknown } += 1;
            report.rows += result.rows as u64 + events.get(&(&key.1, key.2.as_ref())).unwrap_or(&0);
            report.routes += result.routes as u64;
            // Decoding a swap again also materializes it again.
            if let Some(row) = ledger.rows.get_mut(&(Stage::Materialization, key.1.clone(), key.2.clone())) {
                row.status = LedgerStatus::ReplayRequested;
            }
        }
        ledger.record(raw, key, &result.processor.version, &result.verdict);
    }
    report.transactions += u64::from(has_own_work);

    ledger
        .queue
        .retain(|(queued, name)| *queued != stage || name.as_ref().is_some_and(|name| !is_active(name)));
    let requested =
        ledger.rows.iter().filter(|(key, row)| key.0 == stage && row.status == LedgerStatus::ReplayRequested);
    let requested: BTreeSet<_> = requested.map(|(key, _)| &key.1).collect();
    let is_owed = |other: &&Processor| {
        let has_seen = ledger
            .rows
            .range((stage, other.name.clone(), None)..)
            .next()
            .is_some_and(|(key, _)| (key.0, &key.1) == (stage, &other.name));
        requested.contains(&other.name)
            || if other.sees_all() {
                is_for_all || has_changed
            } else {
                is_for_all && !has_seen && other.has_work_in(&derived.bundle)
            }
    };
    let owed: Vec<_> = registry.others(stage).filter(is_owed).collect();
    owed.into_iter().for_each(|other| ledger.enqueue(stage, Some(&other.name)));
    has_changed
}
