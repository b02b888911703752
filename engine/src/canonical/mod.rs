//! The canonical document: one spelling, and so one hash, for the facts of a transaction.
//!
//! A source fills in a [`model::Document`] and passes it to [`CanonicalTransaction::from_document`]. If it has the
//! transaction's bytes, [`decode_wire`] gives the signatures and the message.
//!
//! ```
//! use kb_sol_engine::canonical::model::{Document, FORMAT};
//! use kb_sol_engine::canonical::{CanonicalTransaction, decode_wire};
//!
//! // One signature, the header, one key, the blockhash and no instructions.
//! let bytes = [&[1][..], &[7; 64], &[1, 0, 0], &[1], &[8; 32], &[9; 32], &[0]].concat();
//! let (signatures, message) = decode_wire(&bytes)?;
//! let document = Document { format: FORMAT, message, meta: None, signatures, slot: 1001 };
//! let transaction = CanonicalTransaction::from_document(document)?;
//! assert_eq!(transaction.signature().as_bytes(), &[7; 64]);
//! # Ok::<(), kb_sol_engine::DocumentError>(())
//! ```

mod error_bytes;
mod log_text;
mod merge;
pub mod model;
pub(crate) mod normal_form;
mod quarantine;
mod text_form;
mod text_scan;
mod transaction;
mod transaction_error;
mod wire;

pub use log_text::LogText;
pub use quarantine::{MAX_QUARANTINED_BYTES, may_quarantine};
pub use transaction::CanonicalTransaction;
pub use transaction_error::TransactionError;
pub use wire::decode_wire;

pub use crate::codec::{U64, UNSAFE_INTEGER};
