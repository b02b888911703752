//! What the criterion benchmarks and `scripts/compare` share.

mod without_log;
mod workload;

use kb_sol_engine::{Input, Sighting};
use kb_sol_rpc::{ReadOptions, read_json};

pub use without_log::WithoutLog;
pub use workload::Workload;

const SERVER_SETTINGS: &str = "-c shared_buffers=2GB -c max_wal_size=16GB";

/// PostgreSQL's arguments: those of `docs/performance.md`, or `KB_SOL_BENCH_SETTINGS` if it is set.
pub fn server_settings() -> String {
    std::env::var("KB_SOL_BENCH_SETTINGS").unwrap_or_else(|_| SERVER_SETTINGS.into())
}

/// Reads a reply of the workload.
pub fn input(reply: &str) -> Input {
    read_json(reply, &ReadOptions::default()).pop().expect("a reply has a transaction")
}

/// The same, for one that must not be refused.
pub fn sighting(reply: &str) -> Sighting {
    input(reply).expect("the workload is readable")
}
