//! Gathers what sources send into batches, and gives transactions their blocks' times.

use std::collections::{BTreeMap, BTreeSet};

use super::checkpoint::Checkpoint;
use crate::acquisition::coverage::{Span, overlay};
use crate::acquisition::host::Host;
use crate::acquisition::recorder::Batch;
use crate::acquisition::scope::{AcquisitionOptions, LAST_SLOT, Target};
use crate::pipeline::ingest::FailedRequest;
use crate::pipeline::ingest::date_slot;
use crate::sources::{SourceError, Update};
use crate::{Commitment, SlotEvidence, StoreError};

/// How many slots' times, or lack of them, are remembered.
const RECENT_SLOTS: usize = 1024;

/// The writer of all that the sources of a run send. Each source's updates must come in its order, so that no
/// span commits before its rows.
pub struct StreamWriter<'a> {
    host: &'a dyn Host,
    scope: String,
    commitment: Commitment,
    /// Whether a source is a live feed, and the lowest slot that the store has been told to settle from.
    is_live: bool,
    first_live_slot: Option<u64>,
    batch: Batch,
    /// The slot from which streams answer for the scope, and the lowest that a feed of this run has named for it.
    start: Option<u64>,
    offered_start: Option<u64>,
    lacks_time_checkpoint: bool,
    block_times: BTreeMap<u64, i64>,
    /// Slots with transactions that were committed without a time.
    undated: BTreeSet<u64>,
}

impl<'a> StreamWriter<'a> {
    /// A writer that reads and keeps no checkpoint, until [`resume`](Self::resume) is called.
    pub fn new(host: &'a dyn Host, options: &AcquisitionOptions) -> Self {
        let (batch, start, offered_start, lacks_time_checkpoint, block_times, undated) = Default::default();
        let scope = options.scope(Target::Blocks);
        let (commitment, is_live, first_live_slot) = (options.commitment, false, None);
        Self {
            host,
            scope,
            commitment,
            is_live,
            first_live_slot,
            batch,
            start,
            offered_start,
            lacks_time_checkpoint,
            block_times,
            undated,
        }
    }

    /// Gives the slot from which live feeds go on: `from`, or else the one after what earlier runs accounted for.
    pub fn resume(&mut self, from: Option<u64>) -> Result<Option<u64>, StoreError> {
        let (storage, scope) = (self.host.storage(), &self.scope);
        let from = from.map(|slot| slot.min(LAST_SLOT));
        let (start, dated) =
            (Checkpoint::Start.get(storage, scope)?, Checkpoint::BlockTimes.get(storage, scope)?);
        if let Some(first) = start.into_iter().chain(dated).chain(from).min() {
            self.host.extract_pending(first..=LAST_SLOT)?;
        }
        (self.start, self.lacks_time_checkpoint) = (from.or(start), from.or(dated).is_none());
        self.is_live = true;
        if let Some(from) = from {
            Checkpoint::Start.set(storage, scope, from)?;
            // The rows of earlier runs still need their times.
            Checkpoint::BlockTimes.set(storage, scope, from.min(dated.unwrap_or(from)))?;
            return Ok(Some(from));
        }
        start.map(|start| Ok(next_slot(start, &storage.coverage(scope, start..=LAST_SLOT)?))).transpose()
    }

    /// Adds an update to the batch.
    pub fn add(&mut self, update: Update) {
        match update {
            Update::Input(input) => self.batch.inputs.push(input),
            Update::Block { slot, block_time: Some(time), .. } => drop(self.block_times.insert(slot, time)),
            _ => {}
        }
    }

    /// Adds the spans that a feed's tracker gave, and its next slot after them.
    pub fn add_coverage(&mut self, spans: &[Span], next: Option<u64>) {
        self.offered_start = self.offered_start.into_iter().chain(next).min();
        if !spans.is_empty() {
            self.batch.spans = overlay(&self.batch.spans, spans, false);
        }
    }

    /// Adds what a feed's statuses prove, which is applied once the updates before it are stored.
    pub fn add_evidence(&mut self, evidence: Vec<SlotEvidence>) {
        self.batch.evidence.extend(evidence);
    }

    /// Adds the record of a connection that failed.
    pub fn add_failure(&mut self, error: Box<SourceError>) {
        self.batch.failures.push(FailedRequest { signature: None, slot: None, error });
    }

    /// Stores what was added.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        let storage = self.host.storage();
        // This goes first, because a block that is covered is not sent again.
        for slot in self.undated.extract_if(.., |slot| self.block_times.contains_key(slot)) {
            date_slot(storage, slot, self.block_times[&slot])?;
        }
        for seen in self.batch.inputs.iter_mut().flatten() {
            let slot = seen.transaction.slot();
            seen.context.block_time = seen.context.block_time.or(self.block_times.get(&slot).copied());
            if seen.context.block_time.is_none() {
                self.undated.insert(slot);
            }
        }
        if let Some(&slot) = self.undated.first().filter(|_| self.lacks_time_checkpoint) {
            Checkpoint::BlockTimes.set(storage, &self.scope, slot)?;
            self.lacks_time_checkpoint = false;
        }
        while self.block_times.len() > RECENT_SLOTS {
            self.block_times.pop_first();
        }
        while self.undated.len() > RECENT_SLOTS {
            self.undated.pop_first();
        }

        if let Some(slot) = self.offered_start.filter(|slot| self.start.is_none_or(|start| *slot < start)) {
            Checkpoint::Start.set(storage, &self.scope, slot)?;
            self.start = Some(slot);
        }
        self.leave_for_settling()?;
        self.batch.add_skipped_slots(self.commitment);
        self.host.commit(Batch {
            scope: self.scope.clone(),
            is_live: self.is_live,
            ..std::mem::take(&mut self.batch)
        })
    }

    /// Makes sure that this run or a later one settles the slots of the batch, and of the gaps before it.
    fn leave_for_settling(&mut self) -> Result<(), StoreError> {
        let slots = self.batch.inputs.iter().flatten().map(|seen| seen.transaction.slot());
        let lowest =
            slots.chain(self.start).min().filter(|_| self.is_live && self.commitment < Commitment::Finalized);
        if let Some(slot) = lowest.filter(|slot| self.first_live_slot.is_none_or(|first| *slot < first)) {
            self.host.storage().lower_first_live_slot(slot)?;
            self.first_live_slot = Some(slot);
        }
        Ok(())
    }

    /// The first slot of any stream or follower that still has a provisional transaction.
    pub fn first_provisional_slot(&self) -> Result<Option<u64>, StoreError> {
        let storage = self.host.storage();
        storage.first_live_slot()?.map_or(Ok(None), |first| storage.first_provisional_slot(first))
    }

    /// The first slot whose block time is missing, and may yet come from a node.
    pub fn first_undated_slot(&self) -> Result<Option<u64>, StoreError> {
        let Some(first) = Checkpoint::BlockTimes.get(self.host.storage(), &self.scope)? else {
            return Ok(None);
        };
        Ok(self.host.storage().undated_slots(first, 1)?.pop())
    }

    /// The gaps since streams began.
    pub fn gaps(&self) -> Result<Vec<Span>, StoreError> {
        let Some(start) = self.start else { return Ok(Vec::new()) };
        let mut spans = self.host.storage().coverage(&self.scope, start..=LAST_SLOT)?;
        spans.retain(|span| !span.is_settled());
        Ok(spans)
    }
}

/// The slot after the last that is settled, among the spans that follow each other from `start` on. A backfill
/// may have covered later slots, and what lies before those must not be passed over.
fn next_slot(start: u64, spans: &[Span]) -> u64 {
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
