//! The stores that the suite runs on, and a look into their tables through the port.

use std::sync::Arc;

use kb_sol_diesel::Store;
use kb_sol_engine::store::{Column, ColumnType, Query, Storage, Table, Value, Work};
use kb_sol_engine::{
    CoreExtractionSelectionFilter as Filter, CoreExtractionStore, CoreReader, RawReader, Signature,
    StoreError,
};
use kb_sol_testkit::databases::TestDatabase;

use crate::memory::MemoryStore;

/// Declares, for each function that takes an `&AnyStore`, a test on each store.
macro_rules! on_every_store {
    ($($test:ident),* $(,)?) => {
        mod memory {
            $(#[test] fn $test() { super::$test(&crate::AnyStore::on(None)); })*
        }
        mod sqlite {
            $(#[test] fn $test() { super::$test(&crate::AnyStore::on(Some(crate::TestDatabase::sqlite()))); })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(&crate::AnyStore::on(Some(crate::TestDatabase::postgres()))); })*
        }
    };
}

pub(crate) struct AnyStore {
    storage: Arc<dyn Storage + Send + Sync>,
    database: Option<TestDatabase>,
}

impl Storage for AnyStore {
    fn read(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.storage.read(work)
    }

    fn write(&self, work: Work<'_>) -> Result<(), StoreError> {
        self.storage.write(work)
    }

    fn has_one_writer(&self) -> bool {
        self.storage.has_one_writer()
    }
}

fn column(name: &'static str) -> Column {
    let is_integer = name == "id"
        || ["slot", "size", "_count", "_index", "_time", "decimals"].iter().any(|end| name.ends_with(end));
    let kind = match name {
        "canonical_json" | "later_steps_json" => ColumnType::Json,
        "payload" => ColumnType::Bytes,
        _ if is_integer => ColumnType::Integer,
        _ => ColumnType::Text,
    };
    Column::new(name, kind, true)
}

impl AnyStore {
    pub(crate) fn on(database: Option<TestDatabase>) -> Self {
        let storage: Arc<dyn Storage + Send + Sync> = match &database {
            Some(database) => Arc::new(Store::open(&database.url).unwrap()),
            None => Arc::<MemoryStore>::default(),
        };
        Self { storage, database }
    }

    /// An empty store of the same kind.
    pub(crate) fn another(&self) -> Self {
        Self::on(self.database.as_ref().map(TestDatabase::another))
    }

    /// The same store, as another process has it.
    pub(crate) fn reopened(&self) -> Self {
        let storage = match &self.database {
            Some(database) => Arc::new(Store::open(&database.url).unwrap()),
            None => self.storage.clone(),
        };
        Self { storage, database: None }
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        self.database.is_none()
    }

    pub(crate) fn count(&self, table: &'static str) -> usize {
        self.lines(table, "id").len()
    }

    pub(crate) fn lines(&self, table: &'static str, columns: &'static str) -> Vec<String> {
        lines(self, table, columns)
    }

    /// Sets text columns in every row, or in those of one transaction.
    pub(crate) fn set(
        &self,
        table: &'static str,
        only: Option<Signature>,
        changes: &[(&'static str, Option<&str>)],
    ) {
        let columns: Vec<_> =
            [Column::SIGNATURE].into_iter().chain(changes.iter().map(|(name, _)| column(name))).collect();
        let signatures = only.map_or_else(|| self.lines(table, "signature"), |only| vec![only.to_string()]);
        let row = |signature: &String| {
            let texts = [Some(&**signature)].into_iter().chain(changes.iter().map(|(_, text)| *text));
            texts.map(|text| text.map_or(Value::Null, |text| Value::Text(text.to_owned().into()))).collect()
        };
        let rows: Vec<_> = signatures.iter().map(row).collect();
        self.write(&mut |session| session.update(Table::new(table, &columns), 1, &rows)).unwrap();
    }

    pub(crate) fn clear(&self, table: &'static str) {
        self.write(&mut |session| session.delete(&Query::on(Table::new(table, &[]))).map(drop)).unwrap();
    }

    /// The raw rows, documents and graphs.
    pub(crate) fn content(&self) -> impl PartialEq + std::fmt::Debug + use<> {
        let mut raw = self.list_raw_transactions_for_core_extraction(&Filter::default()).unwrap();
        raw.iter_mut().for_each(|raw| raw.attempt_count = 0);
        let documents =
            self.canonical_documents(&Vec::from_iter(raw.iter().map(|raw| raw.signature))).unwrap();
        (raw, documents, self.graphs(&Filter::default()).unwrap())
    }
}

/// Each row as the values of `columns` with spaces between them, and `-` for null. The lines are sorted.
pub(crate) fn lines(store: &dyn Storage, table: &'static str, columns: &'static str) -> Vec<String> {
    let (columns, mut rows) = (Vec::from_iter(columns.split(' ').map(column)), Vec::new());
    store
        .read(&mut |session| session.select(&Query::on(Table::new(table, &columns))).map(|read| rows = read))
        .unwrap();
    let text = |value: &Value<'_>| match value {
        Value::Null => "-".into(),
        Value::Integer(number) => number.to_string(),
        Value::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        other => other.as_text().expect("the column is text").into(),
    };
    let mut lines: Vec<_> = rows.iter().map(|row| Vec::from_iter(row.iter().map(text)).join(" ")).collect();
    lines.sort();
    lines
}

/// The same lines in the order of their first column, which is left out.
pub(crate) fn lines_by_first(store: &dyn Storage, table: &'static str, columns: &'static str) -> Vec<String> {
    lines(store, table, columns).iter().map(|line| line.split_once(' ').unwrap().1.into()).collect()
}
