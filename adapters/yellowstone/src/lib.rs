//! Reads Yellowstone gRPC's protobuf messages as canonical transactions.
//!
//! Each function takes a message's bytes, so it works beside any version of prost or tonic. It gives an
//! [`Input`](kb_sol_engine::Input) for each transaction: a sighting, or a refusal that says why. A sighting has
//! the same document as the transaction's `getTransaction` reply, and its provider is `yellowstone`.
//!
//! ```
//! use kb_sol_engine::Commitment;
//!
//! let subscribe_update = b"not protobuf";
//! for input in kb_sol_yellowstone::read_update(subscribe_update, Commitment::Confirmed) {
//!     match input {
//!         Ok(sighting) => println!("{}", sighting.transaction.hash()),
//!         Err(refusal) => assert_eq!(refusal.code, "invalid_protobuf"),
//!     }
//! }
//! ```

#[cfg(feature = "client")]
mod client;
mod document;
mod fault;
mod messages;
mod outline;

#[cfg(feature = "client")]
pub use client::YellowstoneFeed;
pub use messages::{read_block, read_transaction, read_update};
