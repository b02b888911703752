//! The names and symbols in the catalog of tokens, recomputed from metadata events, stored and pruned.
//!
//! Each is that of the latest event that sets it, so the order of arrival makes no difference.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::catalogs;
use crate::materialize::{Derived, MetadataEvent};
use crate::programs::metadata_account;
use crate::store::Comparison::{Equal, NotEqual};
use crate::store::{Column, Field, OnConflict, PAGE_ROWS, Query, Result, Row, Session, Table, next};
use crate::{Pubkey, Signature, TransactionStatus};

/// The events of deleted transactions.
const PRUNED_EVENTS: Table<'static> =
    Table::new("kb_sol_agg_pruned_metadata", MetadataEvent::TABLE.columns).standalone();

/// Where a token's events are.
pub(crate) const EVENT_TABLES: [Table<'static>; 2] = [MetadataEvent::TABLE, PRUNED_EVENTS];

crate::row! {
    /// A mint or a metadata account whose event came, went or moved.
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    pub(crate) struct StaleName in "kb_sol_ops_stale_names" standalone {
        address: Pubkey,
    }
}

crate::row! {
    #[derive(Clone, PartialEq)]
    pub(crate) struct NameRow in "kb_sol_catalog_tokens" standalone {
        pub(crate) mint: Pubkey,
        pub(crate) name: Option<String>,
        pub(crate) symbol: Option<String>,
        metadata_account: Option<Pubkey>,
    }
}

/// Marks the catalog rows that `events` count in.
pub(crate) fn mark_stale(session: &mut dyn Session, events: &[MetadataEvent]) -> Result<()> {
    let addresses = events.iter().filter_map(|event| event.mint.or(event.metadata_account));
    session.add(&BTreeSet::from_iter(addresses.map(|address| StaleName { address })))
}

/// The same for the stored events of these transactions, which are about to go or to move.
pub(crate) fn mark_transactions_stale<'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a Signature>,
) -> Result<()> {
    let events = session.fetch(&Query::of::<MetadataEvent>().any_of(Column::SIGNATURE, signatures))?;
    mark_stale(session, &events)
}

/// These transactions never happened as they are stored, so neither did what was kept of their pruned copies.
pub(crate) fn retract(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    mark_transactions_stale(session, signatures)?;
    drop_pruned(session, signatures)
}

fn drop_pruned<'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a Signature>,
) -> Result<()> {
    let pruned = Query::on(PRUNED_EVENTS).any_of(Column::SIGNATURE, signatures);
    let events = session.fetch(&pruned)?;
    session.remove(&pruned)?;
    mark_stale(session, &events)
}

/// Keeps the events of transactions that are about to be pruned.
pub(crate) fn keep(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    let [stored, pruned] = EVENT_TABLES.map(|table| Query::on(table).any_of(Column::SIGNATURE, signatures));
    let kept: Vec<MetadataEvent> = session.fetch(&pruned)?;
    let key = |event: &MetadataEvent| (event.signature, event.execution_index, event.event_index);
    let kept = BTreeSet::from_iter(kept.iter().map(key));
    let events: Vec<MetadataEvent> = session.fetch(&stored)?;
    let rows = Vec::from_iter(events.iter().filter(|event| !kept.contains(&key(event))).map(Row::to_values));
    if rows.is_empty() { Ok(()) } else { session.insert(PRUNED_EVENTS, &rows, OnConflict::Reject) }
}

/// A pruned transaction that is stored again counts by its new events, unless this copy knows less than the pruned one.
pub(crate) fn drop_restored<'a>(
    session: &mut dyn Session,
    transactions: impl Iterator<Item = &'a Derived>,
) -> Result<()> {
    let transactions = transactions.filter(|derived| !derived.bundle.transaction.is_vote);
    let transactions: HashMap<_, _> =
        transactions.map(|derived| (derived.bundle.signature, derived)).collect();
    let mut pruned = BTreeMap::<_, Vec<_>>::new();
    for event in session
        .fetch::<MetadataEvent>(&Query::on(PRUNED_EVENTS).any_of(Column::SIGNATURE, transactions.keys()))?
    {
        pruned.entry(event.signature).or_default().push(event);
    }
    pruned.retain(|signature, events| {
        let derived = transactions[signature];
        let never_happened = derived.bundle.slot != events[0].slot
            || derived.bundle.transaction.status == TransactionStatus::Failed;
        never_happened || derived.rows::<MetadataEvent>().len() >= events.len()
    });
    drop_pruned(session, pruned.keys())
}

/// Recomputes the oldest of the stale names, and says whether there were any. The caller holds the lock on markets.
pub(super) fn refresh(session: &mut dyn Session) -> Result<bool> {
    let oldest = Query::of::<StaleName>().order(&[Column::ID]).limit(PAGE_ROWS);
    let (ids, marks): (Vec<_>, Vec<StaleName>) = session.fetch_with_ids(oldest)?.into_iter().unzip();
    let mut mints = BTreeSet::from_iter(marks.iter().map(|mark| mark.address));
    let described = Query::of::<NameRow>().any_of(NameRow::metadata_account, &mints);
    mints.extend(session.column::<Pubkey>(described, NameRow::mint)?);
    recompute(session, &mints)?;
    session.remove_ids::<StaleName>(ids)?;
    Ok(!marks.is_empty())
}

/// A token is in the catalog if it is in a pair, or if an event gives its mint a name or a symbol.
pub(super) fn recompute(session: &mut dyn Session, mints: &BTreeSet<Pubkey>) -> Result<()> {
    let unnamed = |mint: &Pubkey| NameRow {
        mint: *mint,
        name: None,
        symbol: None,
        metadata_account: metadata_account(mint),
    };
    let mut rows: BTreeMap<_, _> = mints.iter().map(|mint| (*mint, unnamed(mint))).collect();
    let mint_of: BTreeMap<_, _> =
        rows.values().filter_map(|row| Some((row.metadata_account?, row.mint))).collect();

    let mut events = latest(session, MetadataEvent::mint, mints, |query| query)?;
    let named = events.iter().filter_map(|event| event.mint).collect();
    let without_mint = |query: Query| query.equal(MetadataEvent::mint, &None::<Pubkey>);
    events.extend(latest(
        session,
        MetadataEvent::metadata_account,
        &mint_of.keys().copied().collect(),
        without_mint,
    )?);
    events.sort_by_key(MetadataEvent::order);
    for event in events {
        let mint = event.mint.or_else(|| mint_of.get(&event.metadata_account?).copied());
        if let Some(row) = mint.and_then(|mint| rows.get_mut(&mint)) {
            (row.name, row.symbol) = (event.name.or(row.name.take()), event.symbol.or(row.symbol.take()));
        }
    }

    let unknown = catalogs::unpaired(session, mints - &named)?;
    rows.retain(|mint, _| !unknown.contains(mint));
    for stored in session.fetch::<NameRow>(&Query::of::<NameRow>().any_of(NameRow::mint, rows.keys()))? {
        if rows.get(&stored.mint) == Some(&stored) {
            rows.remove(&stored.mint);
        }
    }
    session.remove(&Query::of::<NameRow>().any_of(NameRow::mint, &unknown))?;
    session.put(rows.values(), OnConflict::Update(1))
}

/// For each of `keys` in `column`, the events of the last slot that sets a name, and of the last that sets a symbol.
fn latest(
    session: &mut dyn Session,
    column: Column,
    keys: &BTreeSet<Pubkey>,
    narrowed: impl Fn(Query) -> Query,
) -> Result<Vec<MetadataEvent>> {
    let mut events = Vec::new();
    for table in EVENT_TABLES {
        let mut slots = BTreeSet::<(Pubkey, u64)>::new();
        for text in [MetadataEvent::name, MetadataEvent::symbol] {
            let setting =
                narrowed(Query::on(table)).filter(text, NotEqual, &None::<String>).any_of(column, keys);
            let last = setting.select(&[column, Column::SLOT]).order(&[Column::SLOT]).descending().limit(1);
            for mut row in session.values(&last)?.into_iter().map(Vec::into_iter) {
                slots.insert((next(&mut row)?, next(&mut row)?));
            }
        }
        let slots = slots.iter().map(|(key, slot)| [key.to_value(), slot.to_value()]);
        let in_slots = narrowed(Query::on(table)).for_each(&[(column, Equal), (Column::SLOT, Equal)], slots);
        events.extend(session.fetch::<MetadataEvent>(&in_slots)?);
    }
    Ok(events)
}
