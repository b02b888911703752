//! The statements that write.

use kb_sol_engine::store::{Column, ColumnType, Comparison, OnConflict, Query, Table, Value};

use super::identifier;
use super::reads::{conditions, for_keys, test};
use crate::dialect::Dialect;
use crate::entities::statement::{Piece, Statement};

pub(crate) fn insert<'a, C: Dialect>(
    table: Table<'_>,
    rows: &'a [Vec<Value<'a>>],
    on_conflict: OnConflict,
) -> Statement<'a> {
    let names: Vec<_> = table.columns.iter().map(|column| identifier(column.name)).collect();
    let (mut sql, cells) = (for_rows(table, rows), (0..names.len()).map(Piece::Cell));
    sql.text(format!("INSERT INTO {} ({}) ", identifier(table.name), names.join(", ")));
    match C::TAKES_ALL_ROWS {
        true => sql.text("SELECT ").list(cells, ", ", Statement::push).text(" FROM ").push(Piece::Rows),
        false => sql.text("VALUES ").push(Piece::Rows),
    };
    match on_conflict {
        OnConflict::Reject | OnConflict::Retry => {}
        OnConflict::Skip(key) => {
            sql.text(format!(" ON CONFLICT ({}) DO NOTHING", names[..key].join(", ")));
        }
        OnConflict::Update(key) => {
            let changes: String =
                names[key..].iter().map(|name| format!("{name} = excluded.{name}, ")).collect();
            sql.text(format!(
                " ON CONFLICT ({}) DO UPDATE SET {changes}updated_at = {}",
                names[..key].join(", "),
                C::NOW
            ));
        }
    }
    sql
}

pub(crate) fn update<'a, C: Dialect>(
    table: Table<'_>,
    key_length: usize,
    rows: &'a [Vec<Value<'a>>],
) -> Statement<'a> {
    let (mut sql, columns) = (for_rows(table, rows), table.columns.iter().enumerate());
    sql.text(format!("UPDATE {} SET updated_at = {}", identifier(table.name), C::NOW));
    for (position, column) in columns.clone().skip(key_length) {
        sql.text(format!(", {} = ", identifier(column.name))).push(Piece::Cell(position));
    }
    if C::TAKES_ALL_ROWS {
        sql.text(" FROM ").push(Piece::Rows);
    }
    sql.text(" WHERE true");
    for (position, column) in columns.take(key_length) {
        sql.text(test(table.name, column, Comparison::Equal)).push(Piece::Cell(position));
    }
    sql
}

pub(crate) fn delete<C: Dialect>(query: &Query) -> Statement<'_> {
    let mut sql = for_keys(query);
    sql.text(format!("DELETE FROM {}", identifier(query.table)));
    if C::TAKES_ALL_ROWS && !query.key_filters.is_empty() {
        sql.text(" USING ").push(Piece::Rows);
    }
    conditions(&mut sql, query);
    sql
}

/// A dataset's table follows the rules of the built-in ones.
pub(crate) fn create_table<C: Dialect>(table: Table<'_>) -> String {
    let (name, named) = (identifier(table.name), |prefix: &str, suffix: &str| {
        identifier(&format!("{prefix}_{}{suffix}", table.name))
    });
    let definition = |column: &Column| {
        let constraint = if column.is_nullable { "" } else { " NOT NULL" };
        format!("{} {}{constraint}, ", identifier(column.name), C::type_name(column.kind))
    };
    let columns: String = table.columns.iter().map(definition).collect();
    format!(
        "CREATE TABLE {name} (id {} CONSTRAINT {} PRIMARY KEY, {columns}created_at {} NOT NULL DEFAULT ({}),
            CONSTRAINT {} FOREIGN KEY (signature) REFERENCES {} (signature) ON DELETE CASCADE);
        CREATE INDEX {} ON {name} (signature)",
        C::ID_TYPE,
        named("pk", ""),
        C::type_name(ColumnType::Time),
        C::NOW,
        named("fk", "_signature"),
        Table::TRANSACTIONS,
        named("ix", "_signature"),
    )
}

fn for_rows<'a>(table: Table<'_>, rows: &'a [Vec<Value<'a>>]) -> Statement<'a> {
    Statement::new(table.columns.iter().map(|column| column.kind), rows)
}
