//! Reads Solana JSON-RPC replies, and the files that they are saved in, as canonical transactions.
//!
//! [`read_json`] reads one JSON value. With the `files` feature, `Reader` streams a file of any number of them,
//! or an Old Faithful archive. Both give an [`Input`](kb_sol_engine::Input) for each transaction: a sighting, or a refusal
//! that says why. `read_in_parallel` spreads readers over threads.
//!
//! ```
//! use kb_sol_rpc::{ReadOptions, read_json};
//!
//! let reply = r#"{"jsonrpc": "2.0", "id": 1, "result": null}"#;
//! for input in read_json(reply, &ReadOptions::default()) {
//!     match input {
//!         Ok(sighting) => println!("{}", sighting.transaction.hash()),
//!         Err(refusal) => assert_eq!(refusal.code, "null_result"),
//!     }
//! }
//! ```

mod block_time;
mod entry;
mod envelope;
#[cfg(any(feature = "helius", feature = "http"))]
mod failure;
mod fault;
#[cfg(feature = "files")]
mod files;
#[cfg(feature = "helius")]
mod helius;
#[cfg(feature = "http")]
mod http;
mod integers;
mod json;
mod options;
mod place;
mod protobuf_json;
mod record;
mod respell;
mod rounding;
mod shape_scan;
mod shapes;
mod slot_hint;

#[cfg(feature = "http")]
pub use self::http::RpcClient;
#[cfg(feature = "files")]
pub use files::{Reader, Reading, read_in_parallel};
#[cfg(feature = "helius")]
pub use helius::HeliusFeed;
pub use options::ReadOptions;
pub use record::read_json;
