//! All that says how far a transaction has got: its raw row, its ledger, and what built its graph.

use std::collections::BTreeMap;

use super::graph::TransactionRow;
use super::ledger::Ledger;
use super::tables::{DocumentRow, LedgerRow, QueueRow, RawRow, StoredHash};
use super::{Column, Comparison, Field, Query, Result, Session, choice, next};
use crate::{
    BlockContext, Diagnostic, Digest, LedgerStatus, ProcessingState, RawTransaction, Signature, Stage, Tables,
};

#[derive(Debug)]
pub(crate) struct State {
    pub(crate) raw: RawTransaction,
    /// Why its last extraction failed.
    pub(crate) failure: Option<Diagnostic>,
    /// The raw row's id and content, if it is in the store.
    pub(crate) stored: Option<(i64, RawRow)>,
    pub(crate) ledger: Ledger,
    /// The extractor version and the hash that its graph was built from.
    pub(crate) graph: Option<(u32, Digest)>,
    /// The tables that it has never had rows in, and whether the store has chosen one of them since its graph was built.
    pub(crate) omitted: Tables,
    pub(crate) is_unfilled: bool,
}

pub(crate) type States = BTreeMap<Signature, State>;

impl State {
    pub(crate) fn new(raw: RawTransaction) -> Self {
        let (failure, stored, ledger, graph, is_unfilled) = Default::default();
        Self { raw, failure, stored, ledger, graph, omitted: Tables::ALL, is_unfilled }
    }

    pub(crate) fn raw_row(&self) -> RawRow {
        let (raw, failure) = (&self.raw, self.failure.clone());
        let (error_code, error_message) = failure.map(|failure| (failure.code, failure.message)).unzip();
        RawRow {
            signature: raw.signature,
            slot: raw.slot,
            canonical_hash: StoredHash(raw.canonical_hash),
            canonical_size: raw.canonical_size,
            commitment: raw.commitment,
            block_time: raw.context.block_time,
            transaction_index: raw.context.transaction_index,
            cost_units: raw.context.cost_units,
            processing_state: raw.processing_state,
            retention_state: raw.retention_state,
            archive_location: raw.archive_location.clone(),
            error_code,
            error_message,
        }
    }

    /// The version, hash and status in the extractor's ledger row.
    pub(crate) fn last_extraction(&self) -> Option<(u32, Digest, LedgerStatus)> {
        let row = self.ledger.extraction()?;
        Some((row.processor_version.parse().unwrap_or(0), row.input_hash.0, row.status))
    }

    /// Whether raw, the ledger and the graph all show that `version` extracted the present document.
    pub(crate) fn is_current(&self, version: u32) -> bool {
        let hash = self.raw.canonical_hash;
        self.raw.processing_state == ProcessingState::CoreExtracted
            && self.last_extraction() == Some((version, hash, LedgerStatus::Succeeded))
            && self.graph == Some((version, hash))
            && !self.is_unfilled
    }

    /// Whether `version` should extract it without being asked to.
    pub(crate) fn is_outstanding(&self, version: u32) -> bool {
        let is_due = |(last, _, status)| last < version || status == LedgerStatus::ReplayRequested;
        self.raw.processing_state == ProcessingState::Pending
            || self.last_extraction().is_some_and(is_due)
            || self.is_unfilled
    }

    /// Whether only its document can give its whole graph.
    pub(crate) fn has_partial_graph(&self) -> bool {
        self.graph.is_some() && self.omitted.intersects(Tables::CORE)
    }

    /// Whether an extractor newer than `version` has worked on it.
    pub(crate) fn is_superseded(&self, version: u32) -> bool {
        let versions = self.last_extraction().map(|(last, ..)| last).max(self.graph.map(|(last, _)| last));
        versions > Some(version)
    }
}

impl RawRow {
    pub(crate) fn context(&self) -> BlockContext {
        BlockContext::new(self.block_time, self.transaction_index, self.cost_units)
    }

    fn to_transaction(&self) -> RawTransaction {
        RawTransaction {
            signature: self.signature,
            slot: self.slot,
            canonical_hash: self.canonical_hash.0,
            canonical_size: self.canonical_size,
            commitment: self.commitment,
            context: self.context(),
            processing_state: self.processing_state,
            retention_state: self.retention_state,
            archive_location: self.archive_location.clone(),
            attempt_count: 0,
        }
    }
}

/// How much of the state to load, and on what terms.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Load {
    /// Only what concerns extraction.
    Extraction,
    /// All of it.
    All,
    /// All of it, once no other writer can change it. A row that does not exist yet cannot be locked.
    Locked,
}

pub(crate) fn load<'a, S: Field + Ord + 'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a S>,
    how: Load,
) -> Result<States> {
    // Writers that lock in different orders deadlock.
    let sorted = std::collections::BTreeSet::from_iter(signatures);
    let mut query = Query::of::<RawRow>().any_of(Column::SIGNATURE, sorted);
    query.is_locking = how == Load::Locked;
    let mut states = States::new();
    for (id, row) in session.fetch_with_ids::<RawRow>(query)? {
        let failure = row
            .error_code
            .clone()
            .map(|code| Diagnostic::new(code, row.error_message.clone().unwrap_or_default()));
        let state = State::new(row.to_transaction());
        states.insert(row.signature, State { failure, stored: Some((id, row)), ..state });
    }
    let found: Vec<_> = states.keys().copied().collect();
    let of_found = |query: Query| query.any_of(Column::SIGNATURE, &found);

    let mut ledger = of_found(Query::of::<LedgerRow>());
    if how == Load::Extraction {
        let keys = found.iter().map(|signature| [signature.to_value(), Stage::CoreExtraction.to_value()]);
        ledger =
            ledger.for_each(&[Column::SIGNATURE, LedgerRow::stage].map(|key| (key, Comparison::Equal)), keys);
    } else {
        for (id, entry) in session.fetch_with_ids::<QueueRow>(of_found(Query::of::<QueueRow>()))? {
            states.entry(entry.signature).and_modify(|state| state.ledger.load_queue_entry(id, entry));
        }
    }
    for (id, row) in session.fetch_with_ids::<LedgerRow>(ledger)? {
        let Some(state) = states.get_mut(&row.signature) else { continue };
        if row.stage == Stage::CoreExtraction {
            state.raw.attempt_count = row.attempt_count;
        }
        state.ledger.load_row(id, row)?;
    }
    let stamp = [
        Column::SIGNATURE,
        TransactionRow::processor_version,
        TransactionRow::input_hash,
        TransactionRow::omitted_tables,
    ];
    for row in session.values(&of_found(Query::of::<TransactionRow>()).select(&stamp))? {
        let row = &mut row.into_iter();
        let (signature, version, StoredHash(hash)) = (next(row)?, next(row).unwrap_or(0), next(row)?);
        let omitted = next(row)?;
        states
            .entry(signature)
            .and_modify(|state| (state.graph, state.omitted) = (Some((version, hash)), omitted));
    }
    let mut partial =
        states.values_mut().filter(|state| state.graph.is_some() && !state.omitted.is_empty()).peekable();
    if partial.peek().is_some() {
        let chosen = choice::chosen(session)?;
        partial.for_each(|state| state.is_unfilled = state.omitted.intersects(chosen));
    }
    Ok(states)
}

/// The documents of those transactions that still have one.
pub(crate) fn documents<'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a Signature>,
) -> Result<BTreeMap<Signature, String>> {
    let rows =
        session.fetch::<DocumentRow>(&Query::of::<DocumentRow>().any_of(Column::SIGNATURE, signatures))?;
    Ok(rows.into_iter().filter_map(|row| Some((row.signature, row.canonical_json?))).collect())
}

/// The id of each raw row, which its core row must name.
pub(crate) fn raw_ids(states: &States) -> BTreeMap<Signature, i64> {
    states.iter().filter_map(|(signature, state)| Some((*signature, state.stored.as_ref()?.0))).collect()
}
