//! The built-in datasets that need knowledge of programs. The engine declares their rows.
//!
//! They read instructions and the calls under them, and never logs, which may be truncated.

mod instructions;
mod launches;
mod launchpads;
mod liquidity;
mod metadata;
mod pool_programs;

use kb_sol_engine::Pipeline;

/// Adds the datasets of liquidity events, launches, graduations and metadata events. [`pipeline`](crate::pipeline) has them.
pub fn with_datasets(pipeline: Pipeline) -> Pipeline {
    pipeline
        .with_dataset(liquidity::LiquidityEvents)
        .with_dataset(launches::Launches)
        .with_dataset(launches::Graduations)
        .with_dataset(metadata::MetadataEvents)
}
