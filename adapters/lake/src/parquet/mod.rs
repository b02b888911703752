//! The engine's tables and values in Parquet.
//!
//! Values go straight to Parquet's column writers. Arrow arrays in between would be one more copy, and a dozen more crates.

mod cells;
mod reader;
mod schema;
mod writer;

pub(crate) use cells::{Cells, Chunk};
pub(crate) use reader::FileReader;
pub(crate) use schema::{Schema, fits};
pub(crate) use writer::FileWriter;
