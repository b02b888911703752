//! Acquires ranges of slots, block by block.
//!
//! Every slot is asked for, because getBlocks clips its range without a word. A node's word that a slot was
//! skipped is not taken either: only a later block's parent proves it.

use std::ops::RangeInclusive;

use super::coverage::{Span, SpanState};
use super::recorder::{Batch, REFUSED};
use super::{Acquisition, Event, Result};
use crate::pipeline::ingest::FailedRequest;
use crate::ports::{AcquisitionStore, Block, NodeApi, Reply, SourceError, SourceErrorKind};

/// A parsed block takes tens of megabytes.
const BLOCKS_AT_ONCE: usize = 8;
/// How far past a range to look for the block that settles its last slots.
const MAX_LOOK_AHEAD: usize = 64;
/// A longer run of slots without a block is taken for a hole in the node's history.
const MAX_UNANSWERED: usize = 1000;

/// Slots that gave no block, since the last one that did.
type Unanswered = Vec<(u64, Box<SourceError>)>;

impl<S: AcquisitionStore, C: NodeApi> Acquisition<'_, S, C> {
    pub(super) fn blocks(&mut self, scope: &str, ranges: &[RangeInclusive<u64>], tip: u64) -> Result<()> {
        (self.watch)(Event::Planned(ranges.iter().map(|range| range.end() - range.start() + 1).sum()));
        for range in ranges {
            let (mut unanswered, mut next) = (Unanswered::new(), *range.start());
            for replies in self.source.each(range.clone(), BLOCKS_AT_ONCE, |node, slot| node.block(slot)) {
                next += replies.len() as u64;
                let mut batch = Batch::of(replies.len());
                replies
                    .into_iter()
                    .for_each(|(slot, reply)| take_block(&mut batch, &mut unanswered, slot, reply));
                self.commit(scope, batch)?;
            }
            if self.source.is_stopping() {
                return Ok(());
            }
            if !unanswered.is_empty() {
                let mut batch = Batch::default();
                settle(&mut batch, &mut unanswered, self.next_parent(next, tip));
                self.commit(scope, batch)?;
            }
        }
        Ok(())
    }

    /// The parent of the first block from `first` on.
    fn next_parent(&self, first: u64, tip: u64) -> Option<u64> {
        let ahead = (first..=tip).take(MAX_LOOK_AHEAD).take_while(|_| !self.source.is_stopping());
        let mut replies = ahead.map(|slot| self.source.parent_slot(slot));
        replies.find(|reply| !reply.as_ref().is_err_and(|error| may_be_skipped(error)))?.ok()
    }
}

fn take_block(batch: &mut Batch, unanswered: &mut Unanswered, slot: u64, reply: Reply<Block>) {
    match reply {
        Ok(Block { parent_slot, inputs }) => {
            settle(batch, unanswered, Some(parent_slot));
            let is_whole = inputs.iter().all(|input| input.is_ok());
            batch.spans.push(if is_whole {
                Span::new(slot..=slot, SpanState::Covered)
            } else {
                Span::missing(slot..=slot, REFUSED)
            });
            batch.inputs.extend(inputs);
        }
        Err(error) if may_be_skipped(&error) && unanswered.len() < MAX_UNANSWERED => {
            unanswered.push((slot, error))
        }
        Err(error) => {
            unanswered.push((slot, error));
            settle(batch, unanswered, None);
        }
    }
}

fn may_be_skipped(error: &SourceError) -> bool {
    matches!(error.kind, SourceErrorKind::NoBlock | SourceErrorKind::Null)
}

/// The slots above the next block's parent were skipped. The others are gaps.
fn settle(batch: &mut Batch, unanswered: &mut Unanswered, next_parent: Option<u64>) {
    for (slot, error) in unanswered.drain(..) {
        if next_parent.is_some_and(|parent| parent < slot) {
            batch.spans.push(Span::new(slot..=slot, SpanState::Skipped));
        } else {
            batch.spans.push(Span::missing(slot..=slot, &error.code));
            batch.failures.push(FailedRequest { signature: None, slot: Some(slot), error });
        }
    }
}
