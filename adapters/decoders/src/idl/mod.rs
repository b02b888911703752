//! Any Anchor program, from its IDL.

mod borsh;
mod catalog;
mod decoder;
mod error;
mod events;
mod json;
mod load;
mod origin;
mod types;

pub use decoder::IdlDecoder;
pub use error::IdlError;
