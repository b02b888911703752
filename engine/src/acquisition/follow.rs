//! Keeps one target up to date, poll by poll.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::coverage::Span;
use super::error::Result;
use super::history::INDEX_LAG;
use super::host::Requester;
use super::scope::{AcquisitionOptions, LAST_SLOT, Target};
use super::session::Acquisition;
use crate::Commitment;

/// The gaps are asked for again once in so many polls.
const POLLS_BETWEEN_REPAIRS: u64 = 30;
/// A fork is no longer than this.
const FORK_LENGTH: u64 = 32;

/// How far the following of one target has come.
#[derive(Debug)]
pub struct Follower {
    target: Target,
    /// The setting that holds the bookmark.
    setting: String,
    /// The slot from which a later run would go on. There is no gap of this follower below it.
    bookmark: u64,
    next: u64,
    polls: u64,
    gaps: Vec<Span>,
}

impl Follower {
    /// Starts at `from`, or where it left off, or else where a backfill of the address ends, or else at the tip.
    pub fn start(run: &Acquisition<'_, impl Requester>, target: Target, from: Option<u64>) -> Result<Self> {
        let (storage, setting) = (run.host.storage(), format!("follow {}", run.options.scope(target)));
        let stored = storage.setting(&setting)?.and_then(|slot| slot.parse().ok());
        let mut backfilled = Vec::new();
        if let Some(address) = target.address() {
            // A backfill is finalized by default, and that serves a follower at any commitment.
            for commitment in BTreeSet::from([run.options.commitment, Commitment::Finalized]) {
                let options = AcquisitionOptions { commitment, ..run.options.clone() };
                backfilled.extend(storage.coverage(&options.scope(Target::Address(address)), 0..=LAST_SLOT)?);
            }
        }
        let after_backfill = backfilled
            .iter()
            .filter(|span| span.is_settled())
            .map(|span| next_after(target, &span.slots))
            .max();
        let bookmark = from.or(stored).or(after_backfill).map_or_else(|| run.tip(), Ok)?;
        storage.set_setting(&setting, &bookmark.to_string())?;
        if run.options.commitment < Commitment::Finalized {
            storage.lower_first_live_slot(bookmark)?;
        }
        Ok(Self { target, setting, bookmark, next: bookmark, polls: 0, gaps: Vec::new() })
    }

    /// The slot at which the next poll starts.
    pub fn next_slot(&self) -> u64 {
        self.next
    }

    /// Acquires up to the tip.
    pub fn poll(&mut self, run: &mut Acquisition<'_, impl Requester>) -> Result<()> {
        let first = if self.polls.is_multiple_of(POLLS_BETWEEN_REPAIRS) { self.bookmark } else { self.next };
        self.polls += 1;
        let tip = run.tip()?;
        let gaps = run
            .for_each_part(self.target, first, |run, part| run.cover(part, first..=tip, tip, None, false))?;
        self.next = next_after(self.target, &(first..=tip));
        self.gaps.retain(|gap| *gap.slots.start() < first);
        self.gaps.extend(gaps);
        // A poll that was cancelled may not have reached each of a wallet's accounts.
        if first == self.bookmark && !run.host.is_cancelled() {
            self.bookmark = self.gaps.first().map_or(self.next, |gap| self.next.min(*gap.slots.start()));
            run.host.storage().set_setting(&self.setting, &self.bookmark.to_string())?;
        }
        Ok(())
    }

    /// Asks again for the slots around those that turned out to be of a fork. They were read on the wrong chain, which
    /// may have skipped blocks of the right one.
    pub fn reread(
        &mut self,
        run: &mut Acquisition<'_, impl Requester>,
        forked: &BTreeSet<u64>,
    ) -> Result<()> {
        if forked.is_empty() || run.options.commitment == Commitment::Finalized {
            return Ok(());
        }
        let (tip, mut next) = (run.tip()?, run.host.storage().first_live_slot()?.unwrap_or(0));
        for slot in forked {
            let slots = slot.saturating_sub(FORK_LENGTH).max(next)..=tip.min(slot + FORK_LENGTH);
            next = slots.end() + 1;
            let cover = |run: &mut Acquisition<'_, _>, part| run.cover(part, slots.clone(), tip, None, true);
            if let Some(gap) = run.for_each_part(self.target, *slots.start(), cover)?.first() {
                self.bookmark = self.bookmark.min(*gap.slots.start());
            }
        }
        Ok(())
    }

    /// The gaps that are still open.
    pub fn into_gaps(self) -> Vec<Span> {
        self.gaps
    }
}

/// Where to go on from once `slots` are covered.
fn next_after(target: Target, slots: &RangeInclusive<u64>) -> u64 {
    let lag = if target.address().is_some() { INDEX_LAG } else { 0 };
    (slots.end() + 1).saturating_sub(lag).max(*slots.start())
}
