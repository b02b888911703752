//! What the use cases ask of a store and of a node. Ports are synchronous and work on batches.

mod acquisition_store;
mod audit_store;
mod core_extraction_store;
mod core_reader;
mod core_row_writer;
pub(crate) mod decoder;
mod error;
mod ingest_store;
mod market_reader;
mod raw_reader;
mod retention_store;
mod stage_store;
mod status_reader;
mod wallet_store;

pub use acquisition_store::{AcquisitionStore, GENESIS_HASH};
pub use audit_store::{Audit, AuditStore};
pub use core_extraction_store::{CoreExtractionStore, write_apart_if_rejected};
pub use core_reader::CoreReader;
pub use core_row_writer::{CoreRow, CoreRowWriter};
pub use decoder::Decoder;
pub use error::{StoreError, StoreErrorKind};

pub(crate) use crate::materialize::Venue;
pub(crate) use crate::sources::*;
pub use ingest_store::IngestStore;
pub use market_reader::MarketReader;
pub use raw_reader::RawReader;
pub use retention_store::{Expiring, RetentionStore, Retirement};
pub use stage_store::{DecodeCatalog, StageStore};
pub use status_reader::StatusReader;
pub use wallet_store::WalletStore;
