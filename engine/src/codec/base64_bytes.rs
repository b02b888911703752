//! Bytes as base64. The module can be named in `#[serde(with)]`.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserializer, Serialize, Serializer};

use super::text::{ParseError, from_text};

/// Decodes standard, padded base64.
pub(crate) fn decode_base64(text: &str) -> Result<Vec<u8>, ParseError> {
    BASE64_STANDARD.decode(text).map_err(|_| ParseError::expected("base64 text"))
}

/// Encodes as standard, padded base64.
pub(crate) fn encode_base64(bytes: &[u8]) -> String {
    BASE64_STANDARD.encode(bytes)
}

pub(crate) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&encode_base64(bytes))
}

pub(crate) fn optional<S: Serializer>(bytes: &Option<Vec<u8>>, serializer: S) -> Result<S::Ok, S::Error> {
    bytes.as_deref().map(encode_base64).serialize(serializer)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    from_text(deserializer, "base64 text", decode_base64)
}
