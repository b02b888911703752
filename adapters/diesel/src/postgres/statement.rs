//! Statements for PostgreSQL. All rows go in one round trip, as an array for each column.

use std::borrow::Cow;

use diesel::deserialize::{self, FromSql, QueryableByName};
use diesel::pg::Pg;
use diesel::prelude::*;
use diesel::query_builder::{AstPass, Query, QueryFragment, QueryId};
use diesel::row::{Field, NamedRow, Row};
use diesel::sql_types::{Array, BigInt, Binary, Bool, Double, Nullable, Text, Untyped};
use kb_sol_engine::StoreError;
use kb_sol_engine::store::{ColumnType, Value};

use crate::entities::statement::{Piece, Statement};
use crate::entities::values::{AnyRow, Bound};

// The types of results, as `pg_type` numbers them.
const BOOL: u32 = 16;
const BYTEA: u32 = 17;
const BIGINT: u32 = 20;
const DOUBLE: u32 = 701;

pub(super) fn type_name(kind: ColumnType) -> &'static str {
    match kind {
        ColumnType::Bool => "BOOLEAN",
        ColumnType::Integer => "BIGINT",
        ColumnType::Amount => "NUMERIC(20, 0)",
        ColumnType::Total => "NUMERIC(39, 0)",
        ColumnType::Float => "DOUBLE PRECISION",
        ColumnType::Text => "TEXT COLLATE \"C\"",
        ColumnType::Json => "JSONB",
        ColumnType::Bytes => "BYTEA",
        ColumnType::ByteList => "SMALLINT[]",
        ColumnType::Time => "TIMESTAMPTZ",
    }
}

/// One column's values. Only the list of its type is filled.
#[derive(Default)]
struct Values<'a> {
    flags: Vec<Option<bool>>,
    integers: Vec<Option<i64>>,
    floats: Vec<Option<f64>>,
    texts: Vec<Option<Cow<'a, str>>>,
    bytes: Vec<Option<&'a [u8]>>,
}

impl<'a> Values<'a> {
    fn new<'v: 'a>(
        kind: ColumnType,
        values: impl Iterator<Item = &'a Value<'v>>,
    ) -> Result<Self, StoreError> {
        let mut list = Self::default();
        for value in values {
            match Bound::new(kind, value, ['{', '}'])? {
                Bound::Bool(flag) => list.flags.push(flag),
                Bound::Integer(number) => list.integers.push(number),
                Bound::Float(number) => list.floats.push(number),
                Bound::Text(text) => list.texts.push(text),
                Bound::Bytes(bytes) => list.bytes.push(bytes),
            }
        }
        Ok(list)
    }

    fn bind<'b>(&'b self, kind: ColumnType, out: &mut AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        match kind {
            ColumnType::Bool => out.push_bind_param::<Array<Nullable<Bool>>, _>(&self.flags),
            ColumnType::Integer => out.push_bind_param::<Array<Nullable<BigInt>>, _>(&self.integers),
            ColumnType::Float => out.push_bind_param::<Array<Nullable<Double>>, _>(&self.floats),
            ColumnType::Bytes => out.push_bind_param::<Array<Nullable<Binary>>, _>(&self.bytes),
            _ => out.push_bind_param::<Array<Nullable<Text>>, _>(&self.texts),
        }
    }
}

pub(super) struct PgStatement<'a> {
    statement: &'a Statement<'a>,
    binds: Vec<Bound<'a>>,
    columns: Vec<Values<'a>>,
}

impl<'a> PgStatement<'a> {
    pub(super) fn new(statement: &'a Statement<'a>) -> Result<Self, StoreError> {
        let bind = |piece: &'a Piece<'a>| {
            if let Piece::Bind(kind, value) = piece {
                Some(Bound::new(*kind, value, ['{', '}']))
            } else {
                None
            }
        };
        let column = |(position, kind): (usize, &ColumnType)| {
            Values::new(*kind, statement.rows.iter().map(|row| &row[position]))
        };
        let binds = statement.pieces.iter().filter_map(bind).collect::<Result<_, _>>()?;
        Ok(Self {
            statement,
            binds,
            columns: statement.types.iter().enumerate().map(column).collect::<Result<_, _>>()?,
        })
    }
}

/// The server reads amounts, times, JSON and lists from their text.
fn cast(kind: ColumnType) -> String {
    if kind == ColumnType::Text { String::new() } else { format!("::{}", type_name(kind)) }
}

impl QueryFragment<Pg> for PgStatement<'_> {
    fn walk_ast<'b>(&'b self, mut out: AstPass<'_, 'b, Pg>) -> QueryResult<()> {
        out.unsafe_to_cache_prepared();
        let (Statement { pieces, types, .. }, mut binds) = (self.statement, self.binds.iter());
        for piece in pieces {
            match piece {
                Piece::Text(text) => out.push_sql(text),
                Piece::Cell(position) => {
                    out.push_sql(&format!("kb_sol_keys.c{position}{}", cast(types[*position])))
                }
                Piece::Bind(kind, _) => {
                    match binds.next().expect("each place has its value") {
                        Bound::Bool(flag) => out.push_bind_param::<Nullable<Bool>, _>(flag),
                        Bound::Integer(number) => out.push_bind_param::<Nullable<BigInt>, _>(number),
                        Bound::Float(number) => out.push_bind_param::<Nullable<Double>, _>(number),
                        Bound::Text(text) => out.push_bind_param::<Nullable<Text>, _>(text),
                        Bound::Bytes(bytes) => out.push_bind_param::<Nullable<Binary>, _>(bytes),
                    }?;
                    out.push_sql(&cast(*kind));
                }
                // In a select list the arrays are walked side by side. In `FROM`, each would first be copied.
                Piece::Rows => {
                    for (position, (values, kind)) in self.columns.iter().zip(types).enumerate() {
                        out.push_sql(if position == 0 { "(SELECT unnest(" } else { ", unnest(" });
                        values.bind(*kind, &mut out)?;
                        out.push_sql(&format!(") AS c{position}"));
                    }
                    out.push_sql(") kb_sol_keys");
                }
            }
        }
        Ok(())
    }
}

impl QueryId for PgStatement<'_> {
    type QueryId = ();

    const HAS_STATIC_QUERY_ID: bool = false;
}

impl Query for PgStatement<'_> {
    type SqlType = Untyped;
}

impl RunQueryDsl<PgConnection> for PgStatement<'_> {}

impl QueryableByName<Pg> for AnyRow {
    fn build<'a>(row: &impl NamedRow<'a, Pg>) -> deserialize::Result<Self> {
        let read = |position| {
            let field = Row::get(row, position).ok_or("a column is missing")?;
            let Some(raw) = field.value() else { return Ok(Value::Null) };
            Ok(match raw.get_oid().get() {
                BOOL => Value::Bool(FromSql::<Bool, Pg>::from_sql(raw)?),
                BIGINT => Value::Integer(<i64 as FromSql<BigInt, Pg>>::from_sql(raw)?.into()),
                DOUBLE => Value::Float(FromSql::<Double, Pg>::from_sql(raw)?),
                BYTEA => Value::Bytes(raw.as_bytes().to_vec().into()),
                _ => Value::Text(<String as FromSql<Text, Pg>>::from_sql(raw)?.into()),
            })
        };
        (0..row.field_count()).map(read).collect::<deserialize::Result<_>>().map(Self)
    }
}
