//! Pages of selected transactions, by slot and then signature.
//!
//! The most selective condition names the indexes to walk. The others are checked by signature, for each page.

use std::collections::{BTreeSet, HashSet};

use super::graph::{Child, TransactionRow};
use super::state::{self, Load};
use super::tables::{LedgerRow, QueueRow, RawRow, time_bound};
use super::unindexed::Unindexed;
use super::{Column, Comparison, Field, PAGE_ROWS, Query, Result, Session, choice, next};
use crate::dtos::selection::Subset;
use crate::materialize::Transfer;
use crate::{
    AccountKey, BalanceChange, CoreExtractionSelectionFilter as Filter, Instruction, LedgerStatus,
    ProcessingState, Pubkey, RawTransaction, RetentionState, Stage, Tables,
};

/// A slot and a signature. The signature is text, so that a damaged one can be named and passed.
pub(crate) type Cursor = (u64, String);

/// It holds for a transaction that has a row in any of these.
type Condition = Vec<Query>;

const ORDER: [Column; 2] = [Column::SLOT, Column::SIGNATURE];

/// The rows that `filter` selects.
pub(crate) fn list(session: &mut dyn Session, filter: &Filter) -> Result<Vec<RawTransaction>> {
    let found = cursors(session, filter, None)?;
    let states = state::load(session, found.iter().map(|(_, signature)| signature), Load::Extraction)?;
    let mut listed: Vec<_> = states.into_values().map(|state| state.raw).collect();
    listed.sort_by_key(|raw| raw.slot);
    Ok(listed)
}

/// The places of the rows that `filter` selects. `after` overrides its own.
pub(crate) fn cursors(
    session: &mut dyn Session,
    filter: &Filter,
    after: Option<Cursor>,
) -> Result<Vec<Cursor>> {
    let (indexed, unindexed) = Unindexed::split(session, filter)?;
    let unfilled =
        if filter.outstanding_for.is_some() { choice::unfilled(session, Tables::ALL)? } else { Vec::new() };
    let (walks, checks) = plan(&indexed, unfilled);
    let limit = filter.limit.unwrap_or(u64::MAX);
    let mut after = after.or(filter.after.map(|position| (position.slot, position.signature.to_string())));
    let mut found = Vec::new();
    while (found.len() as u64) < limit {
        let (mut page, end) = walk(session, &walks, filter, after.as_ref(), limit.clamp(100, PAGE_ROWS))?;
        for condition in &checks {
            let passing = passing(session, condition, &page)?;
            page.retain(|(_, signature)| passing.contains(signature));
        }
        let wanted = usize::try_from(limit).unwrap_or(usize::MAX) - found.len();
        found.extend(unindexed.first_of(session, page, wanted)?);
        after = end;
        if after.is_none() {
            break;
        }
    }
    Ok(found)
}

/// The next rows of all `walks` together, and where they end if there may be more.
fn walk(
    session: &mut dyn Session,
    walks: &[Query],
    filter: &Filter,
    after: Option<&Cursor>,
    rows: u64,
) -> Result<(BTreeSet<Cursor>, Option<Cursor>)> {
    let (mut page, mut end) = (BTreeSet::new(), None);
    for walk in walks {
        let (mut query, is_by_key) = (walk.clone().select(&ORDER), !walk.key_filters.is_empty());
        if !is_by_key {
            query = query
                .order(&ORDER)
                .limit(rows)
                .within(Column::SLOT, filter.slots.as_ref().unwrap_or(&(0..=u64::MAX)));
            let place = |(slot, signature): &Cursor| {
                [(*slot).min(i64::MAX as u64).to_value().into_owned(), signature.to_value().into_owned()]
            };
            query.after = after.into_iter().flat_map(place).collect();
        }
        let read = session.values(&query)?.into_iter().map(Vec::into_iter);
        let read =
            read.map(|mut row| Ok((next(&mut row)?, next(&mut row)?))).collect::<Result<Vec<Cursor>>>()?;
        let last = read.last().filter(|_| !is_by_key && read.len() as u64 == rows);
        end = end.into_iter().chain(last.cloned()).min();
        page.extend(read);
    }
    let is_in_slots = |slot| filter.slots.as_ref().is_none_or(|slots| slots.contains(slot));
    let page =
        page.iter().filter(|place| Some(*place) > after && end.as_ref().is_none_or(|end| *place <= end));
    Ok((page.filter(|place| is_in_slots(&place.0)).cloned().collect(), end))
}

/// The tests are made here, because a database could otherwise walk their index once for each signature.
fn passing(
    session: &mut dyn Session,
    condition: &Condition,
    page: &BTreeSet<Cursor>,
) -> Result<HashSet<String>> {
    let mut passing = HashSet::new();
    for queries in condition.chunk_by(|a, b| a.table == b.table) {
        let mut columns = vec![Column::SIGNATURE];
        for (column, ..) in queries.iter().flat_map(|query| &query.filters) {
            columns.extend(Some(*column).filter(|column| !columns.contains(column)));
        }
        let mut rows =
            queries[0].clone().select(&columns).any_of(Column::SIGNATURE, page.iter().map(|place| &place.1));
        rows.filters.clear();
        for row in session.values(&rows)? {
            let holds = |(tested, comparison, given): &(Column, Comparison, _)| {
                columns
                    .iter()
                    .zip(&row)
                    .any(|(column, stored)| column == tested && comparison.holds(stored, given))
            };
            if queries.iter().any(|query| query.filters.iter().all(holds)) {
                passing.insert(next(&mut row.into_iter())?);
            }
        }
    }
    Ok(passing)
}

/// The condition to walk, and those to check.
fn plan(filter: &Filter, unfilled: Condition) -> (Condition, Vec<Condition>) {
    let raw = Query::of::<RawRow>;
    let in_state = |state: ProcessingState| raw().equal(RawRow::processing_state, &state);
    let outstanding = |version: u32| {
        let waiting = [
            in_state(ProcessingState::Pending),
            with_status(Stage::CoreExtraction, LedgerStatus::ReplayRequested),
        ];
        waiting.into_iter().chain((0..version).map(extracted_by)).chain(unfilled).collect()
    };
    let older_than = |seconds: i64| {
        let undated = raw().equal(RawRow::block_time, &None::<i64>);
        vec![
            raw().filter(RawRow::block_time, Comparison::Less, &seconds),
            undated.filter(Column::CREATED_AT, Comparison::Less, &time_bound(seconds)),
        ]
    };
    let queued = |stage: &Stage| Query::of::<QueueRow>().equal(QueueRow::stage, stage);
    let (subset, exact_subset) = match &filter.subset {
        None => (None, None),
        Some(Subset::Extracted) => (None, Some(vec![Query::of::<TransactionRow>()])),
        Some(Subset::WithDocument) => {
            (None, Some(vec![raw().equal(RawRow::retention_state, &RetentionState::Full)]))
        }
        Some(Subset::Provisional) => (None, Some(vec![super::forks::provisional()])),
        Some(Subset::Queued(entries)) => {
            let stages: BTreeSet<_> = entries.iter().map(|(stage, _)| stage).collect();
            let exact =
                entries.iter().map(|(stage, name)| queued(stage).equal(QueueRow::processor_name, name));
            (Some(stages.into_iter().map(queued).collect()), Some(exact.collect()))
        }
        Some(Subset::WithStatus(stage, status)) => (Some(vec![with_status(*stage, *status)]), None),
        Some(Subset::Calling(programs)) => (Some(calling(programs)), None),
        Some(Subset::Involving(address)) => (Some(involving(address)), None),
    };
    // Only the rare states have an index.
    let state = filter.state.map(|state| vec![in_state(state)]);
    let (rare_state, usual_state) =
        if filter.state == Some(ProcessingState::CoreExtracted) { (None, state) } else { (state, None) };
    let indexed = [
        filter.signatures.as_ref().map(|signatures| vec![raw().any_of(Column::SIGNATURE, signatures)]),
        subset,
        filter.outstanding_for.map(outstanding),
        rare_state,
        filter.owner.as_ref().map(owned_by),
        filter.account.as_ref().map(|account| vec![with_key(account)]),
        filter.program_id.as_ref().map(|program| calling([program])),
    ];
    let mut indexed = indexed.into_iter().flatten();
    let walked = indexed.next().unwrap_or_else(|| vec![raw()]);
    (
        walked,
        indexed
            .chain([exact_subset, filter.older_than.map(older_than), usual_state].into_iter().flatten())
            .collect(),
    )
}

fn with_status(stage: Stage, status: LedgerStatus) -> Query {
    Query::of::<LedgerRow>().equal(LedgerRow::stage, &stage).equal(LedgerRow::status, &status)
}

fn extracted_by(version: u32) -> Query {
    let of_extractor = Query::of::<LedgerRow>().equal(LedgerRow::stage, &Stage::CoreExtraction);
    of_extractor.equal(LedgerRow::processor_version, &version.to_string())
}

fn with_key(account: &Pubkey) -> Query {
    Query::of::<AccountKey>().equal(AccountKey::pubkey, account)
}

/// The rows that have `address` as a key or as an owner.
pub(crate) fn involving(address: &Pubkey) -> Condition {
    [vec![with_key(address)], owned_by(address)].concat()
}

/// The changes of token accounts that `owner` had, before or after.
pub(crate) fn owned_by(owner: &Pubkey) -> Condition {
    let columns = [BalanceChange::pre_owner, BalanceChange::post_owner, BalanceChange::inferred_owner];
    columns.map(|column| Query::of::<BalanceChange>().equal(column, owner)).into()
}

fn calling<'a>(programs: impl IntoIterator<Item = &'a Pubkey> + Clone) -> Condition {
    let calls = |child: Child| {
        programs
            .clone()
            .into_iter()
            .map(move |program| Query::on(child.table()).equal(Instruction::program_id, program))
    };
    calls(Child::Instructions).chain(calls(Child::InnerInstructions)).collect()
}

/// The token accounts that stored rows show `owner` to have had, from the slot `since` on.
pub(crate) fn token_accounts_seen(
    session: &mut dyn Session,
    owner: &Pubkey,
    since: u64,
) -> Result<BTreeSet<Pubkey>> {
    let mut queries =
        Vec::from_iter(owned_by(owner).into_iter().map(|query| (query, BalanceChange::account)));
    let chosen = choice::chosen(session)?;
    if (!chosen | choice::incomplete(session)?).contains(Tables::BALANCE_CHANGES) {
        // Transfers name the same accounts.
        if !chosen.contains(Tables::BALANCE_CHANGES) {
            chosen.require(Tables::TRANSFERS)?;
        }
        let of_tokens = Query::of::<Transfer>().filter(Transfer::mint, Comparison::NotEqual, &None::<Pubkey>);
        let sides = [
            (Transfer::source_owner, Transfer::source),
            (Transfer::destination_owner, Transfer::destination),
        ];
        queries.extend(sides.map(|(owned, account)| (of_tokens.clone().equal(owned, owner), account)));
    }
    let mut accounts = BTreeSet::new();
    for (query, account) in queries {
        for group in
            session.count(&query.within(Column::SLOT, &(since..=u64::MAX)).select(&[account]), None)?
        {
            accounts.extend(next::<Option<Pubkey>>(&mut group.into_iter())?);
        }
    }
    Ok(accounts)
}
