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
//! `kb-sol-rpc` turns RPC replies and files into [`Sighting`]s, each with its [`CanonicalTransaction`].
//! `kb-sol-diesel` implements the store ports, on which [`ingest`] and [`run_core_extraction`] run.

#[macro_use]
mod macros;

pub mod acquisition;
pub mod canonical;
mod codec;
mod decode;
mod digest;
mod dtos;
mod error;
mod extract;
mod key;
pub mod materialize;
mod pipeline;
mod ports;
pub mod programs;
pub mod sources;

pub use canonical::model::Version;
pub use canonical::{CanonicalTransaction, TransactionError};
pub use codec::ParseError;
pub use decode::{Call, Decoded, DecodedEvent};
pub use digest::Digest;
pub use dtos::ledger::{Attempt, Diagnostic, WriteOutcome};
pub use dtos::raw::{ProcessingState, RawTransaction, RetentionState, StoredGraph};
pub use dtos::selection::{CoreExtractionSelectionFilter, Position};
pub use dtos::sighting::{BlockContext, Commitment, Input, ObservationStatus, Refusal, Sighting, Source};
pub use dtos::status::{Gap, SchemaHealth, StoreStatus};
pub use error::{DocumentError, ErrorCode};
pub use extract::bundle::{
    AccountKey, BalanceChange, BalanceKind, ExtractionBundle, Instruction, Log, LogKind, Outcome,
    TransactionStatus, TransactionSummary,
};
pub use extract::{EXTRACTOR_VERSION, InstructionPath, extract};
pub use key::{Pubkey, Signature};
pub use pipeline::core_extraction::{ExtractionReport, run_core_extraction};
pub use pipeline::ingest::{IngestOptions, ingest};
pub use pipeline::stages::{StageFailure, StageReport, StageRunner};
pub use ports::{
    CoreExtractionStore, CoreReader, CoreRow, CoreRowWriter, Decoder, IngestStore, RawReader, StageStore,
    StatusReader, StoreError, StoreErrorKind,
};

/// What kb-sol's other crates need. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::acquisition::coverage::{Span, SpanState, overlay};
    pub use crate::acquisition::*;
    pub use crate::canonical::{LogText, decode_wire};
    pub use crate::codec::{U64, UNSAFE_INTEGER, decode_base64, encode_base64};
    pub use crate::dtos::ingest_plan::*;
    pub use crate::dtos::ledger::{EXTRACTOR_NAME, ExtractionState, LedgerEntry, LedgerStatus, Stage};
    pub use crate::dtos::observed::*;
    pub use crate::dtos::providers::{Provider, ProviderCounts};
    pub use crate::dtos::raw::{RawTransactionFields, StoredGraphFields};
    pub use crate::dtos::sighting::{RefusalFields, export_line};
    pub use crate::dtos::status::{GapFields, SchemaHealthFields, StoreStatusFields};
    pub use crate::dtos::wallet::*;
    pub use crate::dtos::work::*;
    pub use crate::extract::bundle::{
        AccountKeyFields, BalanceChangeFields, ExtractionBundleFields, InstructionFields, LogFields,
        TransactionSummaryFields,
    };
    pub use crate::materialize::candles::{Candle, Resolution};
    pub use crate::materialize::pair::{Pair, Side, USDC, USDT};
    pub use crate::materialize::stored::{MarketFilter, Page, StoredTrade};
    pub use crate::materialize::*;
    pub use crate::pipeline::core_extraction::{BuiltBatch, extract_signatures};
    pub use crate::pipeline::export::export_batch;
    pub use crate::pipeline::pager::{BATCH_BYTES, BATCH_ROWS, Pager};
    pub use crate::pipeline::replay::{Replay, ReplayReport};
    pub use crate::pipeline::stages::worker::decode_bundle;
    pub use crate::pipeline::verify::{Finding, verify};
    pub use crate::ports::{
        AcquisitionStore, Audit, AuditStore, DecodeCatalog, Expiring, GENESIS_HASH, MarketReader,
        RetentionStore, Retirement, WalletStore, write_apart_if_rejected,
    };
    pub use crate::sources::*;

    pub mod programs {
        pub use crate::programs::*;
    }

    pub mod model {
        pub use crate::canonical::model::*;
    }
}
