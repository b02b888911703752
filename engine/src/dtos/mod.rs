//! What crosses the ports.

pub(crate) mod evidence;
pub(crate) mod ledger;
pub(crate) mod multiplier;
pub(crate) mod raw;
pub(crate) mod report;
pub(crate) mod selection;
pub(crate) mod sighting;
pub(crate) mod status;
pub(crate) mod tables;
