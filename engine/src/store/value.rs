//! The values that tables hold, and the Rust types that stand for them.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;

use super::StoreError;
use crate::codec::has_nul;
use crate::{Digest, InstructionPath, Pubkey, Signature, TransactionError};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ColumnType {
    /// A [`Value::Bool`].
    Bool,
    /// A [`Value::Integer`] that fits an `i64`.
    Integer,
    /// A [`Value::Integer`] of up to 20 digits: any `u64`, or the difference of two.
    Amount,
    /// A [`Value::Integer`] of up to 39 digits: a sum of amounts.
    Total,
    /// A [`Value::Float`].
    Float,
    /// A [`Value::Text`] without NUL. It sorts by its bytes.
    Text,
    /// A [`Value::Text`] that is JSON. A store may give it back with other spacing and key order.
    Json,
    /// A [`Value::Bytes`].
    Bytes,
    /// A [`Value::Bytes`] that SQL shows as a list of numbers.
    ByteList,
    /// A [`Value::Integer`] of microseconds since 1970.
    Time,
}

/// The content of one column of one row. Values of one type sort as the column does.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
#[allow(missing_docs, reason = "`ColumnType` describes them")]
pub enum Value<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Bytes(Cow<'a, [u8]>),
}

impl Value<'_> {
    /// The same value, with nothing borrowed.
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::Bool(flag) => Value::Bool(flag),
            Self::Integer(number) => Value::Integer(number),
            Self::Float(number) => Value::Float(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
            Self::Bytes(bytes) => Value::Bytes(bytes.into_owned().into()),
        }
    }

    /// The same value, with nothing copied.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::Text(text) => Value::Text(Cow::Borrowed(text)),
            Self::Bytes(bytes) => Value::Bytes(Cow::Borrowed(bytes)),
            other => other.clone(),
        }
    }

    /// Its text, if it is text.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    fn unexpected(&self) -> StoreError {
        StoreError::corrupt(if *self == Value::Null {
            "a value is missing"
        } else {
            "a value has the wrong type"
        })
    }
}

/// A type that a [`Row`](super::Row) can have as a field.
pub trait Field: Sized {
    /// The type of its column, unless the row names another.
    const TYPE: ColumnType;
    /// Whether its column may be null.
    const IS_NULLABLE: bool = false;

    /// What is stored for it.
    fn to_value(&self) -> Value<'_>;

    /// Reads what was stored.
    fn from_value(value: Value<'_>) -> Result<Self, StoreError>;
}

impl<T: Field> Field for Option<T> {
    const TYPE: ColumnType = T::TYPE;
    const IS_NULLABLE: bool = true;

    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }

    fn from_value(value: Value<'_>) -> Result<Self, StoreError> {
        (value != Value::Null).then(|| T::from_value(value)).transpose()
    }
}

/// Implements [`Field`] from the variant that holds the type, and a conversion each way.
macro_rules! fields {
    ($($($type:ty),+: $column:ident in $variant:ident, |$own:ident| $store:expr, |$stored:ident| $load:expr;)*) => {$($(
        impl Field for $type {
            const TYPE: ColumnType = ColumnType::$column;

            #[inline]
            fn to_value(&self) -> Value<'_> {
                let $own = self;
                Value::$variant($store)
            }

            fn from_value(value: Value<'_>) -> Result<Self, StoreError> {
                let Value::$variant($stored) = value else { return Err(value.unexpected()) };
                $load
            }
        }
    )+)*};
}

fields! {
    bool: Bool in Bool, |flag| *flag, |flag| Ok(flag);
    f64: Float in Float, |number| *number, |number| Ok(number);
    u8, u16, u32, u64, i32, i64: Integer in Integer, |number| (*number).into(), |number| {
        number.try_into().map_err(|_| StoreError::corrupt(format_args!("{number} is out of range")))
    };
    i128: Total in Integer, |number| *number, |number| Ok(number);
    String: Text in Text, |text| without_nul(text), |text| Ok(text.into_owned());
    Vec<u8>: Bytes in Bytes, |bytes| bytes.into(), |bytes| Ok(bytes.into_owned());
    Pubkey, Signature, InstructionPath: Text in Text, |own| own.as_str().into(), |text| parse(&text);
    Digest: Text in Text, |digest| const_hex::encode(digest.as_bytes()).into(), |text| parse(&text);
    serde_json::Value, TransactionError: Json in Text, |json| {
        serde_json::to_string(json).expect("it is JSON already").into()
    }, |text| {
        serde_json::from_str(&text).map_err(StoreError::corrupt)
    };
}

/// PostgreSQL's text cannot hold NUL.
pub(crate) fn without_nul(text: &str) -> Cow<'_, str> {
    if has_nul(text) { text.replace('\0', "\u{fffd}").into() } else { text.into() }
}

pub(crate) fn parse<T: FromStr<Err: Display>>(text: &str) -> Result<T, StoreError> {
    text.parse().map_err(StoreError::corrupt)
}
