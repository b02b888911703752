//! SQL types of our own, so that one schema serves both backends. Each backend says how it stores them.

use std::borrow::Cow;

use diesel::deserialize::FromSqlRow;
use diesel::expression::AsExpression;
use diesel::query_builder::QueryId;
use diesel::sql_types::SqlType;

macro_rules! sql_type {
    ($(#[$doc:meta])* $name:ident, $oid:literal, $array_oid:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, SqlType, QueryId)]
        #[cfg_attr(feature = "postgres", diesel(postgres_type(oid = $oid, array_oid = $array_oid)))]
        #[cfg_attr(feature = "sqlite", diesel(sqlite_type(name = "Text")))]
        pub struct $name;
    };
}

sql_type!(
    /// NUMERIC, or decimal text.
    Amount, 1700, 1231
);
sql_type!(
    /// JSONB, or JSON text.
    Document, 3802, 3807
);
sql_type!(
    /// SMALLINT[], or a JSON array.
    Indexes, 1005, 1005
);
sql_type!(
    /// TIMESTAMPTZ, or RFC 3339 text in UTC.
    Instant, 1184, 1185
);

#[derive(Debug, Clone, Copy, PartialEq, AsExpression, FromSqlRow)]
#[diesel(sql_type = Amount)]
pub(crate) struct Integer(pub(crate) i128);

#[derive(Debug, Clone, PartialEq, AsExpression, FromSqlRow)]
#[diesel(sql_type = Document)]
pub(crate) struct JsonText<'a>(pub(crate) Cow<'a, str>);

#[derive(Debug, Clone, PartialEq, AsExpression, FromSqlRow)]
#[diesel(sql_type = Indexes)]
pub(crate) struct IndexList<'a>(pub(crate) Cow<'a, [u8]>);

#[derive(Debug, Clone, Copy, AsExpression)]
#[diesel(sql_type = Instant)]
pub(crate) struct Moment(pub(crate) jiff::Timestamp);

impl Moment {
    /// A bound on times of storage, which all lie after 1970.
    pub(crate) fn from_seconds(seconds: i64) -> Self {
        Self(jiff::Timestamp::from_second(seconds.max(0)).unwrap_or(jiff::Timestamp::MAX))
    }
}
