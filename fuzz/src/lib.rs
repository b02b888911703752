//! The body of each fuzz target. A `check` panics if kb-sol breaks a promise on its input.

pub mod document;
pub mod protobuf;
pub mod reader;
pub mod text;
pub mod transaction;
pub mod venues;
pub mod wire;

mod invariants;
mod mutation;

/// A target's body.
pub type Check = fn(&[u8]);

/// Every target, in the order of their names.
pub const TARGETS: [(&str, Check); 7] = [
    ("document", document::check),
    ("protobuf", protobuf::check),
    ("reader", reader::check),
    ("text", text::check),
    ("transaction", transaction::check),
    ("venues", venues::check),
    ("wire", wire::check),
];
