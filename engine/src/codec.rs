//! How bytes and large integers are spelled in JSON.

use std::fmt;
use std::str::FromStr;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// Integers from here up lose digits in JavaScript.
pub const UNSAFE_INTEGER: u64 = 1 << 53;

/// Decoding base58 takes quadratic time, so longer text is refused.
pub const MAX_BASE58_TEXT: usize = 16 * 1024;

/// Text that does not spell the value asked for.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}")]
pub struct ParseError(&'static str);

impl ParseError {
    #[doc(hidden)]
    pub const fn expected(what: &'static str) -> Self {
        Self(what)
    }
}

/// Decodes base58 text of at most [`MAX_BASE58_TEXT`] bytes.
pub fn decode_base58(text: &str) -> Result<Vec<u8>, ParseError> {
    if text.len() > MAX_BASE58_TEXT {
        return Err(ParseError("base58 text of at most 16 KiB"));
    }
    base58_turbo::BITCOIN.decode(text).map_err(|_| ParseError("base58 text"))
}

/// Decodes standard, padded base64.
pub fn decode_base64(text: &str) -> Result<Vec<u8>, ParseError> {
    BASE64_STANDARD.decode(text).map_err(|_| ParseError("base64 text"))
}

/// Encodes as standard, padded base64.
pub fn encode_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// Reads an unsigned integer as `Display` writes it. `str::parse` also takes `+1` and `01`.
pub(crate) fn parse_plain<T: FromStr>(digits: &str) -> Option<T> {
    matches!(digits.as_bytes(), [b'0'] | [b'1'..=b'9', ..]).then(|| digits.parse().ok())?
}

/// Deserializes a string through `parse`, without allocating it.
pub fn from_text<'de, D, T>(
    deserializer: D,
    expecting: &'static str,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
{
    struct Text<F>(&'static str, F);

    impl<T, F: FnOnce(&str) -> Result<T, ParseError>> Visitor<'_> for Text<F> {
        type Value = T;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str(self.0)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
            (self.1)(text).map_err(E::custom)
        }
    }

    deserializer.deserialize_str(Text(expecting, parse))
}

/// A `u64` that is written as a decimal string, and read from a string or a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct U64(pub u64);

impl Serialize for U64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        decimal(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for U64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Integer;

        impl Visitor<'_> for Integer {
            type Value = U64;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an exact unsigned 64-bit integer, as a number or a string")
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<U64, E> {
                Ok(U64(value))
            }

            // Data-frame tools write 5000 as 5000.0. From 2^53 up, digits may already be lost.
            fn visit_f64<E: de::Error>(self, value: f64) -> Result<U64, E> {
                if value.fract() == 0.0 && (0.0..UNSAFE_INTEGER as f64).contains(&value) {
                    Ok(U64(value as u64))
                } else {
                    Err(E::invalid_value(Unexpected::Float(value), &self))
                }
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<U64, E> {
                text.parse().map(U64).map_err(|_| E::invalid_value(Unexpected::Other("other text"), &self))
            }
        }

        deserializer.deserialize_any(Integer)
    }
}

pub(crate) fn decimal<S: Serializer>(value: &impl itoa::Integer, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(itoa::Buffer::new().format(*value))
}

pub(crate) fn optional_decimal<S: Serializer>(value: &Option<u64>, serializer: S) -> Result<S::Ok, S::Error> {
    value.map(U64).serialize(serializer)
}

/// Bytes as base64, for `#[serde(with)]`.
pub(crate) mod base64_bytes {
    use super::*;

    pub(crate) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&encode_base64(bytes))
    }

    pub(crate) fn optional<S: Serializer>(bytes: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
        bytes.as_deref().map(encode_base64).serialize(serializer)
    }

    pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        from_text(deserializer, "base64 text", decode_base64)
    }
}

/// Parses JSON, and on failure names the path of the value at fault.
pub fn parse_json<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, (String, serde_json::Error)> {
    // Tracking the path is slow, so only a failure pays for it.
    serde_json::from_str(json).map_err(|error| {
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)) {
            Err(located) if located.path().iter().len() > 0 => (located.path().to_string(), error),
            _ => (String::new(), error),
        }
    })
}
