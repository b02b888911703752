//! A store that never sees the change log's statements, as the baseline for what the log costs.

use std::sync::{Arc, OnceLock};

use kb_sol_engine::StoreError;
use kb_sol_engine::store::{Column, Lock, OnConflict, Query, Session, Storage, Table, Value, Work};

const HEAD: &str = "kb_sol_ops_change_log_head";
const ENTRIES: &str = "kb_sol_ops_change_log";

type Rows = Vec<Vec<Value<'static>>>;

/// Passes on all but the log's lock, entries and notifications. It is only for transactions that are new.
#[derive(Clone)]
pub struct WithoutLog<S> {
    storage: S,
    head: Arc<OnceLock<Rows>>,
}

impl<S> WithoutLog<S> {
    /// Wraps a store that is migrated.
    pub fn new(storage: S) -> Self {
        Self { storage, head: Arc::default() }
    }
}

impl<S: Storage> Storage for WithoutLog<S> {
    fn read(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.storage.read(work)
    }

    fn write(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.storage.write(&mut |session| work(&mut Unlogged { session, head: &self.head }))
    }

    fn has_one_writer(&self) -> bool {
        self.storage.has_one_writer()
    }
}

struct Unlogged<'a> {
    session: &'a mut dyn Session,
    head: &'a OnceLock<Rows>,
}

impl Session for Unlogged<'_> {
    fn select(&mut self, query: &Query) -> Result<Rows, StoreError> {
        match (query.table, self.head.get()) {
            (HEAD, Some(head)) => Ok(head.clone()),
            (HEAD, None) => self.session.select(query).inspect(|head| drop(self.head.set(head.clone()))),
            _ => self.session.select(query),
        }
    }

    fn count(&mut self, query: &Query, distinct: Option<Column>) -> Result<Rows, StoreError> {
        self.session.count(query, distinct)
    }

    fn insert(
        &mut self,
        table: Table<'_>,
        rows: &[Vec<Value<'_>>],
        on_conflict: OnConflict,
    ) -> Result<(), StoreError> {
        if table.name == ENTRIES { Ok(()) } else { self.session.insert(table, rows, on_conflict) }
    }

    fn update(
        &mut self,
        table: Table<'_>,
        key_length: usize,
        rows: &[Vec<Value<'_>>],
    ) -> Result<(), StoreError> {
        if table.name == HEAD { Ok(()) } else { self.session.update(table, key_length, rows) }
    }

    fn delete(&mut self, query: &Query) -> Result<u64, StoreError> {
        self.session.delete(query)
    }

    fn create_table(&mut self, table: Table<'_>) -> Result<(), StoreError> {
        self.session.create_table(table)
    }

    fn lock(&mut self, lock: Lock, is_shared: bool) -> Result<(), StoreError> {
        self.session.lock(lock, is_shared)
    }
}
