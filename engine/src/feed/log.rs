//! The change log's entries and its head.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::pipeline::registry::processors;
use crate::store::later_steps::LaterSteps;
use crate::store::tables::Processor;
use crate::store::{Column, OnConflict, Query, Result, Row, Session, StoreError, Table, Value};
use crate::{Signature, materialize};

crate::row! {
    /// The latest change to one transaction's rows in one dataset.
    pub(super) struct Entry in "kb_sol_ops_change_log" standalone {
        pub(super) signature: Signature,
        pub(super) dataset: String,
        /// A transaction's changes in one commit share it.
        pub(super) position: u64,
        pub(super) has_rows: bool,
        /// Whether rows that it had before were finalized or dated.
        pub(super) is_in_place: bool,
    }
}

/// The entries of one dataset that a reader takes from one snapshot.
const PAGE_ENTRIES: u64 = 500;
/// The leading columns that name an entry.
pub(super) const ENTRY_KEY: usize = 2;

crate::row! {
    /// The log's one row of state.
    pub(super) struct Head in "kb_sol_ops_change_log_head" standalone {
        id: i64,
        pub(super) last_position: u64,
        /// The last position at which rows went, were replaced or changed in place.
        pub(super) last_removal: u64,
        /// What went at this position or before is forgotten.
        pub(super) expired_through: u64,
        /// The engine has no randomness, so the database chooses it. Without one, `created_at` tells stores apart.
        pub(super) store_key: Option<String>,
        pub(super) created_at: i128 as Time,
    }
}

/// The head's leading columns: its id, and the positions.
const WRITTEN: usize = 4;

impl Head {
    pub(super) fn read(session: &mut dyn Session) -> Result<Option<Self>> {
        Ok(session.fetch(&Self::query())?.pop())
    }

    /// Locks it until the commit. So writers take their positions in the order in which they commit, and no snapshot
    /// has a position without all those before it.
    pub(super) fn lock(session: &mut dyn Session) -> Result<Self> {
        let mut query = Self::query();
        query.is_locking = true;
        if let Some(head) = session.fetch(&query)?.pop() {
            return Ok(head);
        }
        start(session)?;
        session.fetch(&query)?.pop().ok_or_else(|| StoreError::corrupt("the change log has no head"))
    }

    pub(super) fn save(&self, session: &mut dyn Session) -> Result<()> {
        let table = Table::new(Self::TABLE.name, &Self::TABLE.columns[..WRITTEN]).standalone();
        session.update(table, 1, &[self.to_values()[..WRITTEN].to_vec()])
    }

    pub(super) fn next_position(&mut self) -> u64 {
        self.last_position += 1;
        self.last_position
    }

    fn query() -> Query {
        Query::of::<Self>().order(&[Column::ID]).limit(1)
    }
}

/// Begins the log, unless the store has one, with an entry for all that is stored.
pub(crate) fn start(session: &mut dyn Session) -> Result<()> {
    if Head::read(session)?.is_some() {
        return Ok(());
    }
    let positions = Table::new(Head::TABLE.name, &Head::TABLE.columns[1..WRITTEN]).standalone();
    session.insert(positions, &[vec![Value::Integer(0); WRITTEN - 1]], OnConflict::Retry)?;
    let mut head = Head::lock(session)?;

    for table in materialize::built_in_tables() {
        let mut rows = Query::on(table).select(&[Column::SIGNATURE]).order(&[Column::ID]);
        while let Some(page) = session.next_page::<Owner>(&mut rows)? {
            enter(session, &mut head, table.name, page.into_iter().map(|row| row.signature))?;
        }
    }
    // A user may have dropped a table of their own, so the ledger says which transactions gave it rows.
    for Processor { name, .. } in processors(session)?.into_iter().filter(Processor::is_own_dataset) {
        let mut rows = Query::of::<Steps>().order(&[Column::ID]);
        while let Some(mut page) = session.next_page::<Steps>(&mut rows)? {
            page.retain(|row| row.processor_name == name || row.later_steps_json.has(&name));
            enter(session, &mut head, &name, page.into_iter().map(|row| row.signature))?;
        }
    }
    head.save(session)
}

fn enter(
    session: &mut dyn Session,
    head: &mut Head,
    dataset: &str,
    signatures: impl Iterator<Item = String>,
) -> Result<()> {
    let mut seen = HashSet::new();
    // A damaged signature is for `verify` to report.
    let signatures = signatures.filter_map(|signature| signature.parse::<Signature>().ok());
    let entries = signatures.filter(|signature| seen.insert(*signature)).map(|signature| Entry {
        signature,
        dataset: dataset.into(),
        position: head.next_position(),
        has_rows: true,
        is_in_place: false,
    });
    session.put(&Vec::from_iter(entries), OnConflict::Update(ENTRY_KEY))
}

crate::row! {
    /// The transaction that a row of any table belongs to.
    struct Owner in "" {
        signature: String,
    }
}

crate::row! {
    struct Steps in "kb_sol_ops_processing_ledger" {
        signature: String,
        processor_name: String,
        later_steps_json: LaterSteps,
    }
}

/// The entries of those datasets in which these transactions have rows.
pub(super) fn with_rows<'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a Signature>,
) -> Result<Vec<Entry>> {
    session.fetch(&Query::of::<Entry>().any_of(Column::SIGNATURE, signatures).equal(Entry::has_rows, &true))
}

/// The first entries of `datasets` within `positions`, one for each position, and whether that is all of them.
///
/// They end at the head that the reader saw, because in a lent transaction a later statement may see later commits.
pub(super) fn page(
    session: &mut dyn Session,
    datasets: &[&str],
    positions: RangeInclusive<u64>,
) -> Result<(Vec<Entry>, bool)> {
    let (mut entries, (first, mut last)) = (Vec::<Entry>::new(), positions.clone().into_inner());
    for dataset in datasets {
        let own = Query::of::<Entry>().equal(Entry::dataset, &dataset.to_string()).order(&[Entry::position]);
        let own: Vec<Entry> =
            session.fetch(&own.within(Entry::position, &(first..=last)).limit(PAGE_ENTRIES))?;
        last = own.get(PAGE_ENTRIES as usize - 1).map_or(last, |entry| entry.position);
        entries.extend(own);
    }
    entries.retain(|entry| entry.position <= last);
    entries.sort_by_key(|entry| entry.position);
    entries.dedup_by_key(|entry| entry.position);
    Ok((entries, last == *positions.end()))
}

/// Drops the entries whose transaction comes again later in another of `datasets`.
pub(super) fn keep_latest(
    session: &mut dyn Session,
    datasets: &[&str],
    entries: &mut Vec<Entry>,
) -> Result<()> {
    let signatures = entries.iter().filter(|_| datasets.len() > 1).map(|entry| &entry.signature);
    let mut all: Vec<Entry> = session.fetch(&Query::of::<Entry>().any_of(Column::SIGNATURE, signatures))?;
    all.retain(|entry| datasets.contains(&&*entry.dataset));
    all.sort_by_key(|entry| entry.position);
    let latest: HashMap<_, _> = all.iter().map(|entry| (entry.signature, entry.position)).collect();
    entries.retain(|entry| latest.get(&entry.signature).is_none_or(|position| *position == entry.position));
    Ok(())
}
