//! Typed reads and writes on the storage port.

use super::{Column, Field, OnConflict, Query, Result, Row, Session, Storage, StoreError, Table, Value};
use crate::StoreErrorKind;

/// The rows that one read of a long listing takes.
pub(crate) const PAGE_ROWS: u64 = 2000;

/// Runs `work` on one snapshot.
pub(crate) fn read<T>(storage: &dyn Storage, work: impl FnMut(&mut dyn Session) -> Result<T>) -> Result<T> {
    returning(work, |work| storage.read(work))
}

/// Runs `work` in one database transaction.
pub(crate) fn write<T>(storage: &dyn Storage, work: impl FnMut(&mut dyn Session) -> Result<T>) -> Result<T> {
    returning(work, |work| storage.write(work))
}

fn returning<T>(
    mut work: impl FnMut(&mut dyn Session) -> Result<T>,
    run: impl FnOnce(super::Work<'_>) -> Result<()>,
) -> Result<T> {
    let mut result = None;
    run(&mut |session| work(session).map(|value| result = Some(value)))?;
    result
        .ok_or_else(|| StoreError::new(StoreErrorKind::Unavailable, "the store did not run the transaction"))
}

/// One value of a result.
pub(crate) fn next<'a, T: Field>(values: &mut impl Iterator<Item = Value<'a>>) -> Result<T> {
    T::from_value(values.next().unwrap_or(Value::Null))
}

impl dyn Session + '_ {
    /// Like `select`, but it asks nothing of the store if there is no key.
    pub(crate) fn values(&mut self, query: &Query) -> Result<Vec<Vec<Value<'static>>>> {
        if query.keys.is_empty() { Ok(Vec::new()) } else { self.select(query) }
    }

    pub(crate) fn fetch<R: Row>(&mut self, query: &Query) -> Result<Vec<R>> {
        self.values(query)?.into_iter().map(|row| R::from_values(&mut row.into_iter())).collect()
    }

    pub(crate) fn fetch_with_ids<R: Row>(&mut self, mut query: Query) -> Result<Vec<(i64, R)>> {
        query.columns.insert(0, Column::ID);
        let rows = self.values(&query)?.into_iter().map(Vec::into_iter);
        rows.map(|mut row| Ok((next(&mut row)?, R::from_values(&mut row)?))).collect()
    }

    pub(crate) fn column<T: Field>(&mut self, query: Query, column: Column) -> Result<Vec<T>> {
        self.values(&query.select(&[column]))?.into_iter().map(|row| next(&mut row.into_iter())).collect()
    }

    pub(crate) fn exists(&mut self, query: Query) -> Result<bool> {
        Ok(!self.values(&query.select(&[Column::ID]).limit(1))?.is_empty())
    }

    /// The next page of `query`, whose order is unique, or `None` at its end. It moves the query on.
    pub(crate) fn next_page<R: Row>(&mut self, query: &mut Query) -> Result<Option<Vec<R>>> {
        let mut page = query.clone().limit(PAGE_ROWS);
        page.columns.extend(&query.order);
        let rows = self.values(&page)?;
        let Some(last) = rows.last() else { return Ok(None) };
        query.after = last[query.columns.len()..].to_vec();
        rows.into_iter().map(|row| R::from_values(&mut row.into_iter())).collect::<Result<_>>().map(Some)
    }

    pub(crate) fn add<'a, R: Row + 'a>(&mut self, rows: impl IntoIterator<Item = &'a R>) -> Result<()> {
        self.put(rows, OnConflict::Reject)
    }

    pub(crate) fn put<'a, R: Row + 'a>(
        &mut self,
        rows: impl IntoIterator<Item = &'a R>,
        on_conflict: OnConflict,
    ) -> Result<()> {
        let rows: Vec<_> = rows.into_iter().map(R::to_values).collect();
        if rows.is_empty() { Ok(()) } else { self.insert(R::TABLE, &rows, on_conflict) }
    }

    /// Updates the rows that agree in the first column.
    pub(crate) fn set<'a, R: Row + 'a>(&mut self, rows: impl IntoIterator<Item = &'a R>) -> Result<()> {
        let rows: Vec<_> = rows.into_iter().map(R::to_values).collect();
        if rows.is_empty() { Ok(()) } else { self.update(R::TABLE, 1, &rows) }
    }

    /// Updates the rows that have these ids.
    pub(crate) fn set_by_id<R: Row>(&mut self, rows: &[(i64, R)]) -> Result<()> {
        let columns = [&[Column::ID], R::TABLE.columns].concat();
        let rows: Vec<_> =
            rows.iter().map(|(id, row)| [vec![id.to_value()], row.to_values()].concat()).collect();
        if rows.is_empty() { Ok(()) } else { self.update(Table { columns: &columns, ..R::TABLE }, 1, &rows) }
    }

    /// Puts each row in the place of the one that has its id. It gets a new id.
    pub(crate) fn replace<R: Row>(&mut self, table: Table<'_>, rows: &[(i64, R)]) -> Result<()> {
        if self.remove(&Query::on(table).any_of(Column::ID, rows.iter().map(|(id, _)| id)))? == 0 {
            return Ok(());
        }
        self.insert(table, &Vec::from_iter(rows.iter().map(|(_, row)| row.to_values())), OnConflict::Reject)
    }

    pub(crate) fn remove(&mut self, query: &Query) -> Result<u64> {
        if query.keys.is_empty() { Ok(0) } else { self.delete(query) }
    }

    pub(crate) fn remove_ids<R: Row>(&mut self, ids: impl IntoIterator<Item = i64>) -> Result<()> {
        self.remove(&Query::of::<R>().any_of(Column::ID, &Vec::from_iter(ids))).map(drop)
    }
}
