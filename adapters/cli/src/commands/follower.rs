//! How far `follow` has come with one target.

use kb_sol_engine::internal::{AcquisitionError, Span, Target};

use super::acquire::Run;
use crate::interrupt;

/// The gaps are asked for again once in so many polls.
const POLLS_BETWEEN_REPAIRS: u64 = 30;

pub(super) struct Follower {
    target: Target,
    polls: u64,
    bookmark: u64,
    next: u64,
    pub(super) open_gaps: Vec<Span>,
}

impl Follower {
    pub(super) fn start(
        run: &mut Run<'_>,
        target: Target,
        from: Option<u64>,
    ) -> Result<Self, AcquisitionError> {
        let bookmark = run.bookmark(target, from)?;
        tracing::info!("following from slot {bookmark}; Ctrl-C stops");
        Ok(Self { target, polls: 0, bookmark, next: bookmark, open_gaps: Vec::new() })
    }

    pub(super) fn poll(&mut self, run: &mut Run<'_>) -> Result<(), AcquisitionError> {
        let first = if self.polls.is_multiple_of(POLLS_BETWEEN_REPAIRS) { self.bookmark } else { self.next };
        self.polls += 1;
        let (after_tip, gaps) = run.catch_up(self.target, first)?;
        self.next = after_tip;
        self.open_gaps.retain(|gap| *gap.slots.start() < first);
        self.open_gaps.extend(gaps);
        // A poll that Ctrl-C cut short may not have reached each of a wallet's accounts.
        if first == self.bookmark && !interrupt::is_requested() {
            let first_gap = self.open_gaps.first().map_or(after_tip, |gap| after_tip.min(*gap.slots.start()));
            self.bookmark = run.bookmark(self.target, Some(first_gap))?;
        }
        Ok(())
    }
}
