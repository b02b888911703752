//! Integers, which JSON carries exactly only below 2^53.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Deserialize, Deserializer, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// 2^53. Integers from here up lose digits in JavaScript, so no JSON number of a document or a row reaches it.
pub const UNSAFE_INTEGER: u64 = 1 << 53;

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
                } else if value >= UNSAFE_INTEGER as f64 {
                    Err(E::custom("an integer of 2^53 or more was saved as a float, which rounds it"))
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

/// Reads an unsigned integer as `Display` writes it. `str::parse` also takes `+1` and `01`.
pub(crate) fn parse_plain<T: FromStr>(digits: &str) -> Option<T> {
    matches!(digits.as_bytes(), [b'0'] | [b'1'..=b'9', ..]).then(|| digits.parse().ok())?
}
