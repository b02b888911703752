//! Runs sources of Solana transactions into a store.
//!
//! An [`Indexer`] has the threads, the clock, the retries and the reconnections. It knows only the engine's
//! ports, so any store and any [`Source`](kb_sol_engine::sources::Source) will do.
//!
//! ```
//! use kb_sol_engine::ObservationStatus;
//! use kb_sol_rpc::{ReadOptions, Reader};
//! use kb_sol_runtime::Indexer;
//!
//! # let path = kb_sol_testkit::sample_path();
//! let summary = Indexer::builder()
//!     .store(kb_sol_diesel::Store::open(":memory:")?)
//!     .pipeline(kb_sol_decoders::pipeline())
//!     .source(Reader::open(&path, ReadOptions::default())?)
//!     .build()?
//!     .run()?;
//! assert_eq!(summary.count(ObservationStatus::New), 36);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod batch_limit;
mod block_reader;
mod cancel;
mod context;
mod extraction;
mod feed_check;
mod indexer;
mod maintenance;
mod node;
mod polling;
mod preview;
mod queue;
mod rate;
mod reader;
mod retention;
mod retry;
mod run;
mod settings;
mod summary;
mod tail;
mod throttle;
mod writer;

pub use block_reader::BlockReader;
pub use cancel::CancelHandle;
pub use extraction::extract;
pub use indexer::{BuildError, Indexer, IndexerBuilder};
pub use kb_sol_engine::acquisition::{AcquisitionError, RunEvent, Target};
pub use retention::{ArchiveError, Pruner};
pub use summary::Summary;
pub use tail::Tail;
