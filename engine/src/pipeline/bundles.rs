//! Gives each transaction of a commit the bundle that its work starts from.

use std::collections::BTreeMap;

use super::document::{hash_mismatch, raw_mismatch};
use super::job::{Extraction, Job, Rejection, Terms};
use crate::materialize::TokenAccount;
use crate::store::ledger::Ledger;
use crate::store::state::{self, State};
use crate::store::{self, Session, graph};
use crate::{
    CanonicalTransaction, Diagnostic, Digest, DocumentError, ExtractionBundle, LedgerStatus, ProcessingState,
    Report, RetentionState, Signature, Stage, StageFailure,
};

pub(super) struct Prepared {
    pub(super) bundle: ExtractionBundle,
    /// Those of its document, unless that is gone or is not the one that the graph was built from.
    pub(super) token_accounts: Option<Vec<TokenAccount>>,
    pub(super) change: GraphChange,
}

/// What a commit does to a transaction's stored graph.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GraphChange {
    None,
    New,
    Replaced,
}

/// Extracts what is due. A transaction that has only later work is extracted in memory too, and its graph is read back
/// only where the document is gone or would give another.
pub(super) fn prepare(
    session: &mut dyn Session,
    jobs: &mut [Job],
    terms: Terms<'_>,
    report: &mut Report,
) -> store::Result<BTreeMap<Signature, Prepared>> {
    let has_later_work = |state: &State| {
        state.graph.is_some()
            && terms.through.is_some_and(|last| state.ledger.has_work_through(last, terms.registry))
    };
    let wants_document = |job: &Job| matches!(job.extraction, Extraction::Due) || has_later_work(&job.state);
    let to_read = jobs.iter().filter(|job| {
        wants_document(job) && job.document.is_none() && job.state.raw.retention_state == RetentionState::Full
    });
    let mut texts = state::documents(session, to_read.map(|job| &job.state.raw.signature))?;

    let (mut bundles, mut graph_ids, mut accounts_of_graphs) =
        (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for job in jobs {
        let (signature, hash) = (job.state.raw.signature, job.state.raw.canonical_hash);
        let in_memory = job.document.take().filter(|_| wants_document(job)).map(Ok);
        let is_hashed = in_memory.is_some();
        let document =
            in_memory.or_else(|| Some(CanonicalTransaction::from_json(&texts.remove(&signature)?)));
        let token_accounts = document.iter().flatten().map(CanonicalTransaction::token_accounts).next();
        let fresh = document.map(|document| match is_hashed {
            true => Ok(document?.extract_hashed(hash)?),
            false => extract(document, hash),
        });
        let state = &mut job.state;
        let result = match (std::mem::replace(&mut job.extraction, Extraction::Skip), fresh) {
            (Extraction::Done(result), _) => result.map(|bundle| *bundle),
            (Extraction::Due, Some(result)) => result,
            (_, fresh) if has_later_work(state) => {
                let built_from = state.graph.map(|(_, hash)| hash);
                let fresh = fresh.and_then(Result::ok).filter(|bundle| Some(bundle.input_hash) == built_from);
                let token_accounts = token_accounts.filter(|_| fresh.is_some());
                let is_partial = state.has_partial_graph();
                if let Some(bundle) =
                    fresh.filter(|bundle| is_partial || state.graph == Some((bundle.processor_version, hash)))
                {
                    bundles.insert(signature, Prepared { bundle, token_accounts, change: GraphChange::None });
                } else if is_partial {
                    give_up_later_work(state, report);
                } else {
                    graph_ids.extend(state.stored.as_ref().map(|(id, _)| (signature, *id)));
                    accounts_of_graphs.extend(token_accounts.map(|accounts| (signature, accounts)));
                }
                continue;
            }
            _ => continue,
        };
        let change = if state.graph.is_some() { GraphChange::Replaced } else { GraphChange::New };
        if let Some(bundle) = record_extraction(state, result, terms, report) {
            bundles.insert(signature, Prepared { bundle, token_accounts, change });
        }
    }
    for (signature, graph) in graph::load(session, &graph_ids)? {
        match graph {
            Ok(graph) => {
                let token_accounts = accounts_of_graphs.remove(&signature);
                bundles.insert(
                    signature,
                    Prepared { bundle: graph.bundle, token_accounts, change: GraphChange::None },
                );
            }
            Err(error) => {
                let diagnostic =
                    Diagnostic::new("graph_mismatch", format!("{error}; run `kb-sol verify --repair`"));
                report.decode.failures.push(StageFailure { signature, instruction: None, diagnostic });
            }
        }
    }
    Ok(bundles)
}

/// Without core rows, nothing can be derived until the document is back or is extracted again, and both queue all work.
fn give_up_later_work(state: &mut State, report: &mut Report) {
    state.ledger.queue.clear();
    if state.raw.retention_state != RetentionState::Full {
        let message =
            "it was stored without some core tables, and its document is archived or purged; its rows stay";
        let (signature, diagnostic) = (state.raw.signature, Diagnostic::new("document_gone", message));
        let requested = state.ledger.rows.iter().filter(|(key, row)| {
            key.0 > Stage::CoreExtraction && row.status == LedgerStatus::ReplayRequested
        });
        for (key, version) in
            Vec::from_iter(requested.map(|(key, row)| (key.clone(), row.processor_version.clone())))
        {
            state.ledger.record(&state.raw, key, &version, &Err(diagnostic.clone()));
        }
        report.materialization.failures.push(StageFailure { signature, instruction: None, diagnostic });
    }
}

pub(super) fn extract(
    document: Result<CanonicalTransaction, DocumentError>,
    expected: Digest,
) -> Result<ExtractionBundle, Diagnostic> {
    let bundle = document?.extract()?;
    if bundle.input_hash == expected { Ok(bundle) } else { Err(hash_mismatch(bundle.input_hash, expected)) }
}

/// Gives the bundle to store, if there is one. After a failure, an older graph stays.
fn record_extraction(
    state: &mut State,
    result: Result<ExtractionBundle, Diagnostic>,
    terms: Terms<'_>,
    report: &mut Report,
) -> Option<ExtractionBundle> {
    let State { raw, ledger, .. } = state;
    let result = result.and_then(|bundle| match terms.rejection {
        Some(Rejection { stage: Stage::CoreExtraction, diagnostic }) => Err(diagnostic.clone()),
        _ if (bundle.signature, bundle.slot) != (raw.signature, raw.slot) => Err(raw_mismatch()),
        _ => Ok(bundle),
    });
    state.failure = result.as_ref().err().cloned();
    let verdict = state.failure.clone().map_or(Ok(None), Err);
    ledger.record(raw, Ledger::extraction_key(), &terms.extractor_version.to_string(), &verdict);
    if let Err(diagnostic) = verdict {
        raw.processing_state = ProcessingState::Failed;
        report.extraction.failures.push((raw.signature, diagnostic));
    } else {
        raw.processing_state = ProcessingState::CoreExtracted;
        // A transaction loses none of its tables.
        state.omitted = state.omitted & !terms.registry.chosen;
        state.graph = Some((terms.extractor_version, raw.canonical_hash));
        ledger.invalidate();
        report.extraction.extracted += 1;
    }
    result.ok()
}
