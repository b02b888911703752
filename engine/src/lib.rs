//! One canonical copy of each Solana transaction, and the rows that follow from it.
//!
//! The engine has no I/O, clock, threads or Solana SDK. Its front door is [`extract`]:
//!
//! ```
//! use kb_sol_engine::{BalanceKind, Outcome, extract};
//!
#![doc = concat!("# let canonical_json = r#\"", include_str!("../tests/golden/transfer.json"), "\"#;")]
//! let bundle = extract(canonical_json)?;
//!
//! let transfer = &bundle.instructions[0];
//! assert_eq!(transfer.path.as_str(), "0");
//! assert_eq!(transfer.outcome, Outcome::Succeeded);
//! assert!(bundle.accounts_of(transfer).all(|key| key.is_writable));
//!
//! let lamports = bundle.balance_changes.iter().filter(|change| change.kind == BalanceKind::Native);
//! assert_eq!(lamports.map(|change| change.delta).sum::<i128>(), -5000);
//! # Ok::<(), kb_sol_engine::DocumentError>(())
//! ```
//!
//! `kb-sol-rpc` turns RPC replies and files into [`Sighting`]s, each with its [`CanonicalTransaction`]. A [`Pipeline`]
//! derives events, trades and [other datasets](materialize) from one, with no database or on any [`store`]. [`read`] gives
//! back what is stored, and [`feed`] how it changes. [`acquisition`] has the rules of filling a store from [`sources`], and `kb-sol-runtime` runs them.

#[macro_use]
mod macros;

pub mod acquisition;
mod aggregates;
pub mod canonical;
mod codec;
mod decode;
pub mod demo;
mod digest;
mod dtos;
mod error;
mod extract;
pub mod feed;
mod key;
pub mod materialize;
mod pipeline;
mod ports;
pub mod programs;
pub mod read;
#[doc(hidden)]
pub mod scan;
mod sha256;
pub mod sources;
pub mod store;
#[doc(hidden)]
pub mod token;

pub use canonical::model::Version;
pub use canonical::{CanonicalTransaction, TransactionError};
pub use codec::ParseError;
pub use decode::{Call, Decoded, DecodedEvent, EventRow};
pub use digest::Digest;
pub use dtos::evidence::{Execution, Settled, SlotEvidence};
pub use dtos::ledger::{Attempt, Diagnostic, LedgerStatus, Stage, WriteOutcome};
pub use dtos::multiplier::Multiplier;
pub use dtos::raw::{Position, ProcessingState, RawTransaction, RetentionState, StoredGraph};
pub use dtos::report::{ExtractionReport, Report, StageFailure, StageReport};
pub use dtos::selection::CoreExtractionSelectionFilter;
pub use dtos::sighting::{BlockContext, Commitment, Input, ObservationStatus, Refusal, Sighting, Source};
pub use dtos::status::{Gap, SchemaHealth, StoreStatus};
pub use dtos::tables::{Tables, UnknownTable};
pub use error::{DocumentError, ErrorCode};
pub use extract::bundle::{
    AccountKey, BalanceChange, BalanceKind, CoreRow, ExtractionBundle, Instruction, Log, LogKind, Outcome,
    TransactionStatus, TransactionSummary,
};
pub use extract::{EXTRACTOR_VERSION, InstructionPath, extract};
pub use key::{Pubkey, Signature};
pub use pipeline::core_extraction::run_core_extraction;
pub use pipeline::definition::Pipeline;
pub use pipeline::export::export;
pub use pipeline::ingest::{IngestOptions, ingest};
pub use pipeline::pager::{BATCH_BYTES, BATCH_ROWS, Pager};
pub use pipeline::prune::{Expiring, PruneAction, Pruned, expire};
pub use pipeline::registry::{forget_decoder, keep_idl};
pub use pipeline::replay::{Replay, ReplayReport};
pub use pipeline::stage_runner::StageRunner;
pub use pipeline::upgrade::upgrade;
pub use pipeline::verify::{Finding, SignatureCheck, verify};
pub use ports::{
    CoreExtractionStore, CoreReader, CoreRowWriter, Decoder, IngestStore, RawReader, StageStore, StatusReader,
};
pub use store::choice::choose_tables;
pub use store::error::{StoreError, StoreErrorKind};
