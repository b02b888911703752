//! What a decoder is given, and what it gives back.

mod call;
pub(crate) mod error_name;
pub(crate) mod events;

pub use call::Call;
pub use events::EventRow;

use serde::Serialize;
use serde_json::Value;

/// What a [`Decoder`](crate::Decoder) made of one instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decoded {
    /// It knows the instruction. By convention the first event is the instruction itself.
    Events(Vec<DecodedEvent>),
    /// It does not know the discriminator. That is reported, and is no failure.
    Unknown,
    /// It knows the discriminator, and the rest does not fit. The text says how.
    Malformed(String),
}

/// One thing that an instruction did or announced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DecodedEvent {
    /// Its name within the surface, such as `transfer`.
    pub name: String,
    /// Its fields. Write integers of 64 bits or more as strings, which JavaScript can read.
    pub payload: Value,
    /// False if only its name is known. Such an instruction does not count as decoded.
    #[serde(skip)]
    pub has_fields: bool,
}

impl DecodedEvent {
    /// An event with this name and these fields.
    pub fn new(name: impl Into<String>, payload: Value) -> Self {
        Self { name: name.into(), payload, has_fields: true }
    }

    /// An instruction that is known by name only. Its payload has empty `accounts` and `args`.
    pub fn name_only(name: impl Into<String>) -> Self {
        Self { has_fields: false, ..Self::new(name, serde_json::json!({"accounts": {}, "args": {}})) }
    }
}
