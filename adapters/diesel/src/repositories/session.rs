//! The statements of one database transaction.

use std::ops::RangeInclusive;
use std::time::Duration;

use diesel::result::{DatabaseErrorKind, Error};
use kb_sol_engine::store::{Column, Field, Lock, OnConflict, Query, Session, Table, Value};
use kb_sol_engine::{StoreError, StoreErrorKind};

use super::kept_counts::{self, RowCount};
use super::narrow_rows::NarrowRows;
use crate::connections::classify;
use crate::dialect::Dialect;
use crate::entities::statement::Statement;
use crate::entities::values::{AnyRow, decode};
use crate::error::{QueryError, Result};
use crate::queries::{reads, times, writes};

pub(super) type Rows = Vec<Vec<Value<'static>>>;

pub(super) struct SqlSession<'a, C>(pub(super) &'a mut C);

impl<C: Dialect> SqlSession<'_, C> {
    fn with<T>(&mut self, work: impl FnOnce(&mut C) -> Result<T>) -> Result<T, StoreError> {
        work(self.0).map_err(|error| classify(self.0, error))
    }

    fn fetch(&mut self, statement: &Statement<'_>, columns: &[Column]) -> Result<Rows, StoreError> {
        let decoded = |AnyRow(mut row)| {
            for (value, column) in row.iter_mut().zip(columns) {
                *value = decode(column.kind, std::mem::replace(value, Value::Null));
            }
            row
        };
        Ok(self.with(|conn| conn.fetch(statement))?.into_iter().map(decoded).collect())
    }

    /// Counts by reading the rows themselves.
    pub(super) fn count_rows(&mut self, query: &Query, distinct: Option<Column>) -> Result<Rows, StoreError> {
        self.fetch(&reads::count::<C>(query, distinct), &query.columns)
    }
}

/// A server copies a statement's values several times, which is quicker while they fit its processor's cache.
fn in_parts<'a, 'v>(rows: &'a [Vec<Value<'v>>]) -> impl Iterator<Item = &'a [Vec<Value<'v>>]> {
    const PART_BYTES: usize = 512 << 10;
    let size = |value: &Value<'_>| match value {
        Value::Text(text) => text.len(),
        Value::Bytes(bytes) => bytes.len(),
        _ => size_of::<i64>(),
    };
    let mut bytes = 0;
    rows.split_inclusive(move |row| {
        bytes = if bytes < PART_BYTES { bytes } else { 0 } + row.iter().map(size).sum::<usize>();
        bytes >= PART_BYTES
    })
}

impl<C: Dialect> Session for SqlSession<'_, C> {
    fn select(&mut self, query: &Query) -> Result<Rows, StoreError> {
        self.fetch(&reads::select::<C>(query), &query.columns)
    }

    fn count(&mut self, query: &Query, distinct: Option<Column>) -> Result<Rows, StoreError> {
        let kept = if distinct.is_none() { kept_counts::count(self, query)? } else { None };
        kept.map_or_else(|| self.count_rows(query, distinct), Ok)
    }

    fn slots_at(
        &mut self,
        times: Option<RangeInclusive<i64>>,
    ) -> Result<Option<RangeInclusive<u64>>, StoreError> {
        // This table came with the indexes on time. A store that lacks them fails here, and is read as an earlier one.
        self.select(&Query::of::<RowCount>().limit(0))?;
        let mut ends = Vec::new();
        for statement in times::slot_bounds(times) {
            for end in self.fetch(&statement, &[])?.into_iter().flatten() {
                ends.extend(Option::<u64>::from_value(end)?);
            }
        }
        Ok(ends.iter().min().zip(ends.iter().max()).map(|(first, last)| *first..=*last))
    }

    fn insert(
        &mut self,
        table: Table<'_>,
        rows: &[Vec<Value<'_>>],
        on_conflict: OnConflict,
    ) -> Result<(), StoreError> {
        let narrow = NarrowRows::of(self, table, rows)?;
        let (table, rows) = narrow.as_ref().map_or((table, rows), |narrow| (narrow.table(), &narrow.rows));
        let insert = |conn: &mut C| {
            in_parts(rows)
                .try_for_each(|part| conn.run(&writes::insert::<C>(table, part, on_conflict)).map(drop))
        };
        self.with(|conn| match insert(conn) {
            Err(QueryError::Diesel(Error::DatabaseError(DatabaseErrorKind::UniqueViolation, _)))
                if on_conflict == OnConflict::Retry =>
            {
                Err(StoreError::new(StoreErrorKind::Contention, "another writer stored the same rows first")
                    .into())
            }
            result => result,
        })
    }

    fn update(
        &mut self,
        table: Table<'_>,
        key_length: usize,
        rows: &[Vec<Value<'_>>],
    ) -> Result<(), StoreError> {
        self.with(|conn| conn.run(&writes::update::<C>(table, key_length, rows))).map(drop)
    }

    fn delete(&mut self, query: &Query) -> Result<u64, StoreError> {
        Ok(self.with(|conn| conn.run(&writes::delete::<C>(query)))? as u64)
    }

    // `IF NOT EXISTS` would need the right to create tables even where this one exists.
    fn create_table(&mut self, table: Table<'_>) -> Result<(), StoreError> {
        let exists = |conn: &mut C| {
            conn.names(C::OBJECT_NAMES).map(|names| names.iter().any(|name| name == table.name))
        };
        let create = |conn: &mut C| match exists(conn)? {
            true => Ok(()),
            false => Ok(conn.batch_execute(&writes::create_table::<C>(table))?),
        };
        self.with(|conn| if exists(conn)? { Ok(()) } else { conn.in_own_schema(create) })
    }

    fn lock(&mut self, lock: Lock, is_shared: bool) -> Result<(), StoreError> {
        self.with(|conn| Ok(conn.lock(lock, is_shared)?))
    }

    fn limit_time(&mut self, limit: Option<Duration>) -> Result<(), StoreError> {
        self.with(|conn| Ok(conn.limit_time(limit)?))
    }

    fn notify_listeners(&mut self) -> Result<(), StoreError> {
        self.with(|conn| Ok(conn.notify_listeners()?))
    }
}
