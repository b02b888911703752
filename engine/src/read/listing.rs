//! Pages of a dataset's rows, in the order in which they happened.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use super::bookmark::Bookmark;
use super::filter::{Condition, MarketFilter};
use super::usd::values_in;
use crate::Tables;
use crate::materialize::{Place, Trade, WholeAmount};
use crate::store::choice;
use crate::store::{self, Column, PAGE_ROWS, Query, Result, Row, Session, Storage};
use crate::{Pubkey, Signature};

/// Which part of a listing to give. Rows come in the listing's order either way.
#[derive(Debug)]
pub enum Page<'a, T> {
    /// At most so many, after this one or from the start.
    After(Option<&'a T>, u32),
    /// So many at its end.
    Last(u32),
    /// At most so many right after this place.
    Following(Bookmark, u32),
    /// At most so many right before this place.
    Preceding(Bookmark, u32),
}

impl<'a, T> Page<'a, T> {
    /// The same part of a listing of what each row holds.
    pub fn map<U>(self, part: impl FnOnce(&'a T) -> &'a U) -> Page<'a, U> {
        match self {
            Self::After(row, limit) => Page::After(row.map(part), limit),
            Self::Last(limit) => Page::Last(limit),
            Self::Following(bookmark, limit) => Page::Following(bookmark, limit),
            Self::Preceding(bookmark, limit) => Page::Preceding(bookmark, limit),
        }
    }

    /// The same in terms of the key that the listing is sorted by.
    pub(super) fn bounds<K>(
        &self,
        of_row: impl FnOnce(&T) -> K,
        of_bookmark: impl FnOnce(Bookmark) -> Result<K>,
    ) -> Result<Bounds<K>> {
        let (after, before, limit) = match *self {
            Self::After(row, limit) => (row.map(of_row), None, limit),
            Self::Last(limit) => (None, None, limit),
            Self::Following(bookmark, limit) => (Some(of_bookmark(bookmark)?), None, limit),
            Self::Preceding(bookmark, limit) => (None, Some(of_bookmark(bookmark)?), limit),
        };
        let is_descending = matches!(self, Self::Last(_) | Self::Preceding(..));
        Ok(Bounds { after, before, wanted: limit as usize, is_descending })
    }
}

/// So many rows between two keys, from one end.
pub(super) struct Bounds<K> {
    pub(super) after: Option<K>,
    pub(super) before: Option<K>,
    pub(super) wanted: usize,
    pub(super) is_descending: bool,
}

impl<K: Ord + Copy> Bounds<K> {
    pub(super) fn contains(&self, key: K) -> bool {
        Some(key) > self.after && self.before.is_none_or(|before| key < before)
    }

    /// `rows` are in order.
    pub(super) fn cut<T>(&self, mut rows: Vec<T>) -> Vec<T> {
        match self.is_descending {
            true => drop(rows.drain(..rows.len().saturating_sub(self.wanted))),
            false => rows.truncate(self.wanted),
        }
        rows
    }
}

impl Bounds<Place> {
    /// Those of `slots` that can have such rows.
    pub(super) fn narrow(&self, slots: RangeInclusive<u64>) -> RangeInclusive<u64> {
        let [first, last] = [self.after, self.before].map(|place| place.map(|place| place.slot));
        first.unwrap_or(0).max(*slots.start())..=last.unwrap_or(u64::MAX).min(*slots.end())
    }
}

/// So much of a token.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TokenAmount {
    /// The token.
    pub mint: Pubkey,
    /// How much.
    pub base_units: u64,
    /// The token's decimals.
    pub decimals: Option<u8>,
}

impl TokenAmount {
    /// In whole tokens, if the decimals are known.
    pub fn whole(self) -> Option<WholeAmount> {
        Some(WholeAmount::new(self.base_units.into(), self.decimals?))
    }
}

/// A row that [`list`] can give. Its table has its transaction's `signature`, `slot` and `block_time`.
pub trait Listed: Row {
    /// The conditions that mean nothing for such a row. A filter that has one is refused.
    const REFUSED: &[Condition] = &[Condition::Amount, Condition::Usd];

    /// Where it is in the chain. No two rows share a place.
    fn place(&self) -> Place;

    /// Its block's time, in seconds since 1970.
    fn block_time(&self) -> Option<i64>;

    /// What goes in and what comes out, which give its size and its dollar value. A row of one token has that twice.
    fn amounts(&self) -> Option<[TokenAmount; 2]> {
        None
    }

    /// Queries that together find every row that [`matches`](Self::matches), and each walk an index by slot. They may
    /// find more. One on another table stands for the rows of the transactions that it finds.
    fn walks(filter: &MarketFilter) -> Vec<Query>;

    /// Whether it meets the conditions other than those on slots, times and size. `trades` are its transaction's if
    /// [`needs_trades`](Self::needs_trades), and may be empty otherwise.
    fn matches(&self, filter: &MarketFilter, trades: &[Trade]) -> bool;

    /// Whether [`matches`](Self::matches) reads the trades.
    fn needs_trades(_: &MarketFilter) -> bool {
        false
    }

    /// The row as the filter asks to see it.
    fn oriented(self, _: &MarketFilter) -> Self {
        self
    }

    /// Whether it meets all of the conditions but [those on dollars](MarketFilter::has_value), which need a store.
    fn is_selected(&self, filter: &MarketFilter, trades: &[Trade]) -> bool {
        filter.is_in_range(self.place().slot, self.block_time())
            && filter.has_amount(self.amounts())
            && self.matches(filter, trades)
    }
}

/// Rows in the order in which they happened: by slot, by position in the block (unknown last), and in call order.
pub fn list<R: Listed>(storage: &dyn Storage, filter: &MarketFilter, page: Page<'_, R>) -> Result<Vec<R>> {
    let rows = store::read(storage, |session| list_in(session, filter, &page))?;
    Ok(rows.into_iter().map(|row| row.oriented(filter)).collect())
}

/// Whether rows that have no block time, and so meet no condition on times, may meet the other conditions.
pub fn has_undated<R: Listed>(storage: &dyn Storage, filter: &MarketFilter) -> Result<bool> {
    store::read(storage, |session| {
        let Some(slots) = filter.undated_slots(session)? else { return Ok(false) };
        for walk in R::walks(filter) {
            if session.exists(walk.equal(Trade::block_time, &None::<i64>).within(Column::SLOT, &slots))? {
                return Ok(true);
            }
        }
        Ok(false)
    })
}

/// What a store must keep to list these rows.
pub(crate) fn tables_of<R: Listed>(filter: &MarketFilter) -> Tables {
    let needs_trades = R::needs_trades(filter) || filter.has(Condition::Usd);
    Tables::of_dataset(R::TABLE.name) | if needs_trades { Tables::TRADES } else { Tables::NONE }
}

pub(crate) fn list_in<R: Listed>(
    session: &mut dyn Session,
    filter: &MarketFilter,
    page: &Page<'_, R>,
) -> Result<Vec<R>> {
    filter.refuse(R::REFUSED)?;
    choice::require(session, tables_of::<R>(filter))?;
    let bounds @ Bounds { wanted, is_descending, .. } = page.bounds(R::place, Bookmark::place)?;
    let walks =
        Vec::from_iter(R::walks(filter).into_iter().map(|walk| filter.in_times(walk, Trade::block_time)));
    let mut left = filter.slots_to_read(session)?.map(|slots| bounds.narrow(slots));
    let (mut found, mut step) = (BTreeMap::new(), wanted as u64 + 1);
    // The indexes give slots in order. Each window of slots is read whole, and sorted here.
    while let Some(slots) = left.take().filter(|slots| !slots.is_empty() && found.len() < wanted) {
        let window;
        (window, left) = next_window(session, &walks, slots, step, is_descending)?;
        let mut rows = rows_in::<R>(session, &walks, &window)?;
        if filter.has(Condition::Usd) {
            let mut values = values_in(session, &rows)?.into_iter();
            rows.retain(|_| filter.has_value(values.next().flatten()));
        }
        let signatures = rows.iter().filter(|_| R::needs_trades(filter)).map(|row| row.place().signature);
        let trades = trades_of(session, &signatures.collect())?;
        for row in rows {
            let place = row.place();
            if bounds.contains(place)
                && row.is_selected(filter, trades.get(&place.signature).map_or(&[], Vec::as_slice))
            {
                found.insert(place, row);
            }
        }
        step = step.max(PAGE_ROWS.min(step * 4));
    }
    Ok(bounds.cut(found.into_values().collect()))
}

/// Splits `slots` where the first of the walks has found `step` rows.
pub(super) fn next_window(
    session: &mut dyn Session,
    walks: &[Query],
    mut window: RangeInclusive<u64>,
    step: u64,
    is_descending: bool,
) -> Result<(RangeInclusive<u64>, Option<RangeInclusive<u64>>)> {
    let ((first, last), mut rest) = (window.clone().into_inner(), None);
    for walk in walks {
        let mut query = walk.clone().in_slots(&window).order(&[Column::SLOT]).limit(step);
        query.is_descending = is_descending;
        if let Some(&edge) = session.column::<u64>(query, Column::SLOT)?.get(step as usize - 1) {
            (window, rest) = match is_descending {
                true => (edge..=last, edge.checked_sub(1).map(|before| first..=before)),
                false => (first..=edge, Some(edge + 1..=last)),
            };
        }
    }
    Ok((window, rest))
}

pub(super) fn rows_in<R: Row>(
    session: &mut dyn Session,
    walks: &[Query],
    slots: &RangeInclusive<u64>,
) -> Result<Vec<R>> {
    let (mut rows, mut signatures) = (Vec::new(), BTreeSet::<Signature>::new());
    for walk in walks.iter().map(|walk| walk.clone().in_slots(slots)) {
        if walk.table == R::TABLE.name {
            rows.extend(session.fetch::<R>(&walk)?);
        } else {
            signatures.extend(session.column::<Signature>(walk, Column::SIGNATURE)?);
        }
    }
    rows.extend(session.fetch::<R>(&Query::of::<R>().any_of(Column::SIGNATURE, &signatures))?);
    Ok(rows)
}

pub(crate) fn trades_of(
    session: &mut dyn Session,
    signatures: &BTreeSet<Signature>,
) -> Result<HashMap<Signature, Vec<Trade>>> {
    let mut trades = HashMap::<_, Vec<_>>::new();
    for trade in session.fetch::<Trade>(&Query::of::<Trade>().any_of(Column::SIGNATURE, signatures))? {
        trades.entry(trade.signature).or_default().push(trade);
    }
    Ok(trades)
}
