//! Fills the store from live feeds.
//!
//! Each feed has a [`CoverageTracker`]. Their arrivals gather in a [`StreamBatch`], which [`Stream`] commits with the
//! coverage that it earns. That is the coverage of a backfill of blocks with the same filters, so such a backfill
//! fills a stream's gaps. A [`Mender`] does so while the stream runs.

mod batch;
mod mender;
mod tracker;

use std::collections::{BTreeMap, BTreeSet};

pub use batch::{StreamBatch, StreamMessage};
pub use mender::Mender;
pub use tracker::CoverageTracker;

use super::coverage::Span;
use super::recorder::{extract_leftovers, store_wanted};
use super::{Event, LAST_SLOT, Plan, Target};
use crate::dtos::ingest_plan::Progress;
use crate::ports::AcquisitionStore;
use crate::{Signature, StoreError};

/// How many slots' times, or lack of them, are remembered.
const RECENT_SLOTS: usize = 1024;

/// The writer of a run.
pub struct Stream<'a, S> {
    store: &'a S,
    plan: Plan,
    scope: String,
    /// The slot from which streams answer for the scope.
    start: Option<u64>,
    has_dated_mark: bool,
    block_times: BTreeMap<u64, i64>,
    /// Slots with transactions that were committed without a time.
    undated: BTreeSet<u64>,
}

impl<'a, S: AcquisitionStore> Stream<'a, S> {
    /// Also gives the slot to go on from: `from`, or else the one after what earlier runs accounted for.
    pub fn open(
        store: &'a S,
        plan: Plan,
        from: Option<u64>,
        watch: &mut dyn FnMut(Event<'_>),
    ) -> Result<(Self, Option<u64>), StoreError> {
        let (scope, from) = (plan.scope(Target::Blocks), from.map(|slot| slot.min(LAST_SLOT)));
        let (mut start, mut dated) =
            (Mark::Start.settle(store, &scope, None)?, Mark::Dated.settle(store, &scope, None)?);
        if let Some(first) = start.into_iter().chain(dated).chain(from).min() {
            watch(Event::Extracted(extract_leftovers(store, &(first..=LAST_SLOT))?));
        }
        if let Some(from) = from {
            start = Mark::Start.settle(store, &scope, Some(from))?;
            // The rows of earlier runs are still owed their times.
            dated = Mark::Dated.settle(store, &scope, Some(from.min(dated.unwrap_or(from))))?;
        }
        let next = match start {
            Some(start) if from.is_none() => {
                Some(resumption(start, &store.coverage(&scope, start..=LAST_SLOT)?))
            }
            _ => from,
        };
        let (block_times, undated) = Default::default();
        Ok((Self { store, plan, scope, start, has_dated_mark: dated.is_some(), block_times, undated }, next))
    }

    /// Stores a batch, and gives the signatures to extract.
    pub fn commit(
        &mut self,
        batch: StreamBatch,
        watch: &mut dyn FnMut(Event<'_>),
    ) -> Result<Vec<Signature>, StoreError> {
        let StreamBatch { mut inputs, failures, spans, start, mut block_times, .. } = batch;
        // This goes first, because a block that is covered is not sent again.
        for (slot, time) in &block_times {
            if self.undated.remove(slot) {
                self.store.date_slot(*slot, *time)?;
            }
        }
        self.block_times.append(&mut block_times);
        for seen in inputs.iter_mut().flatten() {
            let slot = seen.transaction.slot();
            seen.context.block_time = seen.context.block_time.or(self.block_times.get(&slot).copied());
            if seen.context.block_time.is_none() {
                self.undated.insert(slot);
            }
        }
        while self.block_times.len() > RECENT_SLOTS {
            self.block_times.pop_first();
        }
        while self.undated.len() > RECENT_SLOTS {
            self.undated.pop_first();
        }

        if start.is_some_and(|start| self.start.is_none_or(|stored| start < stored)) {
            self.start = Mark::Start.settle(self.store, &self.scope, start)?;
        }
        if let Some(slot) = self.undated.first().filter(|_| !self.has_dated_mark) {
            self.has_dated_mark = Mark::Dated.settle(self.store, &self.scope, Some(*slot))?.is_some();
        }
        let progress = Progress { scope: &self.scope, spans: &spans, is_reset: false };
        store_wanted(self.store, &self.plan.keep, inputs, &failures, progress, watch)
    }

    /// The first slot whose block time is missing, and may yet come from a node.
    pub fn first_undated(&self) -> Result<Option<u64>, StoreError> {
        let Some(first) = Mark::Dated.settle(self.store, &self.scope, None)? else { return Ok(None) };
        Ok(self.store.undated_slots(first, 1)?.pop())
    }

    /// The gaps since streams began.
    pub fn gaps(&self) -> Result<Vec<Span>, StoreError> {
        let Some(start) = self.start else { return Ok(Vec::new()) };
        let mut spans = self.store.coverage(&self.scope, start..=LAST_SLOT)?;
        spans.retain(|span| !span.is_settled());
        Ok(spans)
    }
}

/// The slot after the last that is settled, among the spans that follow each other from `start` on. A backfill
/// may have covered later slots, and what lies before those must not be passed over.
fn resumption(start: u64, spans: &[Span]) -> u64 {
    let (mut end, mut next) = (start, start);
    for span in spans {
        if *span.slots.start() > end {
            break;
        }
        end = span.slots.end() + 1;
        next = if span.is_settled() { end } else { next };
    }
    next
}

/// A slot that is remembered for a scope.
#[derive(Clone, Copy)]
enum Mark {
    /// Streams answer for the slots from here on.
    Start,
    /// The block times that were lacking below this have come from a node, or will not.
    Dated,
}

impl Mark {
    /// Its slot, after moving it to `slot` if that is given.
    fn settle(
        self,
        store: &impl AcquisitionStore,
        scope: &str,
        slot: Option<u64>,
    ) -> Result<Option<u64>, StoreError> {
        let name = match self {
            Self::Start => format!("stream {scope}"),
            Self::Dated => format!("dated {scope}"),
        };
        let value = slot.map(|slot| slot.to_string()).unwrap_or_default();
        Ok(store.settle(&name, &value, slot.is_some())?.parse().ok())
    }
}
