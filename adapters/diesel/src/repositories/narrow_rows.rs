//! Inserts keys and log lines, which are most of a store's rows, straight into the tables under their views.
//!
//! Those name a transaction by its id. The views take inserts too, but look that id up once for each row.

use kb_sol_engine::store::{Column, ColumnType, Comparison, Query, Row, Session, Table, Value};
use kb_sol_engine::{AccountKey, Log, StoreError};

const TRANSACTION_ID: Column = Column::new("transaction_id", ColumnType::Integer, false);

/// The rows of a view, as its table takes them.
pub(super) struct NarrowRows<'a> {
    name: &'static str,
    columns: Vec<Column>,
    pub(super) rows: Vec<Vec<Value<'a>>>,
}

impl<'a> NarrowRows<'a> {
    /// Gives `None` for any other table.
    pub(super) fn of(
        session: &mut dyn Session,
        view: Table<'_>,
        rows: &'a [Vec<Value<'_>>],
    ) -> Result<Option<Self>, StoreError> {
        // A key keeps its slot, for the index on both.
        let (name, dropped): (_, &[_]) = match view.name {
            name if name == AccountKey::TABLE.name => ("kb_sol_core_account_key_rows", &[Column::SIGNATURE]),
            name if name == Log::TABLE.name => ("kb_sol_core_log_rows", &[Column::SIGNATURE, Column::SLOT]),
            _ => return Ok(None),
        };
        let Some(kept) = view.columns.strip_prefix(dropped) else { return Ok(None) };

        let groups = Vec::from_iter(rows.chunk_by(|a, b| a[0] == b[0]));
        let mut ids = Query::on(Table::new(Table::TRANSACTIONS, &[Column::ID]));
        ids.key_filters = vec![(Column::SIGNATURE, Comparison::Equal)];
        ids.keys = groups.iter().map(|group| vec![group[0][0].clone().into_owned()]).collect();
        let ids = session.select(&ids)?;
        if ids.len() != groups.len() {
            return Err(StoreError::rejected(format_args!("a row of {} has no core transaction", view.name)));
        }
        let mut narrow = Vec::with_capacity(rows.len());
        for (group, id) in groups.into_iter().zip(ids) {
            let values = |row: &'a Vec<Value<'_>>| row[dropped.len()..].iter().map(Value::borrowed);
            narrow.extend(group.iter().map(|row| id.iter().cloned().chain(values(row)).collect()));
        }
        Ok(Some(Self { name, columns: [&[TRANSACTION_ID], kept].concat(), rows: narrow }))
    }

    pub(super) fn table(&self) -> Table<'_> {
        Table::new(self.name, &self.columns)
    }
}
