//! Extraction alone, through the four operations of [`CoreExtractionStore`].

use super::definition::Pipeline;
use super::job::{Extraction, Job, Terms};
use super::pager::Pager;
use super::registry::Registry;
use super::run::{isolating_rejections, store_rejected};
use super::{bundles, commit};
use crate::store::state::{self, Load};
use crate::store::{self, Result, Storage, selection};
use crate::{
    Attempt, CanonicalTransaction, CoreExtractionSelectionFilter as Filter, CoreExtractionStore, Diagnostic,
    ExtractionBundle, ExtractionReport, RawTransaction, RetentionState, Signature, Stage, StoreError,
    WriteOutcome,
};

/// How often a batch reads a transaction again when another process changes it under way.
const ROUNDS: usize = 3;

/// Extracts what `filter` selects and is not current. With `attempt.force`, it extracts all that it selects.
///
/// It runs no later stage: their rows stay, and their work is queued. Work is committed batch by batch, so after an
/// error the same call goes on where this one stopped.
pub fn run_core_extraction(
    store: &impl CoreExtractionStore,
    filter: Filter,
    attempt: Attempt,
) -> Result<ExtractionReport> {
    let (mut pager, mut report) = (Pager::new(filter.clone()), ExtractionReport::default());
    while let Some(mut batch) =
        pager.next_from(|page| store.list_raw_transactions_for_core_extraction(page))?
    {
        for _ in 0..ROUNDS {
            let stale = extract_batch(store, batch, attempt, &mut report)?;
            report.current += stale.len() as u64;
            batch = store.list_raw_transactions_for_core_extraction(&Filter {
                signatures: Some(stale),
                after: None,
                limit: None,
                ..filter.clone()
            })?;
            report.current -= batch.len() as u64;
            if batch.is_empty() {
                break;
            }
        }
        // Whoever keeps changing these rows leaves them pending, and extracts them next.
        report.current += batch.len() as u64;
    }
    Ok(report)
}

/// Gives the transactions that have changed since they were listed.
fn extract_batch(
    store: &impl CoreExtractionStore,
    mut batch: Vec<RawTransaction>,
    attempt: Attempt,
    report: &mut ExtractionReport,
) -> Result<Vec<Signature>> {
    if !attempt.force {
        let mut is_current = store.is_core_extraction_current(&batch, attempt.processor_version)?.into_iter();
        report.current += batch.extract_if(.., |_| is_current.next() == Some(true)).count() as u64;
    }
    for raw in batch.extract_if(.., |raw| raw.retention_state != RetentionState::Full) {
        report.unavailable += 1;
        report.archives.extend(raw.archive_location);
    }
    let (mut bundles, mut failures, mut lost) = (Vec::new(), Vec::new(), Vec::new());
    let documents = store.canonical_documents(&Vec::from_iter(batch.iter().map(|raw| raw.signature)))?;
    for (raw, json) in batch.into_iter().zip(documents) {
        // If the hash differs only because the row has changed, the store sees that and records no failure.
        match json.map(|json| bundles::extract(CanonicalTransaction::from_json(&json), raw.canonical_hash)) {
            Some(Ok(bundle)) => bundles
                .push((raw, ExtractionBundle { processor_version: attempt.processor_version, ..bundle })),
            Some(Err(diagnostic)) => failures.push((raw, diagnostic)),
            None => lost.push((raw.signature, WriteOutcome::Stale)),
        }
    }
    for (outcome, (raw, _)) in store.persist_core_extraction(&bundles, attempt)?.into_iter().zip(bundles) {
        match outcome {
            WriteOutcome::Written => report.extracted += 1,
            WriteOutcome::Rejected(error) => failures.push((raw, store_rejected(&error))),
            outcome => lost.push((raw.signature, outcome)),
        }
    }
    for (outcome, (raw, diagnostic)) in
        store.mark_core_extraction_failed(&failures, attempt)?.into_iter().zip(failures)
    {
        match outcome {
            WriteOutcome::Written | WriteOutcome::Rejected(_) => {
                report.failures.push((raw.signature, diagnostic))
            }
            outcome => lost.push((raw.signature, outcome)),
        }
    }
    let count = |wanted| lost.iter().filter(|(_, outcome)| *outcome == wanted).count() as u64;
    report.superseded += count(WriteOutcome::Superseded);
    report.current += count(WriteOutcome::AlreadyDone);
    Ok(lost
        .into_iter()
        .filter(|(_, outcome)| *outcome == WriteOutcome::Stale)
        .map(|(signature, _)| signature)
        .collect())
}

impl<S: Storage> CoreExtractionStore for S {
    fn list_raw_transactions_for_core_extraction(&self, filter: &Filter) -> Result<Vec<RawTransaction>> {
        store::read(self, |session| selection::list(session, filter))
    }

    fn is_core_extraction_current(&self, batch: &[RawTransaction], version: u32) -> Result<Vec<bool>> {
        let states = store::read(self, |session| {
            state::load(session, batch.iter().map(|raw| &raw.signature), Load::Extraction)
        })?;
        Ok(batch
            .iter()
            .map(|raw| states.get(&raw.signature).is_some_and(|state| state.is_current(version)))
            .collect())
    }

    fn persist_core_extraction(
        &self,
        batch: &[(RawTransaction, ExtractionBundle)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>> {
        persist(self, batch, attempt, |raw, bundle| {
            bundle
                .validate()
                .map_err(|fault| StoreError::rejected(format_args!("the bundle is inconsistent: {fault}")))?;
            let built_from = (bundle.signature, bundle.slot, bundle.input_hash, bundle.processor_version);
            if built_from != (raw.signature, raw.slot, raw.canonical_hash, attempt.processor_version) {
                return Err(StoreError::rejected(
                    "the bundle was built from another document, or by another version",
                ));
            }
            Ok(Extraction::Done(Ok(Box::new(bundle.clone()))))
        })
    }

    fn mark_core_extraction_failed(
        &self,
        batch: &[(RawTransaction, Diagnostic)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>> {
        persist(self, batch, attempt, |_, diagnostic| Ok(Extraction::Done(Err(diagnostic.clone()))))
    }
}

fn persist<T>(
    storage: &dyn Storage,
    batch: &[(RawTransaction, T)],
    attempt: Attempt,
    extraction: impl Fn(&RawTransaction, &T) -> Result<Extraction>,
) -> Result<Vec<WriteOutcome>> {
    let (pipeline, mut outcomes) = (Pipeline::empty(Stage::CoreExtraction), Vec::new());
    if batch.is_empty() {
        return Ok(outcomes);
    }
    isolating_rejections(0..batch.len(), &mut |part, rejection| {
        if let Some(rejection) = rejection {
            outcomes.push(WriteOutcome::Rejected(StoreError::rejected(&rejection.diagnostic.message)));
            return Ok(());
        }
        outcomes.extend(store::write(storage, |session| {
            let (registry, part) = (Registry::hold(session, &pipeline)?, &batch[part.clone()]);
            let mut states = state::load(session, part.iter().map(|(raw, _)| &raw.signature), Load::Locked)?;
            let (mut jobs, mut outcomes) = (Vec::new(), Vec::new());
            for (listed, result) in part {
                let (extraction, state) = (extraction(listed, result)?, states.remove(&listed.signature));
                let is_as_listed = |raw: &RawTransaction| {
                    (raw.canonical_hash, raw.commitment) == (listed.canonical_hash, listed.commitment)
                };
                let outcome = match &state {
                    Some(state)
                        if is_as_listed(&state.raw) || state.is_superseded(attempt.processor_version) =>
                    {
                        state.judge_attempt(listed, attempt)
                    }
                    _ => WriteOutcome::Stale,
                };
                jobs.extend(
                    state
                        .filter(|_| outcome == WriteOutcome::Written)
                        .map(|state| Job { extraction, ..Job::new(state) }),
                );
                outcomes.push(outcome);
            }
            let terms = Terms {
                registry: &registry,
                through: pipeline.through,
                extractor_version: attempt.processor_version,
                rejection: None,
            };
            commit::write(session, jobs, terms, Default::default())?.log(session)?;
            Ok(outcomes)
        })?);
        Ok(())
    })?;
    Ok(outcomes)
}
