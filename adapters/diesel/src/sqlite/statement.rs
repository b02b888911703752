//! Statements for SQLite. Each is prepared once, and run for each of its rows or for a group of them.

use diesel::deserialize::{self, QueryableByName};
use diesel::prelude::*;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::row::{Field, NamedRow, Row};
use diesel::sql_types::{BigInt, Binary, Bool, Double, Nullable, Text, Untyped};
use diesel::sqlite::{Sqlite, SqliteType};
use kb_sol_engine::StoreError;
use kb_sol_engine::store::{ColumnType, Value};

use crate::entities::statement::{Piece, Statement};
use crate::entities::values::{AnyRow, Bound};

/// An insert sets up its cursors, checks and triggers once for so many rows.
const ROWS_AT_ONCE: usize = 32;
/// The lowest limit on a statement's parameters that SQLite has had.
const MAX_BINDS: usize = 999;

pub(super) struct SqliteStatement<'a> {
    statement: &'a Statement<'a>,
    row_count: usize,
    binds: Vec<Bound<'a>>,
}

impl<'a> SqliteStatement<'a> {
    /// One for each row, or for each group of rows where it can take several. Groups have one size, because each
    /// size is prepared and kept.
    pub(super) fn all(statement: &'a Statement<'a>) -> impl Iterator<Item = Result<Self, StoreError>> {
        let takes_several = statement.pieces.iter().any(|piece| matches!(piece, Piece::Rows));
        let size =
            if takes_several { (MAX_BINDS / statement.types.len().max(1)).clamp(1, ROWS_AT_ONCE) } else { 1 };
        let groups = statement.rows.chunks_exact(size);
        let rest = groups.remainder().chunks(1);
        groups.chain(rest).map(|rows| Self::new(statement, rows))
    }

    fn new(statement: &'a Statement<'a>, rows: &'a [Vec<Value<'a>>]) -> Result<Self, StoreError> {
        let mut binds = Vec::with_capacity(statement.types.len() * rows.len());
        for piece in &statement.pieces {
            match piece {
                Piece::Text(_) => {}
                Piece::Bind(kind, value) => binds.push(bound(*kind, value)?),
                Piece::Cell(position) => binds.push(bound(statement.types[*position], &rows[0][*position])?),
                Piece::Rows => {
                    for (kind, value) in rows.iter().flat_map(|row| statement.types.iter().zip(row)) {
                        binds.push(bound(*kind, value)?);
                    }
                }
            }
        }
        Ok(Self { statement, row_count: rows.len(), binds })
    }
}

/// An amount is an integer if it fits one, so that plain SQL compares and adds it rightly.
fn bound<'a>(kind: ColumnType, value: &'a Value<'a>) -> Result<Bound<'a>, StoreError> {
    let fits = matches!(value, Value::Integer(number) if i64::try_from(*number).is_ok());
    let is_amount = matches!(kind, ColumnType::Amount | ColumnType::Total);
    Bound::new(if is_amount && fits { ColumnType::Integer } else { kind }, value, ['[', ']'])
}

impl QueryFragment<Sqlite> for SqliteStatement<'_> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
        let mut binds = self.binds.iter();
        let mut bind_next =
            |out: &mut AstPass<'_, 'b, Sqlite>| match binds.next().expect("each place has its value") {
                Bound::Bool(flag) => out.push_bind_param::<Nullable<Bool>, _>(flag),
                Bound::Integer(number) => out.push_bind_param::<Nullable<BigInt>, _>(number),
                Bound::Float(number) => out.push_bind_param::<Nullable<Double>, _>(number),
                Bound::Text(text) => out.push_bind_param::<Nullable<Text>, _>(text),
                Bound::Bytes(bytes) => out.push_bind_param::<Nullable<Binary>, _>(bytes),
            };
        for piece in &self.statement.pieces {
            match piece {
                Piece::Text(text) => out.push_sql(text),
                Piece::Bind(..) | Piece::Cell(_) => bind_next(&mut out)?,
                Piece::Rows => {
                    for row in 0..self.row_count {
                        out.push_sql(if row == 0 { "(" } else { ",(" });
                        bind_next(&mut out)?;
                        for _ in 1..self.statement.types.len() {
                            out.push_sql(",");
                            bind_next(&mut out)?;
                        }
                        out.push_sql(")");
                    }
                }
            }
        }
        Ok(())
    }
}

impl QueryId for SqliteStatement<'_> {
    type QueryId = ();

    const HAS_STATIC_QUERY_ID: bool = false;
}

impl Query for SqliteStatement<'_> {
    type SqlType = Untyped;
}

impl RunQueryDsl<SqliteConnection> for SqliteStatement<'_> {}

impl QueryableByName<Sqlite> for AnyRow {
    fn build<'a>(row: &impl NamedRow<'a, Sqlite>) -> deserialize::Result<Self> {
        let read = |position| {
            let field = Row::get(row, position)?;
            let mut raw = field.value()?;
            Some(match raw.value_type()? {
                SqliteType::Long => Value::Integer(raw.read_long().into()),
                SqliteType::Double => Value::Float(raw.read_double()),
                SqliteType::Binary => Value::Bytes(raw.read_blob().to_vec().into()),
                _ => Value::Text(String::from_utf8_lossy(raw.read_blob()).into_owned().into()),
            })
        };
        Ok(Self((0..row.field_count()).map(|position| read(position).unwrap_or(Value::Null)).collect()))
    }
}
