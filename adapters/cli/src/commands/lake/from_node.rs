//! A range of slots from a node.

use anyhow::Result;
use kb_sol_engine::sources::{Block, SourceErrorKind};
use kb_sol_lake::{Options, Slots};
use kb_sol_runtime::{BlockReader, CancelHandle};

use super::write::Sink;
use crate::args::{LakeWrite, Node};
use crate::{interrupt, output};

/// After so many slots in a row for which the node was down, the run ends.
const MAX_OUTAGES: u32 = 16;

pub(super) struct FromNode {
    reader: BlockReader,
    oldest: u64,
    tip: u64,
}

impl FromNode {
    pub(super) fn connect(node: &Node, cancel: CancelHandle) -> Result<Self> {
        let reader = node.required()?.cancel_with(cancel).block_reader()?;
        let (oldest, tip) = reader.history()?.into_inner();
        Ok(Self { reader, oldest, tip })
    }

    /// Gives the slots that it was to ask for.
    pub(super) fn copy(&self, sink: &mut Sink, args: &LakeWrite, options: &Options) -> Result<Slots> {
        let (first, last) = options.slots.clone().into_inner();
        // An open end is the node's own.
        let first = if first == 0 { self.oldest.min(last) } else { first };
        let last = if last == u64::MAX { self.tip } else { last };
        if first < self.oldest || last > self.tip {
            output::message("note", format_args!("the node has the slots {}..{}", self.oldest, self.tip));
        }
        let mut asked = Slots::from_iter([first..=last]);
        if !args.refetch {
            asked = asked.without(&kb_sol_lake::status(&args.to, first..=last)?.covered(&options.filter));
        }
        let mut outages = 0;
        for slots in asked.ranges().take_while(|_| !interrupt::is_requested()) {
            let slots = self.oldest.max(*slots.start())..=self.tip.min(*slots.end());
            if slots.is_empty() {
                continue;
            }
            let mut ends_with_block = false;
            for (slot, reply) in self.reader.blocks(slots.clone()) {
                outages =
                    if reply.as_ref().is_err_and(|error| error.kind.is_outage()) { outages + 1 } else { 0 };
                ends_with_block = reply.is_ok();
                match reply {
                    Ok(block) => add(sink, slot, block)?,
                    Err(error) => match error.kind {
                        // A later block's parent shows whether it was skipped. If not, it is a gap.
                        SourceErrorKind::NoBlock | SourceErrorKind::Null => {}
                        SourceErrorKind::Fatal | SourceErrorKind::WrongUrl => return Err(error.into()),
                        _ if outages == MAX_OUTAGES => return Err(error.into()),
                        _ => sink.lack("missing", format_args!("slot {slot}: {error}")),
                    },
                }
            }
            if !ends_with_block
                && let Some(parent) = self.reader.first_parent(slots.end().saturating_add(1)..=self.tip)
            {
                sink.writer.cover(parent.saturating_add(1)..=*slots.end())?;
            }
        }
        Ok(asked)
    }
}

fn add(sink: &mut Sink, slot: u64, Block { parent_slot, inputs }: Block) -> Result<()> {
    let mut is_whole = true;
    for input in inputs {
        is_whole &= sink.take(input)?;
    }
    let last = if is_whole { Some(slot) } else { slot.checked_sub(1) };
    Ok(last.map_or(Ok(()), |last| sink.writer.cover(parent_slot.saturating_add(1).min(slot)..=last))?)
}
