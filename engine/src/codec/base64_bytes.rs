//! Bytes as base64. The module can be named in `#[serde(with)]`.

use std::sync::LazyLock;

use base64::Engine as _;
use base64::engine::{self, general_purpose};
use serde::{Deserializer, Serialize, Serializer};

use super::text::{ParseError, from_text};

/// Standard, padded base64, with the vector instructions that the processor has.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(crate) static BASE64: LazyLock<engine::Simd> =
    LazyLock::new(|| engine::Simd::standard(general_purpose::PAD));
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(crate) static BASE64: LazyLock<engine::GeneralPurpose> = LazyLock::new(|| general_purpose::STANDARD);

/// Decodes standard, padded base64.
pub fn decode_base64(text: &str) -> Result<Vec<u8>, ParseError> {
    // `decode` asks for zeroed memory, for which allocators have no quick path. Most instructions are short.
    let mut short = [0; 96];
    let bytes = match text.len() <= 128 {
        true => BASE64.decode_slice(text, &mut short).ok().map(|len| short[..len].to_vec()),
        false => BASE64.decode(text).ok(),
    };
    bytes.ok_or(ParseError::expected("base64 text"))
}

/// Encodes as standard, padded base64.
pub(crate) fn encode_base64(bytes: &[u8]) -> String {
    BASE64.encode(bytes)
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
