//! The statements that read, and the conditions that they share with those that delete.

use kb_sol_engine::store::{Column, ColumnType, Comparison, Query, Value};

use super::identifier;
use crate::dialect::Dialect;
use crate::entities::statement::{Piece, Statement};

pub(crate) fn select<C: Dialect>(query: &Query) -> Statement<'_> {
    let mut sql = for_keys(query);
    // A plain join may scan the table. `OFFSET 0` makes it one look in an index for each key, in the keys' order.
    let is_lateral = C::TAKES_ALL_ROWS && !query.key_filters.is_empty();
    if is_lateral {
        sql.text("SELECT t.* FROM ").push(Piece::Rows).text(" CROSS JOIN LATERAL (");
    }
    let columns: Vec<_> = query.columns.iter().map(|column| output::<C>(query.table, column)).collect();
    sql.text(format!("SELECT {} FROM {}", columns.join(", "), identifier(query.table)));
    conditions(&mut sql, query);
    if !query.order.is_empty() {
        let direction = if query.is_descending { " DESC" } else { "" };
        sql.text(" ORDER BY ")
            .list(&query.order, ", ", |sql, column| sql.text(name(query.table, column)).text(direction));
    }
    if let Some(limit) = query.limit {
        sql.text(" LIMIT ")
            .push(Piece::Bind(ColumnType::Integer, Value::Integer(limit.min(i64::MAX as u64).into())));
    }
    sql.text(if is_lateral { " OFFSET 0" } else { "" }).text(if query.is_locking { C::ROW_LOCK } else { "" });
    sql.text(if is_lateral { ") t" } else { "" });
    sql
}

pub(crate) fn count<C: Dialect>(query: &Query, distinct: Option<Column>) -> Statement<'_> {
    let name = |column: &Column| name(query.table, column);
    let (mut sql, counted) =
        (for_keys(query), distinct.map_or("*".into(), |column| format!("DISTINCT {}", name(&column))));
    let columns: String =
        query.columns.iter().map(|column| output::<C>(query.table, column) + ", ").collect();
    sql.text(format!("SELECT {columns}count({counted}) FROM {}", identifier(query.table)));
    conditions(&mut sql, query);
    if !query.columns.is_empty() {
        sql.text(" GROUP BY ").list(&query.columns, ", ", |sql, column| sql.text(name(column)));
    }
    sql
}

pub(super) fn for_keys(query: &Query) -> Statement<'_> {
    Statement::new(query.key_filters.iter().map(|(column, _)| column.kind), &query.keys)
}

pub(super) fn conditions<'a>(sql: &mut Statement<'a>, query: &'a Query) {
    let name = |column: &Column| name(query.table, column);
    let test = |column, comparison| test(query.table, column, comparison);
    sql.text(" WHERE true");
    for (column, comparison, value) in &query.filters {
        match (comparison, value) {
            (Comparison::Equal, Value::Null) => sql.text(format!(" AND {} IS NULL", name(column))),
            (Comparison::NotEqual, Value::Null) => sql.text(format!(" AND {} IS NOT NULL", name(column))),
            _ => sql.text(test(column, *comparison)).push(Piece::Bind(column.kind, value.clone())),
        };
    }
    for (position, (column, comparison)) in query.key_filters.iter().enumerate() {
        sql.text(test(column, *comparison)).push(Piece::Cell(position));
    }
    let mut after =
        query.order.iter().zip(&query.after).map(|(column, value)| Piece::Bind(column.kind, value.clone()));
    if let Some(first) = after.clone().next() {
        let (from, beyond) =
            if query.is_descending { (Comparison::AtMost, "<") } else { (Comparison::AtLeast, ">") };
        // The first column is named alone too, which lets any index on it start there.
        sql.text(test(&query.order[0], from)).push(first);
        sql.text(" AND (").list(&query.order, ", ", |sql, column| sql.text(name(column)));
        sql.text(format!(") {beyond} (")).list(&mut after, ", ", Statement::push).text(")");
    }
}

pub(super) fn test(table: &str, column: &Column, comparison: Comparison) -> String {
    let operator = match comparison {
        Comparison::Equal => "=",
        Comparison::NotEqual => "<>",
        Comparison::Less => "<",
        Comparison::AtMost => "<=",
        Comparison::AtLeast => ">=",
    };
    format!(" AND {} {operator} ", name(table, column))
}

/// The table has no alias, because SQLite knows none when it deletes from a view.
fn name(table: &str, column: &Column) -> String {
    format!("{}.{}", identifier(table), identifier(column.name))
}

fn output<C: Dialect>(table: &str, column: &Column) -> String {
    C::output(column.kind, name(table, column))
}
