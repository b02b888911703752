//! What a run did.

use std::collections::BTreeMap;

use kb_sol_engine::ObservationStatus;
use kb_sol_engine::acquisition::{RunEvent, Span};

/// What a run did. Its observer hears the details.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Summary {
    by_status: BTreeMap<ObservationStatus, u64>,
    /// Transactions that came and did not match the filter.
    pub filtered: u64,
    /// Slots and transactions that were asked for and did not come.
    pub missing: u64,
    /// The gaps that are left in what the run answers for.
    pub gaps: Vec<Span>,
    /// For a stream with a last slot, the first slot up to it whose block time is still to come.
    pub first_undated_slot: Option<u64>,
    /// For a stream with a last slot, the first slot up to it that still has a provisional transaction.
    pub first_provisional_slot: Option<u64>,
    /// Provisional transactions that evidence about their slots made final.
    pub finalized: u64,
    /// Provisional transactions that left the store with their forks.
    pub retracted: u64,
}

impl Summary {
    /// How many inputs ended with this status.
    pub fn count(&self, status: ObservationStatus) -> u64 {
        self.by_status.get(&status).copied().unwrap_or(0)
    }

    pub(crate) fn add(&mut self, event: &RunEvent<'_>) {
        match *event {
            RunEvent::Stored(_, status) => *self.by_status.entry(status).or_default() += 1,
            RunEvent::Filtered(count) => self.filtered += count,
            RunEvent::Finalized(count) => self.finalized += count,
            RunEvent::Retracted { .. } => self.retracted += 1,
            RunEvent::Missing(_) => self.missing += 1,
            _ => {}
        }
    }
}
