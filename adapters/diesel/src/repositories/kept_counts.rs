//! Answers counts from the table that triggers keep, so that they do not read what they count.

use std::collections::BTreeMap;

use kb_sol_engine::StoreError;
use kb_sol_engine::store::{Column, Query, Row, Session, Value};

use super::session::Rows;

/// The columns that each table's rows are counted by, in the order that its triggers give them.
const COUNTED: [(&str, &[&str]); 3] = [
    ("kb_sol_raw_transactions", &["processing_state", "retention_state", "error_code", "commitment"]),
    ("kb_sol_obs_transaction_observations", &["provider", "status", "latency_ms"]),
    ("kb_sol_ops_quarantine", &["reason"]),
];

kb_sol_engine::row! {
    /// A part of a group's count, which may be negative.
    pub(super) struct RowCount in "kb_sol_ops_row_counts" standalone {
        table_name: String,
        group_key: String,
        row_count: i64,
    }
}

/// What [`Session::count`] gives, or `None` if `query` names a column that is not counted by.
pub(super) fn count(session: &mut dyn Session, query: &Query) -> Result<Option<Rows>, StoreError> {
    let Some((_, names)) = COUNTED.iter().find(|(table, _)| *table == query.table) else { return Ok(None) };
    let position = |column: &Column| names.iter().position(|name| *name == column.name);
    let shown = query.columns.iter().map(position).collect::<Option<Vec<_>>>();
    let tested = query.filters.iter().map(|(column, ..)| position(column)).collect::<Option<Vec<_>>>();
    let is_whole = query.key_filters.is_empty() && query.after.is_empty();
    let Some((shown, tested)) = shown.zip(tested).filter(|_| is_whole) else { return Ok(None) };

    let mut groups = BTreeMap::<_, i128>::new();
    for row in
        session.select(&Query::of::<RowCount>().equal(RowCount::table_name, &query.table.to_owned()))?
    {
        let part = RowCount::from_values(&mut row.into_iter())?;
        let key = serde_json::from_str::<Vec<serde_json::Value>>(&part.group_key).ok();
        let key = key.filter(|key| key.len() == names.len());
        let key =
            key.ok_or_else(|| StoreError::corrupt(format_args!("a count of {} has no group", query.table)))?;
        let key = Vec::from_iter(key.iter().map(Cell::of));
        let mut tests = tested.iter().zip(&query.filters);
        if tests.all(|(at, (_, comparison, given))| comparison.holds(&key[*at].value(), given)) {
            let group = Vec::from_iter(shown.iter().map(|at| key[*at].clone()));
            *groups.entry(group).or_default() += i128::from(part.row_count);
        }
    }
    groups.retain(|_, count| *count != 0);
    if shown.is_empty() {
        groups.entry(Vec::new()).or_default();
    }
    let row = |(group, count): (Vec<Cell>, _)| {
        group.iter().map(Cell::value).chain([Value::Integer(count)]).collect()
    };
    Ok(Some(groups.into_iter().map(row).collect()))
}

/// One value of a group. Unlike a [`Value`], it can be sorted.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Null,
    Integer(i64),
    Text(String),
}

impl Cell {
    fn of(json: &serde_json::Value) -> Self {
        let text = json.as_str().map(|text| Self::Text(text.into()));
        text.or(json.as_i64().map(Self::Integer)).unwrap_or(Self::Null)
    }

    fn value(&self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Integer(number) => Value::Integer((*number).into()),
            Self::Text(text) => Value::Text(text.clone().into()),
        }
    }
}
