//! Acquires ranges of slots, block by block.
//!
//! Every slot is asked for, because getBlocks clips its range without a word. A node's word that a slot was
//! skipped is not taken either: only a later block's parent proves it.

use std::ops::RangeInclusive;

use super::coverage::{Span, SpanState};
use super::error::Result;
use super::host::Requester;
use super::recorder::{Batch, REFUSED, input_size};
use super::session::Acquisition;
use crate::pipeline::ingest::FailedRequest;
use crate::sources::{Block, NodeApi, Reply, SourceError, SourceErrorKind};

/// A parsed block takes tens of megabytes.
const BLOCKS_AT_ONCE: usize = 8;
/// How far past a range to look for the block that settles its last slots.
const MAX_LOOK_AHEAD: usize = 64;
/// A longer run of slots without a block is taken for a hole in the node's history.
pub(super) const MAX_UNANSWERED: usize = 1000;

/// Slots that gave no block, since the last one that did.
type Unanswered = Vec<(u64, Box<SourceError>)>;

impl<R: Requester> Acquisition<'_, R> {
    pub(super) fn blocks(&mut self, scope: &str, ranges: &[RangeInclusive<u64>], tip: u64) -> Result<()> {
        self.plan(ranges.iter().map(|range| range.end() - range.start() + 1).sum());
        let size = |block: &Block| block.inputs.iter().map(input_size).sum();
        for range in ranges {
            let (mut unanswered, mut next) = (Unanswered::new(), *range.start());
            for replies in
                self.node.ask_each(range.clone(), BLOCKS_AT_ONCE, |node, slot| node.block(slot), size)
            {
                next += replies.len() as u64;
                let (mut batch, requests) = (Batch::default(), replies.len());
                replies
                    .into_iter()
                    .for_each(|(slot, reply)| add_block(&mut batch, &mut unanswered, slot, reply));
                self.commit(scope, batch, requests)?;
            }
            if self.host.is_cancelled() {
                return Ok(());
            }
            if !unanswered.is_empty() {
                let mut batch = Batch::default();
                classify_unanswered(&mut batch, &mut unanswered, self.next_parent(next, tip));
                self.commit(scope, batch, 0)?;
            }
        }
        Ok(())
    }

    /// The parent of the first block from `first` on.
    pub(super) fn next_parent(&self, first: u64, tip: u64) -> Option<u64> {
        self.next_parent_by(first, tip, |node, slot| node.parent_slot(slot))
    }

    pub(super) fn next_parent_by(
        &self,
        first: u64,
        tip: u64,
        parent_of: fn(&dyn NodeApi, u64) -> Reply<u64>,
    ) -> Option<u64> {
        let ahead = (first..=tip).take(MAX_LOOK_AHEAD).take_while(|_| !self.host.is_cancelled());
        let mut replies = ahead.map(|slot| self.node.ask(|node| parent_of(node, slot)));
        replies.find(|reply| !reply.as_ref().is_err_and(|error| may_be_skipped(error)))?.ok()
    }
}

fn add_block(batch: &mut Batch, unanswered: &mut Unanswered, slot: u64, reply: Reply<Block>) {
    match reply {
        Ok(Block { parent_slot, inputs }) => {
            classify_unanswered(batch, unanswered, Some(parent_slot));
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
            classify_unanswered(batch, unanswered, None);
        }
    }
}

pub(super) fn may_be_skipped(error: &SourceError) -> bool {
    matches!(error.kind, SourceErrorKind::NoBlock | SourceErrorKind::Null)
}

/// The slots above the next block's parent were skipped. The others are gaps.
fn classify_unanswered(batch: &mut Batch, unanswered: &mut Unanswered, next_parent: Option<u64>) {
    for (slot, error) in unanswered.drain(..) {
        if next_parent.is_some_and(|parent| parent < slot) {
            batch.spans.push(Span::new(slot..=slot, SpanState::Skipped));
        } else {
            batch.spans.push(Span::missing(slot..=slot, &error.code));
            batch.failures.push(FailedRequest { signature: None, slot: Some(slot), error });
        }
    }
}
