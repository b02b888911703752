//! Brings a batch of locked transactions up to date: every stage that is due, in memory, and then one write of each row.

use std::collections::BTreeMap;

use super::outputs;
use super::registry::Registry;
use super::stages;
use crate::aggregates::{markets, usage};
use crate::materialize::{self, Derived, TokenAccount, Trade};
use crate::store::graph::{self, TransactionRow};
use crate::store::ledger::{self, Ledger};
use crate::store::state::{self, State};
use crate::store::tables::{CONTEXT_COLUMNS, DocumentRow, RawRow};
use crate::store::{Column, Field, OnConflict, Query, Result, Row, Session, Table};
use crate::{
    CanonicalTransaction, Diagnostic, Digest, ExtractionBundle, ProcessingState, Report, RetentionState,
    Signature, Stage, StageFailure, StoreError,
};

/// One transaction's part in a commit.
pub(super) struct Job {
    /// As it is to be stored.
    pub(super) state: State,
    /// A document to store.
    pub(super) json: Option<String>,
    /// Its present document, if that is in memory.
    pub(super) document: Option<CanonicalTransaction>,
    /// Whether that document disagrees with the stored one, whose rows must then go.
    pub(super) is_replaced: bool,
    pub(super) extraction: Extraction,
}

pub(super) enum Extraction {
    Skip,
    Due,
    Done(std::result::Result<Box<ExtractionBundle>, Diagnostic>),
}

impl Job {
    pub(super) fn new(state: State) -> Self {
        Self { state, json: None, document: None, is_replaced: false, extraction: Extraction::Skip }
    }
}

/// The terms of a commit.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub(super) registry: &'a Registry<'a>,
    pub(super) through: Option<Stage>,
    pub(super) extractor_version: u32,
    pub(super) rejection: Option<&'a Rejection>,
}

/// The store has refused a transaction's rows, so this stage and the later ones fail instead.
pub(super) struct Rejection {
    pub(super) stage: Stage,
    pub(super) diagnostic: Diagnostic,
}

pub(super) fn commit(session: &mut dyn Session, mut jobs: Vec<Job>, terms: Terms<'_>) -> Result<Report> {
    let mut report = Report::default();
    // It is the order of the indexes, and of the locks on new rows.
    jobs.sort_by_key(|job| job.state.raw.signature);
    retract(session, &mut jobs)?;
    let is_redated = |job: &&mut Job| {
        job.state.graph.is_some()
            && job.state.stored.as_ref().is_some_and(|(_, row)| row.context() != job.state.raw.context)
    };
    redate(session, jobs.iter_mut().filter(is_redated).map(|job| &mut job.state).collect(), terms.registry)?;

    let has_later_work = |state: &State| {
        state.graph.is_some()
            && terms.through.is_some_and(|last| state.ledger.has_work_through(last, terms.registry))
    };
    let needs_document = |job: &&Job| {
        job.document.is_none()
            && job.state.raw.retention_state == RetentionState::Full
            && (matches!(job.extraction, Extraction::Due) || has_later_work(&job.state))
    };
    let mut documents =
        state::documents(session, jobs.iter().filter(needs_document).map(|job| &job.state.raw.signature))?;

    // Each bundle comes with the token accounts of its document, and with whether it is a new graph.
    let (mut bundles, mut without_bundle) = (BTreeMap::new(), BTreeMap::new());
    for job in &mut jobs {
        let (signature, hash) = (job.state.raw.signature, job.state.raw.canonical_hash);
        let is_wanted = matches!(job.extraction, Extraction::Due) || has_later_work(&job.state);
        let document = job.document.take().filter(|_| is_wanted).map(Ok);
        let document =
            document.or_else(|| Some(CanonicalTransaction::from_json(&documents.remove(&signature)?)));
        let token_accounts = document.iter().flatten().map(CanonicalTransaction::token_accounts).next();
        let fresh = document.map(|document| extract(document, hash));
        let (result, fresh) = match std::mem::replace(&mut job.extraction, Extraction::Skip) {
            Extraction::Skip => (None, fresh),
            Extraction::Due => (fresh, None),
            Extraction::Done(result) => (Some(result.map(|bundle| *bundle)), None),
        };
        if let Some(result) = result {
            let had_graph = job.state.graph.is_some();
            if let Some(bundle) = record_extraction(&mut job.state, result, terms, &mut report) {
                bundles.insert(signature, (bundle, token_accounts, Some(had_graph)));
            }
        } else if has_later_work(&job.state) {
            let fresh = fresh.and_then(std::result::Result::ok).filter(|bundle| {
                job.state.graph.is_some_and(|(_, built_from)| built_from == bundle.input_hash)
            });
            let token_accounts = token_accounts.filter(|_| fresh.is_some());
            match fresh
                .filter(|bundle| job.state.graph == Some((bundle.processor_version, bundle.input_hash)))
            {
                Some(bundle) => drop(bundles.insert(signature, (bundle, token_accounts, None))),
                None => without_bundle
                    .extend(job.state.stored.as_ref().map(|(id, _)| (signature, (*id, token_accounts)))),
            }
        }
    }
    // Later stages work on the stored graph where the document is gone, or gives another.
    for (signature, graph) in
        graph::load(session, &without_bundle.iter().map(|(signature, (id, _))| (*signature, *id)).collect())?
    {
        match graph {
            Ok(graph) => drop(bundles.insert(
                signature,
                (graph.bundle, without_bundle.remove(&signature).and_then(|found| found.1), None),
            )),
            Err(error) => {
                let diagnostic =
                    Diagnostic::new("graph_mismatch", format!("{error}; run `kb-sol verify --repair`"));
                report.decode.failures.push(StageFailure { signature, instruction: None, diagnostic });
            }
        }
    }

    write_raw(session, &mut jobs)?;
    write_graphs(session, &jobs, &bundles)?;
    let (mut outputs, mut stale_slots) = (Vec::new(), Vec::new());
    for state in jobs.iter_mut().map(|job| &mut job.state) {
        let Some((bundle, token_accounts, had_graph)) = bundles.remove(&state.raw.signature) else {
            continue;
        };
        // A transaction that is extracted again gets back what it had.
        let last =
            terms.through.max(had_graph.and(state.ledger.last_stage())).unwrap_or(Stage::CoreExtraction);
        stale_slots.extend((had_graph == Some(true)).then_some(state.raw.slot));
        if state.ledger.has_work_through(last, terms.registry) {
            let (has_document, decoded) = (token_accounts.is_some(), report.decode.transactions);
            let derived = Derived::new(bundle, state.raw.context, token_accounts.unwrap_or_default());
            let rejection = terms.rejection.map(|rejection| &rejection.diagnostic);
            let output =
                stages::run(state, (derived, has_document), (terms.registry, last), rejection, &mut report);
            stale_slots.extend((report.decode.transactions > decoded).then_some(state.raw.slot));
            outputs.push((output, had_graph != Some(false)));
        }
    }
    outputs::write(session, &outputs)?;
    usage::mark_stale(session, stale_slots)?;
    ledger::save(session, jobs.iter().map(|job| (&job.state.raw, &job.state.ledger)))?;
    Ok(report)
}

/// A bundle, the token accounts of its document, and for one that is to be stored, whether it replaces a graph.
type Bundles = BTreeMap<Signature, (ExtractionBundle, Option<Vec<TokenAccount>>, Option<bool>)>;

pub(super) fn extract(
    document: std::result::Result<CanonicalTransaction, crate::DocumentError>,
    expected: Digest,
) -> std::result::Result<ExtractionBundle, Diagnostic> {
    let bundle = document?.extract()?;
    if bundle.input_hash == expected {
        Ok(bundle)
    } else {
        Err(super::document::hash_mismatch(bundle.input_hash, expected))
    }
}

/// Gives the bundle to store, if there is one. After a failure, an older graph stays.
fn record_extraction(
    state: &mut State,
    result: std::result::Result<ExtractionBundle, Diagnostic>,
    terms: Terms<'_>,
    report: &mut Report,
) -> Option<ExtractionBundle> {
    let State { raw, ledger, .. } = state;
    let result = result.and_then(|bundle| match terms.rejection {
        Some(Rejection { stage: Stage::CoreExtraction, diagnostic }) => Err(diagnostic.clone()),
        _ if (bundle.signature, bundle.slot) != (raw.signature, raw.slot) => {
            Err(super::document::raw_mismatch())
        }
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
        state.graph = Some((terms.extractor_version, raw.canonical_hash));
        ledger.invalidate();
        report.extraction.extracted += 1;
    }
    result.ok()
}

/// Deletes all that was derived from the documents that are replaced. The ledger remembers which stages to run again.
fn retract(session: &mut dyn Session, jobs: &mut [Job]) -> Result<()> {
    let (mut signatures, mut slots) = (Vec::new(), Vec::new());
    for State { raw, stored, ledger, graph, .. } in
        jobs.iter_mut().filter(|job| job.is_replaced).map(|job| &mut job.state)
    {
        signatures.push(raw.signature);
        slots.extend(stored.as_ref().map(|(_, row)| row.slot));
        ledger.request_replay(|(stage, ..)| *stage > Stage::CoreExtraction);
        ledger.rows.values_mut().for_each(|row| row.slot = raw.slot);
        ledger.forget_queue();
        *graph = None;
    }
    let trades: Vec<Trade> = session.fetch(&Query::of::<Trade>().any_of(Column::SIGNATURE, &signatures))?;
    markets::mark_stale(session, &trades)?;
    usage::mark_stale(session, slots)?;
    graph::delete(session, &signatures)
}

/// Gives a new block context to core rows and to the built-in datasets. Any other dataset is derived again.
fn redate(session: &mut dyn Session, mut states: Vec<&mut State>, registry: &Registry<'_>) -> Result<()> {
    if states.is_empty() {
        return Ok(());
    }
    let built_in = materialize::built_in();
    let own = registry.processors.iter().filter(|other| {
        other.is_dataset() && built_in.iter().all(|dataset| dataset.table().name != other.name)
    });
    for dataset in own {
        for state in &mut states {
            state.ledger.request_replay(|(_, name, _)| *name == dataset.name);
            state.ledger.enqueue(dataset.stage, Some(&dataset.name));
        }
    }
    let contexts: BTreeMap<_, _> =
        states.iter().map(|state| (state.raw.signature, state.raw.context)).collect();
    // A trade leaves one candle and joins another.
    let mut trades: Vec<Trade> =
        session.fetch(&Query::of::<Trade>().any_of(Column::SIGNATURE, contexts.keys()))?;
    markets::mark_stale(session, trades.iter().filter(|trade| trade.block_time.is_some()))?;
    trades.iter_mut().for_each(|trade| trade.block_time = contexts[&trade.signature].block_time);
    markets::mark_stale(session, &trades)?;

    let mut rows: Vec<_> = contexts
        .iter()
        .map(|(signature, context)| {
            vec![
                signature.to_value(),
                context.block_time.to_value(),
                context.transaction_index.to_value(),
                context.cost_units.to_value(),
            ]
        })
        .collect();
    session.update(
        Table::new(Table::TRANSACTIONS, &[&CONTEXT_COLUMNS[..], &[RawRow::cost_units]].concat()),
        1,
        &rows,
    )?;
    rows.iter_mut().for_each(|row| row.truncate(CONTEXT_COLUMNS.len()));
    let mut dated = built_in
        .iter()
        .map(|dataset| dataset.table())
        .filter(|table| table.columns.contains(&RawRow::block_time));
    dated.try_for_each(|table| session.update(Table::new(table.name, &CONTEXT_COLUMNS), 1, &rows))
}

/// Writes the raw rows that are new or have changed, and learns the ids of the new ones.
fn write_raw(session: &mut dyn Session, jobs: &mut [Job]) -> Result<()> {
    let rows: Vec<_> = jobs.iter().map(|job| job.state.raw_row()).collect();
    let (mut new, mut with_document, mut changed) = (Vec::new(), Vec::new(), Vec::new());
    for (job, row) in jobs.iter().zip(&rows) {
        let whole = || [row.to_values(), vec![job.json.to_value()]].concat();
        match &job.state.stored {
            None => new.push(whole()),
            Some(_) if job.json.is_some() => with_document.push(whole()),
            Some((_, stored)) => changed.extend((stored != row).then_some(row)),
        }
    }
    let columns = [RawRow::TABLE.columns, &[DocumentRow::canonical_json]].concat();
    let table = Table::new(RawRow::TABLE.name, &columns).standalone();
    session.set(changed)?;
    if !with_document.is_empty() {
        session.update(table, 1, &with_document)?;
    }
    if new.is_empty() {
        return Ok(());
    }
    // A row that does not exist cannot be locked, so two writers may both insert it. The second must start again.
    session.insert(table, &new, OnConflict::Retry)?;

    let mut needing_id: Vec<_> = jobs
        .iter_mut()
        .zip(rows)
        .filter(|(job, _)| job.state.stored.is_none() && job.state.graph.is_some())
        .collect();
    let ids = Query::of::<RawRow>().select(&[Column::SIGNATURE, Column::ID]);
    let ids =
        session.values(&ids.any_of(Column::SIGNATURE, needing_id.iter().map(|(_, row)| &row.signature)))?;
    let ids: BTreeMap<_, _> = ids.iter().map(|row| (row[0].as_text(), &row[1])).collect();
    needing_id.drain(..).try_for_each(|(job, row)| {
        let id = ids
            .get(&Some(row.signature.as_str()))
            .ok_or_else(|| StoreError::corrupt("a row went as it was written"))?;
        job.state.stored = Some((Field::from_value((*id).clone())?, row));
        Ok(())
    })
}

/// A graph that is replaced keeps its transaction's row, and so the rows of processors that are not at hand.
fn write_graphs(session: &mut dyn Session, jobs: &[Job], bundles: &Bundles) -> Result<()> {
    let (mut new, mut replaced) = (Vec::new(), Vec::new());
    for State { raw, stored, .. } in jobs.iter().map(|job| &job.state) {
        if let (Some((bundle, _, Some(had_graph))), Some((id, _))) = (bundles.get(&raw.signature), stored) {
            if *had_graph { &mut replaced } else { &mut new }.push(TransactionRow::new(
                bundle,
                *id,
                raw.context,
            ));
        }
    }
    graph::delete_children(session, &Vec::from_iter(replaced.iter().map(|row| row.signature)))?;
    session.set(&replaced)?;
    session.add(&new)?;
    let stored = bundles.values().filter(|(.., had_graph)| had_graph.is_some());
    graph::insert_children(session, stored.flat_map(|(bundle, ..)| graph::children_of(bundle)))
}
