//! The kb-sol store on PostgreSQL and SQLite.
//!
//! [`Store`] implements the ports of [`kb_sol_engine`]. It keeps a pool, or works on a connection that you lend it.
//!
//! ```
//! use kb_sol_diesel::Store;
//! use kb_sol_engine::{
//!     Attempt, CoreExtractionSelectionFilter, CoreReader, IngestOptions, Input, ingest, run_core_extraction,
//! };
//! use kb_sol_rpc::{ReadOptions, Reader};
//!
//! # #[cfg(feature = "sqlite")] {
//! # let path = kb_sol_testkit::sample_path();
//! let store = Store::open(":memory:")?;
//! let inputs: Vec<Input> = Reader::open(path, ReadOptions::default())?.collect();
//! ingest(&store, &inputs, IngestOptions::default())?;
//!
//! let report = run_core_extraction(&store, CoreExtractionSelectionFilter::outstanding(), Attempt::default())?;
//! assert_eq!(report.extracted, inputs.len() as u64);
//!
//! let mut first_page = CoreExtractionSelectionFilter::default();
//! first_page.limit = Some(10);
//! assert_eq!(store.graphs(&first_page)?.len(), 10);
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Features
//!
//! `postgres` and `sqlite`, both on by default, link the system's libpq and SQLite. `bundled-postgres` and
//! `bundled-sqlite` build them from source instead.

#[cfg(not(any(feature = "postgres", feature = "sqlite")))]
compile_error!("kb-sol-diesel needs the feature `postgres` or `sqlite`");

#[macro_use]
mod store;

mod connections;
mod dialect;
mod entities;
mod error;
mod location;
mod pool;
#[cfg(feature = "postgres")]
mod postgres;
mod queries;
mod repositories;
#[cfg(feature = "sqlite")]
mod sqlite;

pub use store::Store;
