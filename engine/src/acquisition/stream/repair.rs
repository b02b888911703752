//! Asks a node for what the feeds left out: block times, and the blocks of gaps.
//!
//! It finds its work in the store, so it also does what earlier runs left.

use super::checkpoint::Checkpoint;
use crate::acquisition::error::Result;
use crate::acquisition::event::RunEvent;
use crate::acquisition::host::Requester;
use crate::acquisition::scope::{LAST_SLOT, Target};
use crate::acquisition::session::Acquisition;
use crate::pipeline::ingest::date_slot;
use crate::sources::SourceErrorKind;

/// A round takes so many slots of each kind of work, so that neither starves the other.
const SLOTS_IN_A_ROUND: u64 = 32;

/// A block time that the node says it lacks is asked for again until the stream is so many slots past it.
const BLOCK_TIME_DEADLINE: u64 = 10_000;

/// How far the repair of a stream has got.
#[derive(Debug, Default)]
pub struct StreamRepair {
    /// Gaps below this slot have been tried.
    tried: u64,
    /// Block times below this slot have been asked for.
    asked: u64,
    /// The first slot whose time did not come and may yet. The checkpoint waits there.
    undated: Option<u64>,
}

impl StreamRepair {
    /// Does a little of the work, and says whether there may be more. A new one tries every gap and missing time again.
    pub fn round(&mut self, run: &mut Acquisition<'_, impl Requester>) -> Result<bool> {
        let scope = run.options.scope(Target::Blocks);
        let (start, dated) = (
            Checkpoint::Start.get(run.host.storage(), &scope)?,
            Checkpoint::BlockTimes.get(run.host.storage(), &scope)?,
        );
        let has_more_gaps = start.map_or(Ok(false), |start| self.fill_gaps(run, &scope, start));
        let has_more_times =
            dated.map_or(Ok(false), |first| self.fill_block_times(run, &scope, first.max(self.asked)));
        Ok(has_more_gaps? | has_more_times?)
    }

    fn fill_gaps(
        &mut self,
        run: &mut Acquisition<'_, impl Requester>,
        scope: &str,
        start: u64,
    ) -> Result<bool> {
        let floor = self.tried.max(start);
        let Some(gap) = run
            .host
            .storage()
            .coverage(scope, floor..=LAST_SLOT)?
            .into_iter()
            .find(|span| !span.is_settled())
        else {
            return Ok(false);
        };
        let (tip, oldest) = (run.tip()?, run.oldest_slot()?.unwrap_or(0));
        let first = floor.max(*gap.slots.start()).max(oldest);
        // The node may trail the feed.
        if first > tip {
            return Ok(false);
        }
        let last = (first + SLOTS_IN_A_ROUND - 1).min(*gap.slots.end()).min(tip);
        self.tried = last + 1;
        if first <= last {
            run.blocks(scope, &[first..=last], tip)?;
        }
        Ok(true)
    }

    fn fill_block_times(
        &mut self,
        run: &mut Acquisition<'_, impl Requester>,
        scope: &str,
        first: u64,
    ) -> Result<bool> {
        // More transactions may come for the slots above the last span, so those are looked at again.
        let open = run
            .host
            .storage()
            .coverage(scope, first..=LAST_SLOT)?
            .iter()
            .rfind(|span| span.is_settled())
            .map(|span| span.slots.end() + 1);
        let mut slots = run.host.storage().undated_slots(first, SLOTS_IN_A_ROUND + 1)?;
        let is_cut = slots.len() as u64 > SLOTS_IN_A_ROUND;
        slots.truncate(SLOTS_IN_A_ROUND as usize);

        let replies =
            run.node.ask_each(slots.iter().copied(), slots.len(), |node, slot| node.block_time(slot), |_| 0);
        let (mut has_answered, mut failure, mut undated) = (false, None, self.undated);
        for (slot, reply) in replies.flatten() {
            let error = match reply {
                Ok(time) => {
                    date_slot(run.host.storage(), slot, time)?;
                    has_answered = true;
                    continue;
                }
                Err(error) => error,
            };
            let may_come = match error.kind {
                SourceErrorKind::Fatal | SourceErrorKind::WrongUrl => return run.fail(error),
                SourceErrorKind::Gone | SourceErrorKind::UnknownCursor => false,
                SourceErrorKind::Null | SourceErrorKind::NoBlock => open < Some(slot + BLOCK_TIME_DEADLINE),
                SourceErrorKind::Transient | SourceErrorKind::RateLimited(_) => {
                    undated = undated.into_iter().chain([slot]).min();
                    failure = Some(error);
                    continue;
                }
            };
            run.host.notify(RunEvent::NoBlockTime(&error));
            undated = undated.into_iter().chain(may_come.then_some(slot)).min();
        }
        if let Some(error) = failure {
            // If the node is down, this fails too, and the next poll starts at the same slot.
            if !has_answered {
                run.tip()?;
            }
            run.host.notify(RunEvent::NoBlockTime(&error));
        }
        let reached = slots.last().filter(|_| is_cut).map_or(LAST_SLOT, |slot| slot + 1);
        if let Some(open) = open.filter(|_| !run.host.is_cancelled()) {
            (self.asked, self.undated) = (reached.min(open), undated);
            Checkpoint::BlockTimes.set(
                run.host.storage(),
                scope,
                self.asked.min(undated.unwrap_or(LAST_SLOT)),
            )?;
        }
        // Without an answer or a step forward, the next round would ask for the same slots.
        Ok(is_cut && (has_answered || open >= Some(reached)))
    }
}
