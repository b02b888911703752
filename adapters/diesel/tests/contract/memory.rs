//! A store in memory, written on the public port alone. It has no index, and no constraint but the keys it is told of.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::UNIX_EPOCH;

use kb_sol_engine::StoreError;
use kb_sol_engine::store::{Column, Lock, OnConflict, Query, Session, Storage, Table, Value, Work};

type Record = BTreeMap<&'static str, Value<'static>>;
type Rows = Vec<Vec<Value<'static>>>;

#[derive(Default)]
pub(crate) struct MemoryStore {
    committed: Mutex<Snapshot>,
    writer: Mutex<()>,
}

#[derive(Default, Clone)]
struct Snapshot {
    tables: BTreeMap<&'static str, Arc<Vec<Record>>>,
    cascading: Vec<&'static str>,
    last_id: i128,
}

impl Storage for MemoryStore {
    fn read(&self, work: Work<'_>) -> Result<(), StoreError> {
        let mut snapshot = self.committed.lock().unwrap().clone();
        work(&mut snapshot)
    }

    fn write(&self, work: Work<'_>) -> Result<(), StoreError> {
        let _turn = self.writer.lock().unwrap();
        let mut draft = self.committed.lock().unwrap().clone();
        work(&mut draft)?;
        *self.committed.lock().unwrap() = draft;
        Ok(())
    }

    fn has_one_writer(&self) -> bool {
        true
    }
}

fn cell<'a>(record: &'a Record, column: &Column) -> &'a Value<'static> {
    record.get(column.name).unwrap_or(&Value::Null)
}

fn cells(record: &Record, columns: &[Column]) -> Vec<Value<'static>> {
    columns.iter().map(|column| cell(record, column).clone()).collect()
}

fn passes(record: &Record, query: &Query, key: &[Value<'_>]) -> bool {
    let keyed =
        query.key_filters.iter().zip(key).map(|((column, comparison), value)| (column, comparison, value));
    let fixed = query.filters.iter().map(|(column, comparison, value)| (column, comparison, value));
    keyed.chain(fixed).all(|(column, comparison, value)| comparison.holds(cell(record, column), value))
}

fn has_key(record: &Record, key: &[Column], row: &[Value<'_>]) -> bool {
    key.iter().zip(row).all(|(column, value)| cell(record, column) == value)
}

fn named<'a>(table: Table<'a>, row: &'a [Value<'_>]) -> impl Iterator<Item = (&'static str, Value<'static>)> {
    table.columns.iter().zip(row).map(|(column, value)| (column.name, value.clone().into_owned()))
}

impl Snapshot {
    fn records(&self, table: &str) -> impl Iterator<Item = &Record> {
        self.tables.get(table).into_iter().flat_map(|records| records.iter())
    }

    fn table_mut(&mut self, table: &'static str) -> &mut Vec<Record> {
        Arc::make_mut(self.tables.entry(table).or_default())
    }
}

impl Session for Snapshot {
    fn select(&mut self, query: &Query) -> Result<Rows, StoreError> {
        let directed = |a: &[Value<'_>], b: &[Value<'_>]| {
            if query.is_descending { b.partial_cmp(a) } else { a.partial_cmp(b) }.expect("no key is NaN")
        };
        let mut rows = Vec::new();
        for key in &query.keys {
            let found = self.records(query.table).filter(|record| passes(record, query, key));
            let mut found: Vec<_> = found.map(|record| (cells(record, &query.order), record)).collect();
            found.retain(|(place, _)| query.after.is_empty() || directed(place, &query.after).is_gt());
            found.sort_by(|a, b| directed(&a.0, &b.0));
            let limit = query.limit.map_or(usize::MAX, |limit| limit as usize);
            rows.extend(found.iter().take(limit).map(|(_, record)| cells(record, &query.columns)));
        }
        Ok(rows)
    }

    fn count(&mut self, query: &Query, distinct: Option<Column>) -> Result<Rows, StoreError> {
        let mut groups = Vec::from_iter(query.columns.is_empty().then(|| (Vec::new(), Vec::new())));
        for record in self.records(query.table).filter(|record| passes(record, query, &[])) {
            let (group, counted) =
                (cells(record, &query.columns), cell(record, &distinct.unwrap_or(Column::ID)));
            match groups.iter_mut().find(|(known, _)| *known == group) {
                Some((_, seen)) if seen.contains(&counted) => {}
                Some((_, seen)) => seen.push(counted),
                None => groups.push((group, vec![counted])),
            }
        }
        Ok(groups
            .into_iter()
            .map(|(group, seen)| [group, vec![Value::Integer(seen.len() as i128)]].concat())
            .collect())
    }

    fn insert(
        &mut self,
        table: Table<'_>,
        rows: &[Vec<Value<'_>>],
        on_conflict: OnConflict,
    ) -> Result<(), StoreError> {
        if table.cascades && !self.cascading.contains(&table.name) {
            self.cascading.push(table.name);
        }
        let now = Value::Integer(UNIX_EPOCH.elapsed().unwrap().as_micros() as i128);
        for row in rows {
            self.last_id += 1;
            let own =
                [(Column::ID.name, Value::Integer(self.last_id)), (Column::CREATED_AT.name, now.clone())];
            let records = self.table_mut(table.name);
            let taken = match on_conflict {
                OnConflict::Skip(length) | OnConflict::Update(length) => {
                    records.iter_mut().find(|record| has_key(record, &table.columns[..length], row))
                }
                OnConflict::Reject | OnConflict::Retry => None,
            };
            match (taken, on_conflict) {
                (Some(record), OnConflict::Update(_)) => record.extend(named(table, row)),
                (Some(_), _) => {}
                (None, _) => records.push(named(table, row).chain(own).collect()),
            }
        }
        Ok(())
    }

    fn update(
        &mut self,
        table: Table<'_>,
        key_length: usize,
        rows: &[Vec<Value<'_>>],
    ) -> Result<(), StoreError> {
        for record in self.table_mut(table.name) {
            if let Some(row) = rows.iter().find(|row| has_key(record, &table.columns[..key_length], row)) {
                record.extend(named(table, row));
            }
        }
        Ok(())
    }

    fn delete(&mut self, query: &Query) -> Result<u64, StoreError> {
        let is_chosen = |record: &mut Record| query.keys.iter().any(|key| passes(record, query, key));
        let gone: Vec<_> = self.table_mut(query.table).extract_if(.., is_chosen).collect();
        if query.table == Table::TRANSACTIONS {
            let signatures: Vec<_> = gone.iter().map(|record| cell(record, &Column::SIGNATURE)).collect();
            for table in self.cascading.clone() {
                self.table_mut(table)
                    .retain(|record| !signatures.contains(&cell(record, &Column::SIGNATURE)));
            }
        }
        Ok(gone.len() as u64)
    }

    fn create_table(&mut self, _: Table<'_>) -> Result<(), StoreError> {
        Ok(())
    }

    fn lock(&mut self, _: Lock, _: bool) -> Result<(), StoreError> {
        Ok(())
    }
}
