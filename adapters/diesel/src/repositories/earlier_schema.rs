//! Reads a store that an earlier release wrote, without migrating it: what only prints must change nothing.

use std::collections::HashSet;
use std::time::Duration;

use kb_sol_engine::store::{Column, ColumnType, Lock, OnConflict, Query, Session, Table, Value};
use kb_sol_engine::{StoreError, StoreErrorKind};

use super::session::{Rows, SqlSession};
use crate::dialect::Dialect;
use crate::error::Result;

/// A table that it lacks is empty, and a column that it lacks has the value that the migration will give it.
pub(super) struct EarlierSchema<'a, C> {
    session: SqlSession<'a, C>,
    columns: HashSet<String>,
}

impl<'a, C: Dialect> EarlierSchema<'a, C> {
    pub(super) fn new(conn: &'a mut C) -> Result<Self> {
        Ok(Self { columns: conn.names(C::COLUMN_NAMES)?.into_iter().collect(), session: SqlSession(conn) })
    }

    fn has(&self, query: &Query, column: &Column) -> bool {
        self.columns.contains(&format!("{}.{}", query.table, column.name))
    }

    /// The query without the columns that are lacking, or `None` if no row can pass it.
    fn narrowed(&self, query: &Query) -> Option<Query> {
        let mut narrowed = query.clone();
        narrowed.columns.retain(|column| self.has(query, column));
        let mut lacking = narrowed.filters.extract_if(.., |(column, ..)| !self.has(query, column));
        let can_pass =
            lacking.all(|(column, comparison, value)| comparison.holds(&default_of(&column), &value));
        drop(lacking);
        (can_pass && self.has(query, &Column::ID)).then_some(narrowed)
    }

    fn widened(&self, query: &Query, mut rows: Rows) -> Rows {
        for (position, column) in
            query.columns.iter().enumerate().filter(|(_, column)| !self.has(query, column))
        {
            rows.iter_mut().for_each(|row| row.insert(position, default_of(column)));
        }
        rows
    }
}

/// Columns are added as nullable, or as flags that are true.
fn default_of(column: &Column) -> Value<'static> {
    if (column.kind, column.is_nullable) == (ColumnType::Bool, false) {
        Value::Bool(true)
    } else {
        Value::Null
    }
}

fn read_only<T>() -> Result<T, StoreError> {
    Err(StoreError::new(StoreErrorKind::Schema, "the database needs `kb-sol migrate`"))
}

impl<C: Dialect> Session for EarlierSchema<'_, C> {
    fn select(&mut self, query: &Query) -> Result<Rows, StoreError> {
        let rows = self.narrowed(query).map(|narrowed| self.session.select(&narrowed)).transpose()?;
        Ok(self.widened(query, rows.unwrap_or_default()))
    }

    fn count(&mut self, query: &Query, distinct: Option<Column>) -> Result<Rows, StoreError> {
        match self.narrowed(query) {
            Some(narrowed) => {
                self.session.count_rows(&narrowed, distinct).map(|rows| self.widened(query, rows))
            }
            None => Ok(Vec::from_iter(query.columns.is_empty().then(|| vec![Value::Integer(0)]))),
        }
    }

    fn limit_time(&mut self, limit: Option<Duration>) -> Result<(), StoreError> {
        self.session.limit_time(limit)
    }

    fn insert(&mut self, _: Table<'_>, _: &[Vec<Value<'_>>], _: OnConflict) -> Result<(), StoreError> {
        read_only()
    }

    fn update(&mut self, _: Table<'_>, _: usize, _: &[Vec<Value<'_>>]) -> Result<(), StoreError> {
        read_only()
    }

    fn delete(&mut self, _: &Query) -> Result<u64, StoreError> {
        read_only()
    }

    fn create_table(&mut self, _: Table<'_>) -> Result<(), StoreError> {
        read_only()
    }

    fn lock(&mut self, _: Lock, _: bool) -> Result<(), StoreError> {
        read_only()
    }
}
