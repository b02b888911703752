//! Which instructions are due, and what follows from working on them.

use std::collections::HashMap;

use super::worker::Worker;
use crate::dtos::ledger::{LedgerStatus, Stage};
use crate::dtos::work::{Attempted, Done, Output, Processor, Work};
use crate::materialize::Swaps;
use crate::pipeline::read_stored;
use crate::{Diagnostic, ExtractionBundle, RawReader, StoreError};

/// The workers whose version is the one that the store has.
type Active<'a> = [&'a (Processor, Worker)];

impl Work {
    /// Whether no stage has seen its graph.
    pub(super) fn is_new(&self) -> bool {
        self.queued.iter().any(|(_, name)| name.is_none())
    }
}

/// Does what is due. There is nothing to write if the transaction is not queued for an active worker.
pub(super) fn work_on<'a>(
    work: &'a Work,
    bundle: &'a ExtractionBundle,
    active: &Active<'a>,
    registered: &'a [Processor],
) -> Option<Done<'a>> {
    let is_own = |name: &String| active.iter().any(|(own, _)| own.name == *name);
    let own_entries = work.queued.iter().filter(|(_, name)| name.as_ref().is_none_or(is_own));
    let dequeued: Vec<_> = own_entries.map(|(id, _)| *id).collect();
    if dequeued.is_empty() {
        return None;
    }

    let mut ledger: HashMap<_, _> = (work.ledger.iter())
        .filter_map(|entry| Some(((entry.stage, &entry.processor_name, entry.path.as_ref()?), entry)))
        .collect();
    let (mut attempts, mut withdrawn, mut outdated) = (Vec::new(), Vec::new(), Vec::new());
    for call in bundle.calls() {
        for (processor, worker) in active.iter().copied() {
            let mut entry = |stage| ledger.remove(&(stage, &processor.name, call.path()));
            let earlier = entry(processor.stage);
            let is_settled = earlier.is_some_and(|entry| {
                entry.processor_version == processor.version && entry.status != LedgerStatus::ReplayRequested
            });
            if !processor.covers(call) {
                withdrawn.extend(earlier);
            } else if !is_settled {
                let result = worker.attempt(call, &[]);
                outdated.extend(entry(Stage::Materialization).filter(|_| result.is_ok()));
                attempts.push(Attempted { call, processor, earlier, result });
            }
        }
    }

    // The first runner to see a graph queues it for the processors that it lacks, and for the next stage.
    let is_owed = |other: &&Processor| {
        let is_fed = |attempt: &Attempted<'_>| {
            attempt.processor.stage < other.stage
                && attempt.processor.name == other.name
                && attempt.result.is_ok()
        };
        (work.is_new() || attempts.iter().any(is_fed))
            && bundle.calls().any(|call| other.covers(call))
            && !active.iter().any(|(own, _)| own == *other)
    };
    let handed_on = registered.iter().filter(is_owed).collect();
    Some(Done { work, bundle, attempts, withdrawn, outdated, dequeued, handed_on })
}

/// Tries again the swaps whose tokens the core rows do not describe, with the lists of their documents.
pub(super) fn consult_documents(
    store: &impl RawReader,
    batch: &mut [Done<'_>],
    active: &Active<'_>,
) -> Result<(), StoreError> {
    let is_wanting = |attempt: &Attempted<'_>| match &attempt.result {
        Ok(Output::Trades(trades)) => Swaps::is_wanting(Ok(trades)),
        Ok(_) => false,
        Err(failure) => Swaps::is_wanting(Err(failure)),
    };
    let wanting: Vec<_> = batch.iter_mut().filter(|done| done.attempts.iter().any(is_wanting)).collect();
    if wanting.is_empty() {
        return Ok(());
    }
    let signatures: Vec<_> = wanting.iter().map(|done| done.work.signature).collect();
    for (done, json) in wanting.into_iter().zip(store.canonical_documents(&signatures)?) {
        let transaction = json.and_then(|json| read_stored(&json, done.bundle.input_hash).ok());
        let listed = transaction.map(|transaction| transaction.token_accounts());
        for attempt in done.attempts.iter_mut().filter(|attempt| is_wanting(attempt)) {
            let worker = active.iter().find(|(own, _)| own == attempt.processor);
            if let (Some(listed), Some((_, worker))) = (&listed, worker) {
                attempt.result = worker.attempt(attempt.call, listed);
            } else if attempt.earlier.is_some() && attempt.result.is_ok() {
                // The earlier trade may have its decimals from the document, and a failure keeps it.
                let message = "its decimals are only in the document, which is archived or purged";
                attempt.result = Err(Diagnostic::new("document_gone", message));
            }
        }
    }
    Ok(())
}
