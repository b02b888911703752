//! Where transactions come from.
//!
//! A [`Source`] sends transactions, as a file or a live feed does, or has a [`NodeApi`] that can be asked for
//! them, as a JSON-RPC client does. `kb-sol-runtime` runs sources into a store.

mod endpoint;
mod error;
mod filter;
mod node;
mod secrets;
mod source;

pub use endpoint::*;
pub use error::{Reply, SourceError, SourceErrorKind};
pub use filter::TransactionFilter;
pub use node::{Block, BlockSignatures, HistoryEntry, NodeApi};
pub use source::{Delivery, ReadRequest, SlotStatus, Source, Update};
