//! Tables that sum up many transactions. A commit marks what it makes stale, and one writer at a time recomputes that.

pub(crate) mod catalogs;
pub(crate) mod markets;
pub(crate) mod names;
mod pruned_minutes;
pub(crate) mod rebuild;
pub(crate) mod usage;
pub(crate) mod usage_totals;
