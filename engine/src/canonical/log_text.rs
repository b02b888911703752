//! A log line inside the document.

use std::fmt;

use serde::de::{self, MapAccess, Visitor, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::codec::base64_bytes;

/// One log line. JSONB cannot hold NUL, so a line with one is spelled `{"base64": …}`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct LogText(pub String);

impl LogText {
    /// The runtime writes this line where it first drops one.
    pub(crate) const TRUNCATED: &str = "Log truncated";
}

#[derive(Serialize, Deserialize)]
struct Encoded {
    #[serde(with = "base64_bytes")]
    base64: Vec<u8>,
}

impl Serialize for LogText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.contains('\0') {
            Encoded { base64: self.0.clone().into_bytes() }.serialize(serializer)
        } else {
            serializer.serialize_str(&self.0)
        }
    }
}

impl<'de> Deserialize<'de> for LogText {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Line;

        impl<'de> Visitor<'de> for Line {
            type Value = LogText;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a log line")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<LogText, E> {
                Ok(LogText(text.to_owned()))
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<LogText, A::Error> {
                let encoded = Encoded::deserialize(MapAccessDeserializer::new(map))?;
                String::from_utf8(encoded.base64).map(LogText).map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(Line)
    }
}
