//! The engine's values in the five types that both databases exchange: flags, 64-bit integers, floats, text and bytes.

use std::borrow::Cow;

use diesel::prelude::*;
use jiff::Timestamp;
use kb_sol_engine::StoreError;
use kb_sol_engine::store::{ColumnType, Value};

/// A result row of any query.
pub(crate) struct AnyRow(pub(crate) Vec<Value<'static>>);

#[derive(QueryableByName)]
pub(crate) struct Name {
    #[diesel(sql_type = diesel::sql_types::Text)]
    pub(crate) name: String,
}

/// A value that is ready to be bound.
pub(crate) enum Bound<'a> {
    Bool(Option<bool>),
    Integer(Option<i64>),
    Float(Option<f64>),
    Text(Option<Cow<'a, str>>),
    Bytes(Option<&'a [u8]>),
}

impl<'a> Bound<'a> {
    /// Amounts, times and lists become text. A list stands between `brackets`.
    pub(crate) fn new(
        kind: ColumnType,
        value: &'a Value<'_>,
        brackets: [char; 2],
    ) -> Result<Self, StoreError> {
        use ColumnType as Type;
        let unfit = || StoreError::rejected(format_args!("a value does not fit its column of type {kind:?}"));
        let text = |text: String| Self::Text(Some(text.into()));
        Ok(match (kind, value) {
            (Type::Bool, Value::Null) => Self::Bool(None),
            (Type::Integer, Value::Null) => Self::Integer(None),
            (Type::Float, Value::Null) => Self::Float(None),
            (Type::Bytes, Value::Null) => Self::Bytes(None),
            (_, Value::Null) => Self::Text(None),
            (Type::Bool, Value::Bool(flag)) => Self::Bool(Some(*flag)),
            (Type::Integer, Value::Integer(number)) => {
                Self::Integer(Some((*number).try_into().map_err(|_| unfit())?))
            }
            (Type::Float, Value::Float(number)) => Self::Float(Some(*number)),
            (Type::Bytes, Value::Bytes(bytes)) => Self::Bytes(Some(bytes)),
            (Type::Text | Type::Json, Value::Text(own)) => Self::Text(Some(Cow::Borrowed(own))),
            // SQLite keeps the text. With all its digits, a large amount sorts as its value does.
            (Type::Amount, Value::Integer(number)) => text(format!("{number:020}")),
            (Type::Total, Value::Integer(number)) => text(format!("{number:039}")),
            // With a fixed number of digits, as SQLite's `created_at` has, the text sorts as the time does.
            (Type::Time, Value::Integer(microseconds)) => {
                let time = (*microseconds)
                    .try_into()
                    .ok()
                    .and_then(|number| Timestamp::from_microsecond(number).ok());
                text(format!("{:.3}", time.ok_or_else(unfit)?))
            }
            (Type::ByteList, Value::Bytes(bytes)) => {
                let list = serde_json::to_string(bytes).map_err(StoreError::rejected)?;
                text(format!("{}{}{}", brackets[0], &list[1..list.len() - 1], brackets[1]))
            }
            _ => return Err(unfit()),
        })
    }
}

/// A value that does not fit its column stays as it is, and the engine reports its row as damaged.
pub(crate) fn decode(kind: ColumnType, value: Value<'static>) -> Value<'static> {
    let decoded = match (kind, &value) {
        (ColumnType::Bool, Value::Integer(number)) => Some(Value::Bool(*number != 0)),
        (ColumnType::Amount | ColumnType::Total, Value::Text(text)) => text.parse().ok().map(Value::Integer),
        (ColumnType::Time, Value::Text(text)) => {
            text.parse().ok().map(|time: Timestamp| Value::Integer(time.as_microsecond().into()))
        }
        (ColumnType::ByteList, Value::Text(text)) => {
            serde_json::from_str::<Vec<u8>>(&text.replace('{', "[").replace('}', "]"))
                .ok()
                .map(|bytes| Value::Bytes(bytes.into()))
        }
        _ => None,
    };
    decoded.unwrap_or(value)
}
