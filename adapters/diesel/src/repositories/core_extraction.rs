//! The extraction port.

use std::collections::HashMap;

use kb_sol_engine::internal::{ExtractionState, write_apart_if_rejected};
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter, CoreExtractionStore, Diagnostic, ExtractionBundle,
    ProcessingState, RawTransaction, StoreError, WriteOutcome,
};

use super::{borrowed, texts};
use crate::Store;
use crate::entities::graph::GraphRows;
use crate::entities::results::{StateRow, States};
use crate::error::rejected;

impl CoreExtractionStore for Store<'_> {
    fn list_raw_transactions_for_core_extraction(
        &self,
        filter: &CoreExtractionSelectionFilter,
    ) -> Result<Vec<RawTransaction>, StoreError> {
        let (rows, ledger) = on_backend!(self, |db| db.read(|conn| {
            let signatures = queries::selection::signatures(conn, filter, false)?;
            let signatures = borrowed(&signatures);
            Ok((queries::raw::rows(conn, &signatures)?, queries::ledger::of_extraction(conn, &signatures)?))
        }))?;
        let attempts: HashMap<_, _> = ledger.iter().map(|row| (&row.signature, row.attempt_count)).collect();
        let listed = rows.iter().map(|row| row.load(attempts.get(&row.signature).copied().unwrap_or(0)));
        let mut listed = listed.collect::<Result<Vec<_>, _>>()?;
        listed.sort_by_cached_key(RawTransaction::position);
        Ok(listed)
    }

    fn is_core_extraction_current(
        &self,
        batch: &[RawTransaction],
        version: u32,
    ) -> Result<Vec<bool>, StoreError> {
        let signatures = texts(batch.iter().map(|raw| &raw.signature));
        let states = on_backend!(self, |db| db.read(|conn| queries::raw::states(conn, &signatures)))?;
        Ok(batch
            .iter()
            .map(|raw| states.get(&raw.signature).is_some_and(|row| row.state.is_current(version)))
            .collect())
    }

    fn persist_core_extraction(
        &self,
        batch: &[(RawTransaction, ExtractionBundle)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>, StoreError> {
        write_apart_if_rejected(batch, &|part| self.persist_together(part, attempt))
    }

    fn mark_core_extraction_failed(
        &self,
        batch: &[(RawTransaction, Diagnostic)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>, StoreError> {
        write_apart_if_rejected(batch, &|part| self.fail_together(part, attempt))
    }
}

impl Store<'_> {
    fn persist_together(
        &self,
        batch: &[(RawTransaction, ExtractionBundle)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>, StoreError> {
        for (raw, bundle) in batch {
            bundle
                .validate()
                .map_err(|fault| rejected(format_args!("the bundle is inconsistent: {fault}")))?;
            let built_from = (&bundle.signature, bundle.slot, bundle.input_hash, bundle.processor_version);
            if built_from != (&raw.signature, raw.slot, raw.canonical_hash, attempt.processor_version) {
                return Err(rejected("the bundle was built from another document, or by another version"));
            }
        }
        on_backend!(self, |db| db.write(|conn| {
            let states = queries::raw::lock(conn, &texts(batch.iter().map(|(raw, _)| &raw.signature)))?;
            let (outcomes, admitted) = judge(batch, &states, |state, raw| state.judge_success(raw, attempt));
            let mut rows = GraphRows::default();
            for (row, bundle) in &admitted {
                rows.add_bundle(bundle, row)?;
            }
            let states = || admitted.iter().map(|(row, _)| &row.state);
            let replaced =
                texts(states().filter(|state| state.graph.is_some()).map(|state| &state.raw.signature));
            queries::graph::delete(conn, &replaced)?;
            queries::graph::insert(conn, &rows)?;
            queries::queue::add_new(conn, states().map(|state| &state.raw))?;
            let extracted = texts(states().map(|state| &state.raw.signature));
            queries::raw::set_state(conn, &extracted, ProcessingState::CoreExtracted, None)?;
            queries::ledger::record_extractions(
                conn,
                attempt.processor_version,
                states().map(|state| (state, None)),
            )?;
            Ok(outcomes)
        }))
    }

    fn fail_together(
        &self,
        batch: &[(RawTransaction, Diagnostic)],
        attempt: Attempt,
    ) -> Result<Vec<WriteOutcome>, StoreError> {
        on_backend!(self, |db| db.write(|conn| {
            let states = queries::raw::lock(conn, &texts(batch.iter().map(|(raw, _)| &raw.signature)))?;
            let (outcomes, admitted) = judge(batch, &states, |state, raw| state.judge_failure(raw, attempt));
            let attempts = admitted.iter().map(|(row, diagnostic)| (&row.state, Some(*diagnostic)));
            for (state, failure) in attempts.clone() {
                queries::raw::set_state(
                    conn,
                    &[state.raw.signature.as_str()],
                    ProcessingState::Failed,
                    failure,
                )?;
            }
            queries::ledger::record_extractions(conn, attempt.processor_version, attempts)?;
            Ok(outcomes)
        }))
    }
}

/// Gives each item's outcome, and the items to write, in signature order, which is the order of the indexes.
fn judge<'a, T>(
    batch: &'a [(RawTransaction, T)],
    states: &'a States,
    rule: impl Fn(&ExtractionState, &RawTransaction) -> WriteOutcome,
) -> (Vec<WriteOutcome>, Vec<(&'a StateRow, &'a T)>) {
    let mut admitted = Vec::new();
    let mut outcome = |(raw, item): &'a (RawTransaction, T)| {
        let Some(row) = states.get(&raw.signature) else { return WriteOutcome::Stale };
        let outcome = rule(&row.state, raw);
        admitted.extend((outcome == WriteOutcome::Written).then_some((row, item)));
        outcome
    };
    let outcomes = batch.iter().map(&mut outcome).collect();
    admitted.sort_by_key(|(row, _)| &row.state.raw.signature);
    (outcomes, admitted)
}
