//! How bytes and large integers are spelled in text and in JSON.

mod base58_key;
pub(crate) mod base64_bytes;
mod integers;
mod json;
mod text;

pub(crate) use base58_key::decode_usual_key;
pub use base64_bytes::decode_base64;
pub(crate) use base64_bytes::{BASE64, encode_base64};
pub use integers::{U64, UNSAFE_INTEGER};
pub(crate) use integers::{decimal, optional_decimal, parse_plain};
pub(crate) use json::parse_json;
pub use text::ParseError;
pub(crate) use text::{from_text, has_nul};
