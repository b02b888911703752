//! Any Anchor program, from its IDL.

mod decoder;
mod discriminators;
mod error;
mod json;
mod load;
mod origin;
mod rust_types;
mod types;

pub use decoder::IdlDecoder;
pub use error::IdlError;
