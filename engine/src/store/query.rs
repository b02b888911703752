//! Which rows of one table to read or delete.

use super::{Column, Field, Row, Table, Value};

/// How a column is set against a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    /// `=`, or `IS NULL` against null.
    Equal,
    /// `<>`, or `IS NOT NULL` against null.
    NotEqual,
    /// `<`
    Less,
    /// `<=`
    AtMost,
    /// `>=`
    AtLeast,
}

impl Comparison {
    /// Whether a column that holds `stored` passes, as in SQL.
    pub fn holds(self, stored: &Value<'_>, given: &Value<'_>) -> bool {
        match self {
            Self::Equal => stored == given,
            _ if *stored == Value::Null => false,
            Self::NotEqual => stored != given,
            Self::Less => stored < given,
            Self::AtMost => stored <= given,
            Self::AtLeast => stored >= given,
        }
    }
}

/// A query on one table. It runs once for each of its keys, and the results follow each other.
///
/// The engine asks only what an index can answer, so a store should look each key up, and not scan the table.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Query {
    /// The table's name.
    pub table: &'static str,
    /// The columns to give.
    pub columns: Vec<Column>,
    /// Conditions that must all hold.
    pub filters: Vec<(Column, Comparison, Value<'static>)>,
    /// More conditions, whose values come from a key.
    pub key_filters: Vec<(Column, Comparison)>,
    /// Each has a value, which is not null, for each of `key_filters`. Without those there is one empty key.
    pub keys: Vec<Vec<Value<'static>>>,
    /// The columns to sort each key's rows by. They are not null.
    pub order: Vec<Column>,
    /// Whether the greatest come first.
    pub is_descending: bool,
    /// Unless it is empty, only rows that sort after one with these values in `order`.
    pub after: Vec<Value<'static>>,
    /// The most rows for each key.
    pub limit: Option<u64>,
    /// Whether the rows are locked against other writers, in the order of the keys, until the session ends.
    pub is_locking: bool,
}

impl Query {
    /// Every row of `R`'s table.
    pub fn of<R: Row>() -> Self {
        Self::on(R::TABLE)
    }

    /// Every row of `table`.
    pub fn on(table: Table<'_>) -> Self {
        Self {
            table: table.name,
            columns: table.columns.to_vec(),
            filters: Vec::new(),
            key_filters: Vec::new(),
            keys: vec![Vec::new()],
            order: Vec::new(),
            is_descending: false,
            after: Vec::new(),
            limit: None,
            is_locking: false,
        }
    }

    /// Adds a condition.
    pub fn filter(mut self, column: Column, comparison: Comparison, value: &impl Field) -> Self {
        self.filters.push((column, comparison, value.to_value().into_owned()));
        self
    }

    /// Adds the condition that `column` holds `value`.
    pub fn equal(self, column: Column, value: &impl Field) -> Self {
        self.filter(column, Comparison::Equal, value)
    }

    /// Runs it once for each of `values` in `column`.
    pub fn any_of<'a, T: Field + 'a>(self, column: Column, values: impl IntoIterator<Item = &'a T>) -> Self {
        self.for_each(&[(column, Comparison::Equal)], values.into_iter().map(|value| [value.to_value()]))
    }

    /// Sorts by these columns.
    pub fn order(self, columns: &[Column]) -> Self {
        Self { order: columns.to_vec(), ..self }
    }

    /// Puts the greatest first.
    pub fn descending(self) -> Self {
        Self { is_descending: true, ..self }
    }

    /// Gives at most so many rows for each key.
    pub fn limit(self, limit: u64) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub(crate) fn select(self, columns: &[Column]) -> Self {
        Self { columns: columns.to_vec(), ..self }
    }

    pub(crate) fn for_each<'a, const N: usize>(
        self,
        filters: &[(Column, Comparison); N],
        keys: impl IntoIterator<Item = [Value<'a>; N]>,
    ) -> Self {
        let keys = keys.into_iter().map(|key| key.map(Value::into_owned).into()).collect();
        Self { key_filters: filters.to_vec(), keys, ..self }
    }

    /// Like [`within`](Self::within) on `slot`, but it leaves an open end out. Given both ends, a planner with no statistics
    /// expects so few rows that it takes any index, such as a quote's for a pair.
    pub(crate) fn in_slots(self, slots: &std::ops::RangeInclusive<u64>) -> Self {
        let [first, last] = [slots.start(), slots.end()].map(|slot| i64::try_from(*slot).unwrap_or(i64::MAX));
        let ends = [
            (first > 0).then_some((Comparison::AtLeast, first)),
            (last < i64::MAX).then_some((Comparison::AtMost, last)),
        ];
        ends.into_iter()
            .flatten()
            .fold(self, |query, (comparison, end)| query.filter(Column::SLOT, comparison, &end))
    }

    /// No slot in a store comes near the limit of its column, so a bound past that means the same at it.
    pub(crate) fn within(self, column: Column, slots: &std::ops::RangeInclusive<u64>) -> Self {
        let [first, last] = [slots.start(), slots.end()].map(|slot| i64::try_from(*slot).unwrap_or(i64::MAX));
        self.filter(column, Comparison::AtLeast, &first).filter(column, Comparison::AtMost, &last)
    }
}
