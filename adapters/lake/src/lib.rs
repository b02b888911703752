//! The rows of Solana transactions as Parquet files, with no database.
//!
//! A [`Writer`] runs a [`Pipeline`](kb_sol_engine::Pipeline) on all cores, and writes a folder for each of its tables,
//! those of your own datasets too. Any number of writers may share a lake, and each may be killed at any time.
//! [`status()`] says which slots a lake holds.
//!
//! ```
//! use kb_sol_lake::{Options, Writer};
//! use kb_sol_rpc::{ReadOptions, Reader};
//!
//! # let (path, folder) = (kb_sol_testkit::sample_path(), tempfile::tempdir()?);
//! # let lake = folder.path();
//! let mut writer = Writer::open(lake, kb_sol_decoders::pipeline(), Options::default(), |notice| eprintln!("{notice}"))?;
//! for input in Reader::open(&path, ReadOptions::default())? {
//!     writer.add(input?)?;
//! }
//! assert_eq!(writer.finish()?.new, 36);
//! assert!(lake.join("core_transactions").is_dir());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod commit;
mod contents;
mod disk;
mod error;
mod index;
mod layout;
mod manifest;
mod outline;
mod parallel;
mod parquet;
mod part;
mod reconcile;
mod report;
mod row_group;
mod sequencer;
mod slots;
mod status;
mod writer;

pub use error::LakeError;
pub use layout::PARTITION_SLOTS;
pub use report::{Notice, Summary};
pub use slots::Slots;
pub use status::{Coverage, Incomplete, Status, status};
pub use writer::{Options, Writer};
