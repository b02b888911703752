//! What the use cases ask of a store. Ports are synchronous and work on batches.

mod audit_store;
mod core_extraction_store;
mod core_reader;
mod core_row_writer;
mod error;
mod ingest_store;
mod raw_reader;
mod status_reader;

pub use audit_store::{Audit, AuditStore};
pub use core_extraction_store::{CoreExtractionStore, write_apart_if_rejected};
pub use core_reader::CoreReader;
pub use core_row_writer::{CoreRow, CoreRowWriter};
pub use error::{StoreError, StoreErrorKind};
pub use ingest_store::IngestStore;
pub use raw_reader::RawReader;
pub use status_reader::StatusReader;
