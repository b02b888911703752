//! What crosses the ports.

pub(crate) mod ingest_plan;
pub(crate) mod ledger;
pub(crate) mod observed;
pub(crate) mod providers;
pub(crate) mod raw;
pub(crate) mod selection;
pub(crate) mod sighting;
pub(crate) mod status;
pub(crate) mod wallet;
pub(crate) mod work;
