//! The body of each fuzz target. A `check` panics if kb-sol breaks a promise on its input.

pub mod archive;
pub mod document;
pub mod idl;
pub mod native;
pub mod protobuf;
pub mod reader;
pub mod replies;
pub mod text;
pub mod transaction;
pub mod venues;
pub mod wire;

mod decoding;
mod invariants;
mod mutation;

/// A target's body.
pub type Check = fn(&[u8]);

/// Every target, in the order of their names.
pub const TARGETS: [(&str, Check); 11] = [
    ("archive", archive::check),
    ("document", document::check),
    ("idl", idl::check),
    ("native", native::check),
    ("protobuf", protobuf::check),
    ("reader", reader::check),
    ("replies", replies::check),
    ("text", text::check),
    ("transaction", transaction::check),
    ("venues", venues::check),
    ("wire", wire::check),
];
