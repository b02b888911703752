//! Swap venues.

use kb_sol_engine::internal::Venue;

/// The covered venues.
pub fn venues() -> Vec<Box<dyn Venue>> {
    Vec::new()
}
