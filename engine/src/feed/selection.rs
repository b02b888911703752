//! Which rows a reader is given, and which retractions concern it.

use std::collections::{HashMap, HashSet};

use super::former_rows::FormerRow;
use crate::materialize::{Place, Trade, Usd};
use crate::read::{Condition, Listed, MarketFilter, tables_of, usd};
use crate::store::{self, Column, Field, Query, Result, Row, Session, StoreError};
use crate::{Signature, Tables};

/// Gives a row as the reader is to see it, if at all. The trades are its transaction's.
type Select<'a, R> = Box<dyn Fn(R, &[Trade]) -> Option<R> + 'a>;
type BySignature<T> = HashMap<Signature, Vec<T>>;
type Values<R> = fn(&mut dyn Session, &[R]) -> Result<Vec<Option<Usd>>>;

pub(super) struct Selection<'a, R> {
    filters: Vec<Select<'a, R>>,
    refusal: Option<StoreError>,
    needs_trades: bool,
    /// What the store must keep.
    pub(super) tables: Tables,
    listed: Option<ListedAs<R>>,
    /// The filters that have a condition on dollars.
    on_dollars: Vec<MarketFilter>,
}

/// What only a [`Listed`] row has.
struct ListedAs<R> {
    place: fn(&R) -> Place,
    values: Values<R>,
}

/// What a reader is to get of some transactions.
pub(super) struct Selected<R> {
    /// Each row with its dollar value.
    pub(super) rows: BySignature<(R, Option<Usd>)>,
    /// Those that have none, and may once have had some.
    pub(super) retracted: HashSet<Signature>,
    /// Those with a row that fails only a condition on dollars, which it may have met at an earlier price.
    pub(super) priced_out: HashSet<Signature>,
}

impl<'a, R: Row> Selection<'a, R> {
    pub(super) fn new() -> Self {
        let (filters, refusal, needs_trades, listed, on_dollars) = Default::default();
        Self { filters, refusal, needs_trades, tables: Tables::of_dataset(R::TABLE.name), listed, on_dollars }
    }

    pub(super) fn add_filter(&mut self, filter: MarketFilter)
    where
        R: Listed,
    {
        self.refusal = self.refusal.take().or(filter.refuse(R::REFUSED).err());
        self.needs_trades |= R::needs_trades(&filter);
        self.tables = self.tables | tables_of::<R>(&filter);
        self.listed = Some(ListedAs { place: R::place, values: usd::values_in::<R> });
        self.on_dollars.extend(filter.has(Condition::Usd).then(|| filter.clone()));
        let select =
            move |row: R, trades: &[Trade]| row.is_selected(&filter, trades).then(|| row.oriented(&filter));
        self.filters.push(Box::new(select));
    }

    pub(super) fn add_condition(&mut self, is_wanted: impl Fn(&R) -> bool + 'a) {
        self.filters.push(Box::new(move |row, _| is_wanted(&row).then_some(row)));
    }

    /// The datasets whose changes can change what it selects.
    pub(super) fn datasets(&self) -> Result<Vec<&'static str>> {
        let trades = self.needs_trades.then_some(Trade::TABLE.name);
        self.refusal.clone().map_or_else(|| Ok([R::TABLE.name].into_iter().chain(trades).collect()), Err)
    }

    pub(super) fn read(&self, session: &mut dyn Session, signatures: &[Signature]) -> Result<Selected<R>> {
        let trades = rows_of::<Trade>(session, if self.needs_trades { signatures } else { &[] })?;
        let (mut owners, mut rows) = (Vec::new(), Vec::new());
        for (signature, own) in rows_of::<R>(session, signatures)? {
            let own = own.into_iter().filter_map(|row| self.select(row, &trades, &signature));
            let mut own = Vec::from_iter(own);
            self.listed.iter().for_each(|listed| own.sort_by_key(listed.place));
            owners.extend(std::iter::repeat_n(signature, own.len()));
            rows.append(&mut own);
        }
        let values = match &self.listed {
            Some(listed) => (listed.values)(session, &rows)?,
            None => vec![None; rows.len()],
        };
        let (mut selected, mut priced_out) = (BySignature::new(), HashSet::new());
        for (signature, (row, value)) in owners.into_iter().zip(rows.into_iter().zip(values)) {
            if self.on_dollars.iter().all(|filter| filter.has_value(value)) {
                selected.entry(signature).or_default().push((row, value));
            } else {
                priced_out.insert(signature);
            }
        }
        let others = Vec::from_iter(signatures.iter().copied().filter(|other| !selected.contains_key(other)));
        Ok(Selected { retracted: self.once_selected(session, &others, trades)?, rows: selected, priced_out })
    }

    /// Those of `signatures` that may once have had a row which it selects. What that was worth then is not known.
    fn once_selected(
        &self,
        session: &mut dyn Session,
        signatures: &[Signature],
        mut trades: BySignature<Trade>,
    ) -> Result<HashSet<Signature>> {
        let former_of = |dataset: &str| {
            let rows = Query::of::<FormerRow>().any_of(Column::SIGNATURE, signatures);
            rows.equal(FormerRow::dataset, &dataset.to_owned())
        };
        let (mut found, mut had_other_trades) = (HashSet::new(), HashSet::new());
        if self.needs_trades {
            for former in session.fetch::<FormerRow>(&former_of(Trade::TABLE.name))? {
                had_other_trades.insert(former.signature);
                match former.row() {
                    Some(trade) => trades.entry(former.signature).or_default().push(trade),
                    None => drop(found.insert(former.signature)),
                }
            }
        }
        let current = rows_of::<R>(session, &Vec::from_iter(had_other_trades))?.into_iter();
        let current =
            current.flat_map(|(signature, rows)| rows.into_iter().map(move |row| (signature, Some(row))));
        let former = session.fetch::<FormerRow>(&former_of(R::TABLE.name))?;
        for (signature, row) in former.iter().map(|former| (former.signature, former.row())).chain(current) {
            if row.is_none_or(|row| self.select(row, &trades, &signature).is_some()) {
                found.insert(signature);
            }
        }
        Ok(found)
    }

    fn select(&self, row: R, trades: &BySignature<Trade>, signature: &Signature) -> Option<R> {
        let trades = trades.get(signature).map_or(&[][..], Vec::as_slice);
        self.filters.iter().try_fold(row, |row, filter| filter(row, trades))
    }
}

/// Each transaction's rows, in the order in which they were stored.
fn rows_of<R: Row>(session: &mut dyn Session, signatures: &[Signature]) -> Result<BySignature<R>> {
    let mut query = Query::of::<R>().any_of(Column::SIGNATURE, signatures);
    query.columns.splice(..0, [Column::ID, Column::SIGNATURE]);
    let (mut stored, mut rows) = (session.values(&query)?, BySignature::new());
    // The store is not asked for this order, which could make it walk the table by id.
    stored.sort_by_key(|row| i64::from_value(row[0].clone()).ok());
    for row in stored {
        let values = &mut row.into_iter().skip(1);
        rows.entry(store::next(values)?).or_default().push(R::from_values(values)?);
    }
    Ok(rows)
}
