//! The use cases, written against the storage port. Every write of a transaction's rows goes through `commit`.

mod bundles;
mod commit;
pub(crate) mod core_extraction;
mod core_rows;
pub(crate) mod definition;
mod document;
pub(crate) mod export;
mod failure;
mod inference;
pub(crate) mod ingest;
mod invalidation;
mod job;
mod landings;
mod merge;
mod outputs;
pub(crate) mod pager;
pub(crate) mod prune;
pub(crate) mod registry;
pub(crate) mod replay;
mod run;
mod settle;
pub(crate) mod stage_runner;
mod stages;
mod step;
pub(crate) mod upgrade;
mod verdict;
pub(crate) mod verify;
