//! The encodings of the core programs' arguments.

use serde_json::Value;

use crate::payload::{Cause, Misfit, Reader};

#[derive(Clone, Copy)]
pub(super) enum Field {
    Bool,
    U8,
    U16,
    I16,
    U32,
    U64,
    I64,
    F64,
    Key,
    /// A key whose 32 zeros mean none.
    ZeroableKey,
    /// A byte, and if that is 1 the value.
    Optional(&'static Field),
    /// UTF-8 after a length of this many bytes.
    Text(u8),
    /// UTF-8 to the end of the data.
    RemainingText,
    /// Keys after a `u64` count.
    Keys,
    /// A position of this many bytes in a list of names. One beyond the list stays a number.
    Named(u8, &'static [&'static str]),
    /// Values to the end of the data.
    Repeated(&'static Field),
    /// One of token metadata's three fixed fields, or a key of the user's.
    MetadataKey,
}

impl Field {
    pub(super) fn read(self, data: &mut Reader<'_>) -> Result<Value, Misfit> {
        match self {
            Self::Bool => data.flag().map(Value::from),
            Self::U8 => data.integer(1, false),
            Self::U16 => data.integer(2, false),
            Self::I16 => data.integer(2, true),
            Self::U32 => data.integer(4, false),
            Self::U64 => data.integer(8, false),
            Self::I64 => data.integer(8, true),
            Self::F64 => data.float(8),
            Self::Key => data.key(),
            Self::ZeroableKey if data.0.starts_with(&[0; 32]) => data.take(32).map(|_| Value::Null),
            Self::ZeroableKey => data.key(),
            Self::Optional(field) => {
                if data.flag()? {
                    field.read(data)
                } else {
                    Ok(Value::Null)
                }
            }
            Self::Text(width) => data.length(width).and_then(|len| data.text(len)),
            Self::RemainingText => data.text(data.0.len() as u64),
            Self::Keys => (0..data.length(8)?).map(|_| data.key()).collect(),
            Self::Named(width, names) => {
                let position = data.length(width)?;
                Ok(names.get(position as usize).map_or(position.into(), |&name| name.into()))
            }
            Self::Repeated(field) => {
                std::iter::from_fn(|| (!data.0.is_empty()).then(|| field.read(data))).collect()
            }
            Self::MetadataKey => match data.byte()? {
                0 => Ok("name".into()),
                1 => Ok("symbol".into()),
                2 => Ok("uri".into()),
                3 => Ok(Value::from_iter([("key", Self::Text(4).read(data)?)])),
                other => Err(Cause::Variant(other).into()),
            },
        }
    }
}
