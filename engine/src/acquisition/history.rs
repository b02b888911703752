//! Acquires an address's transactions, newest first.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::RangeInclusive;

use super::coverage::{self, Span, SpanState};
use super::error::{AcquisitionError, Result};
use super::host::Requester;
use super::recorder::{Batch, input_size};
use super::session::{Acquisition, TRANSACTIONS_AT_ONCE};
use crate::programs::is_reserved;
use crate::sources::{HistoryEntry, NodeApi, SourceErrorKind};
use crate::{Commitment, Pubkey, Signature, SlotEvidence};

/// The reason of a gap below the node's first block.
pub(super) const PRUNED: &str = "pruned";

/// A node's index of addresses may trail its tip, so the last slots of what is covered are listed again.
pub(super) const INDEX_LAG: u64 = 32;

/// `spans` without the last slots of each.
pub(super) fn without_lag(spans: Vec<Span>) -> Vec<Span> {
    let trim = |span: Span| {
        Some(Span { slots: *span.slots.start()..=span.slots.end().checked_sub(INDEX_LAG)?, ..span })
    };
    spans.into_iter().filter_map(trim).filter(|span| !span.slots.is_empty()).collect()
}

/// One walk down an address's history.
pub(super) struct Walk<'a> {
    pub(super) scope: &'a str,
    pub(super) address: Pubkey,
    pub(super) tip: u64,
    /// The coverage that it need not ask for again.
    pub(super) known: &'a [Span],
    pub(super) limit: Option<u64>,
    pub(super) refetch: bool,
}

impl<R: Requester> Acquisition<'_, R> {
    /// Gives the lowest slot that the walk answers for, which is above the range's first once its limit is met.
    pub(super) fn history(&mut self, walk: &Walk<'_>, slots: RangeInclusive<u64>) -> Result<u64> {
        let Walk { scope, known, limit, .. } = *walk;
        // A count includes what is covered, so under one every page is read.
        let floor = coverage::unsettled(&slots, known)
            .first()
            .filter(|_| limit.is_none())
            .map_or(*slots.start(), |part| *part.start());
        let mut frontier = Frontier { above: slots.end() + 1, listed: Vec::new(), failed: BTreeMap::new() };
        let (mut pages, mut left, mut lowest_taken) =
            (Pages::default(), limit.unwrap_or(u64::MAX), frontier.above);
        loop {
            let page = self.next_page(walk, &mut pages)?;
            let Some(&last) = page.last() else {
                self.end_of_history(walk, &mut frontier, floor, left == 0)?;
                return Ok(if left == 0 { lowest_taken } else { *slots.start() });
            };

            let mut entries: Vec<_> =
                page.into_iter().filter(|entry| (floor..=*slots.end()).contains(&entry.slot)).collect();
            let beyond_limit = entries.get(usize::try_from(left).unwrap_or(usize::MAX)).copied();
            entries.truncate(usize::try_from(left).unwrap_or(usize::MAX));
            left -= entries.len() as u64;
            lowest_taken = entries.last().map_or(lowest_taken, |entry| entry.slot);
            frontier.listed.extend(&entries);
            if !self.transactions(walk, entries, &mut frontier)? {
                return Ok(*slots.start());
            }

            // The slot of the first entry that was not taken may hold more.
            let next_slot = beyond_limit.unwrap_or(last).slot;
            self.commit(scope, Batch::of_spans(frontier.lower_to(floor.max(next_slot + 1))), 0)?;
            if next_slot < floor || beyond_limit.is_some() || self.host.is_cancelled() {
                return Ok(if left == 0 { lowest_taken } else { *slots.start() });
            }
            if let Some(span) = coverage::at(known, last.slot).filter(|_| limit.is_none()) {
                pages.jump_past(span);
            }
        }
    }

    /// A node ends a history without a word where it has pruned, and it may have pruned since the walk began.
    fn end_of_history(
        &mut self,
        walk: &Walk<'_>,
        frontier: &mut Frontier,
        floor: u64,
        is_satisfied: bool,
    ) -> Result<()> {
        let (oldest, reason) = if is_reserved(&walk.address) {
            // Long-term storage does not index native programs and sysvars, though it has their blocks.
            (frontier.above, "not_indexed")
        } else {
            self.oldest_slot()?.map_or((frontier.above, "end_unknown"), |oldest| (oldest, PRUNED))
        };
        let mut spans = frontier.lower_to(floor.max(oldest));
        if floor < frontier.above && !is_satisfied {
            spans.push(Span::missing(floor..=frontier.above - 1, reason));
        }
        self.commit(walk.scope, Batch::of_spans(spans), 0)
    }

    /// Fetches the entries that are needed, and says whether it got to the end of them.
    fn transactions(
        &mut self,
        walk: &Walk<'_>,
        mut entries: Vec<HistoryEntry>,
        frontier: &mut Frontier,
    ) -> Result<bool> {
        entries.retain(|entry| !coverage::at(walk.known, entry.slot).is_some_and(Span::is_settled));
        if !walk.refetch {
            self.drop_stored(&mut entries)?;
        }
        self.plan(entries.len() as u64);

        let mut done = 0;
        let request = |node: &dyn NodeApi, entry: HistoryEntry| node.transaction(&entry.signature);
        for replies in self.node.ask_each(entries.iter().copied(), TRANSACTIONS_AT_ONCE, request, input_size)
        {
            let (mut batch, requests) = (Batch::default(), replies.len());
            done += requests;
            for (HistoryEntry { signature, slot }, reply) in replies {
                frontier
                    .failed
                    .extend(batch.add_transaction(signature, Some(slot), reply).map(|reason| (slot, reason)));
            }
            batch.spans = frontier.lower_to(entries[done - 1].slot + 1);
            self.commit(walk.scope, batch, requests)?;
        }
        Ok(done == entries.len())
    }

    /// Leaves the entries whose documents are needed. A finalized listing finalizes what was confirmed in its slot.
    fn drop_stored(&mut self, entries: &mut Vec<HistoryEntry>) -> Result<()> {
        let stored = self.host.storage().standings(entries.iter().map(|entry| &entry.signature))?;
        if !stored.is_empty() {
            self.adopt_cluster()?;
        }
        let mut confirmed = BTreeMap::<_, BTreeSet<_>>::new();
        entries.retain(|entry| match stored.get(&entry.signature) {
            Some(row) if row.commitment == Commitment::Confirmed && row.slot == entry.slot => {
                confirmed.entry(entry.slot).or_default().insert(entry.signature);
                false
            }
            row => row.is_none_or(|row| row.commitment < Commitment::Finalized),
        });
        if self.options.commitment < Commitment::Finalized {
            return Ok(());
        }
        let listed =
            |(slot, signatures)| SlotEvidence::Listed { slot, block_time: None, signatures, is_whole: false };
        self.commit_unfiltered(
            Batch { evidence: confirmed.into_iter().map(listed).collect(), ..Batch::default() },
            0,
        )
    }

    /// The next page, newest first and without repeats. It is empty at the end of history.
    fn next_page(&self, walk: &Walk<'_>, pages: &mut Pages) -> Result<Vec<HistoryEntry>> {
        let ask = |before: Option<Signature>| {
            self.node.ask(|node| node.history(&walk.address, before.as_ref(), walk.tip))
        };
        let mut reply = ask(pages.jump.or(pages.before));
        // An empty page or an unknown cursor must be said twice, and after a cursor of this walk. A node may not
        // know a stored one, and behind a load balancer the next node may know what this one does not.
        if reply.as_ref().map_or_else(|error| error.kind == SourceErrorKind::UnknownCursor, Vec::is_empty) {
            reply = ask(pages.before);
        }
        let mut page = reply.or_else(|error| self.fail(error))?;
        (pages.before, pages.jump) = (page.last().map(|entry| entry.signature), None);
        if let Some(cursor) = pages.before.filter(|cursor| !pages.cursors.insert(*cursor)) {
            return Err(AcquisitionError::RepeatingCursor(Box::new(cursor)));
        }
        let mut seen = HashSet::new();
        page.retain(|entry| seen.insert(entry.signature));
        page.sort_by_key(|entry| std::cmp::Reverse(entry.slot));
        Ok(page)
    }
}

#[derive(Default)]
struct Pages {
    before: Option<Signature>,
    /// A cursor to try first, which passes over slots that are covered.
    jump: Option<Signature>,
    cursors: HashSet<Signature>,
    jumped: HashSet<Signature>,
}

impl Pages {
    fn jump_past(&mut self, span: &Span) {
        self.jump = span.cursor.filter(|cursor| self.jumped.insert(*cursor));
        // The span's cursor may lie before the present one, and pages would then repeat with no fault of the node.
        if self.jump.is_some() {
            self.cursors.clear();
        }
    }
}

/// The line between the slots that this walk has settled and those that it has not.
struct Frontier {
    /// The lowest slot that is settled.
    above: u64,
    /// The entries below it that have been listed, newest first.
    listed: Vec<HistoryEntry>,
    /// The slots below it in which a transaction could not be had, and why.
    failed: BTreeMap<u64, String>,
}

impl Frontier {
    /// Settles the slots from `slot` up, all of whose entries have been dealt with.
    fn lower_to(&mut self, slot: u64) -> Vec<Span> {
        if slot >= self.above {
            return Vec::new();
        }
        let covered = |slots: RangeInclusive<u64>| {
            let cursor =
                self.listed.iter().rfind(|entry| slots.contains(&entry.slot)).map(|entry| entry.signature);
            Span { cursor, ..Span::new(slots, SpanState::Covered) }
        };
        let (mut spans, mut first) = (Vec::new(), slot);
        for (failed, reason) in
            self.failed.split_off(&slot).into_iter().filter(|(failed, _)| *failed < self.above)
        {
            spans.extend((failed > first).then(|| covered(first..=failed - 1)));
            spans.push(Span::missing(failed..=failed, &reason));
            first = failed + 1;
        }
        spans.push(covered(first..=self.above - 1));
        self.listed.retain(|entry| entry.slot < slot);
        self.above = slot;
        spans
    }
}
