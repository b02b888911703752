//! The traits that a user's program calls or implements, apart from those of `store`, `sources` and `materialize`.

mod core_extraction_store;
mod core_reader;
mod core_row_writer;
pub(crate) mod decoder;
mod raw_reader;
mod status_reader;

pub use core_extraction_store::CoreExtractionStore;
pub use core_reader::CoreReader;
pub use core_row_writer::CoreRowWriter;
pub use decoder::Decoder;
pub use raw_reader::RawReader;
pub use status_reader::StatusReader;

use crate::store::Storage;

/// A store that [`ingest`](crate::ingest) can write to: any [`Storage`].
pub trait IngestStore: Storage {}

impl<S: Storage> IngestStore for S {}

/// A store that a [`StageRunner`](crate::StageRunner) can work on: any [`Storage`].
pub trait StageStore: Storage + CoreExtractionStore {}

impl<S: Storage> StageStore for S {}
