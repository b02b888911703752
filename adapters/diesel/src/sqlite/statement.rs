//! Statements for SQLite. Each is prepared once, and run for each of its rows.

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

pub(super) struct SqliteStatement<'a> {
    pieces: &'a [Piece<'a>],
    binds: Vec<Bound<'a>>,
}

impl<'a> SqliteStatement<'a> {
    pub(super) fn new(statement: &'a Statement<'a>, row: &'a [Value<'a>]) -> Result<Self, StoreError> {
        let bind = |piece: &'a Piece<'a>| {
            let (kind, value) = match piece {
                Piece::Bind(kind, value) => (*kind, value),
                Piece::Cell(position) => (statement.types[*position], &row[*position]),
                Piece::Text(_) | Piece::Rows => return None,
            };
            // An amount is an integer if it fits one, so that plain SQL compares and adds it rightly.
            let fits = matches!(value, Value::Integer(number) if i64::try_from(*number).is_ok());
            let is_amount = matches!(kind, ColumnType::Amount | ColumnType::Total);
            Some(Bound::new(if is_amount && fits { ColumnType::Integer } else { kind }, value, ['[', ']']))
        };
        Ok(Self {
            pieces: &statement.pieces,
            binds: statement.pieces.iter().filter_map(bind).collect::<Result<_, _>>()?,
        })
    }
}

impl QueryFragment<Sqlite> for SqliteStatement<'_> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Sqlite>) -> QueryResult<()> {
        let mut binds = self.binds.iter();
        for piece in self.pieces {
            if let Piece::Text(text) = piece {
                out.push_sql(text);
                continue;
            }
            match binds.next().expect("each place has its value") {
                Bound::Bool(flag) => out.push_bind_param::<Nullable<Bool>, _>(flag),
                Bound::Integer(number) => out.push_bind_param::<Nullable<BigInt>, _>(number),
                Bound::Float(number) => out.push_bind_param::<Nullable<Double>, _>(number),
                Bound::Text(text) => out.push_bind_param::<Nullable<Text>, _>(text),
                Bound::Bytes(bytes) => out.push_bind_param::<Nullable<Binary>, _>(bytes),
            }?;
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
