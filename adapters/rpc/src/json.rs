//! Looks into JSON one level at a time, without parsing the values below.

use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::fault::Fault;

/// The most members or items that are listed. Each costs more memory than its shortest text does.
const MAX_PARTS: usize = 1_000_000;

/// Parses JSON, and on failure names the path of the value at fault.
pub(crate) fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T, Fault> {
    // Tracking the path is slow, so only a failure pays for it.
    serde_json::from_str(json).map_err(|error| {
        match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)) {
            Err(located) if located.path().iter().len() > 0 => {
                Fault::unparsable(&located.path().to_string(), &error)
            }
            _ => Fault::unparsable("", &error),
        }
    })
}

/// Whether `key` is `name` in some language's style: `blockTime`, `block_time` and `BlockTime` are one name.
pub(crate) fn is_named(key: &str, name: &str) -> bool {
    key.bytes()
        .filter(|byte| *byte != b'_')
        .map(|byte| byte.to_ascii_lowercase())
        .eq(name.bytes().map(|byte| byte.to_ascii_lowercase()))
}

/// Whether `json` is a string that holds an object or an array.
pub(crate) fn is_quoted(json: &str) -> bool {
    json.starts_with("\"{") || json.starts_with("\"[")
}

/// An object's members, in order, each with its JSON text.
pub(crate) struct Members<'a>(pub(crate) Vec<(String, &'a str)>);

impl<'a> Members<'a> {
    /// The member of this name, even if it is null.
    pub(crate) fn find(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|(key, _)| is_named(key, name)).map(|(_, value)| *value)
    }

    /// The member of this name, unless it is null.
    pub(crate) fn get(&self, name: &str) -> Option<&'a str> {
        self.find(name).filter(|value| *value != "null")
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }
}

pub(crate) fn members(object: &str) -> Result<Members<'_>, Fault> {
    struct Object;

    impl<'de> Visitor<'de> for Object {
        type Value = Members<'de>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::new();
            while let Some((key, value)) = map.next_entry::<_, &RawValue>()? {
                push(&mut members, (key, value.get()))?;
            }
            Ok(Members(members))
        }
    }

    visit(object, Object)
}

/// The JSON text of each item of an array.
pub(crate) fn items(array: &str) -> Result<Vec<&str>, Fault> {
    struct Array;

    impl<'de> Visitor<'de> for Array {
        type Value = Vec<&'de str>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
            let mut items = Vec::new();
            while let Some(item) = seq.next_element::<&RawValue>()? {
                push(&mut items, item.get())?;
            }
            Ok(items)
        }
    }

    visit(array, Array)
}

fn visit<'a, V: Visitor<'a>>(json: &'a str, visitor: V) -> Result<V::Value, Fault> {
    let mut parser = serde_json::Deserializer::from_str(json);
    let parsed = parser.deserialize_any(visitor).and_then(|value| parser.end().map(|()| value));
    parsed.map_err(|error| Fault::unexpected_shape(&error))
}

fn push<T, E: de::Error>(parts: &mut Vec<T>, part: T) -> Result<(), E> {
    if parts.len() == MAX_PARTS {
        return Err(E::custom("a list has more than a million items"));
    }
    parts.push(part);
    Ok(())
}
