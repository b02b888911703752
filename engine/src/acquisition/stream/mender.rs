//! Asks a node for what the feeds left out: block times, and the blocks of gaps.
//!
//! It finds its work in the store, so it also does what earlier runs left.

use super::Mark;
use crate::acquisition::{Acquisition, Event, LAST_SLOT, Result, Target};
use crate::ports::{AcquisitionStore, NodeApi, SourceErrorKind};

/// A round takes so many slots of each kind of work, so that neither starves the other.
const SLOTS_IN_A_ROUND: u64 = 32;

/// A block time that the node says it lacks is asked for again until the stream is so many slots past it.
const SLOTS_OF_PATIENCE: u64 = 10_000;

/// How far the repair of a stream has got.
#[derive(Debug, Default)]
pub struct Mender {
    /// Gaps below this slot have been tried.
    tried: u64,
    /// Block times below this slot have been asked for.
    asked: u64,
    /// The first slot whose time did not come and may yet. The stored mark waits there.
    undated: Option<u64>,
}

impl Mender {
    /// Does a little of the work, and says whether there may be more. A new mender tries every gap and missing time again.
    pub fn round<S: AcquisitionStore, C: NodeApi>(
        &mut self,
        run: &mut Acquisition<'_, S, C>,
    ) -> Result<bool> {
        let scope = run.plan.scope(Target::Blocks);
        let (start, dated) =
            (Mark::Start.settle(run.store, &scope, None)?, Mark::Dated.settle(run.store, &scope, None)?);
        let has_more_gaps = start.map_or(Ok(false), |start| self.fill(run, &scope, start));
        let has_more_times = dated.map_or(Ok(false), |first| self.date(run, &scope, first.max(self.asked)));
        Ok(has_more_gaps? | has_more_times?)
    }

    fn fill<S: AcquisitionStore, C: NodeApi>(
        &mut self,
        run: &mut Acquisition<'_, S, C>,
        scope: &str,
        start: u64,
    ) -> Result<bool> {
        let floor = self.tried.max(start);
        let Some(gap) =
            run.store.coverage(scope, floor..=LAST_SLOT)?.into_iter().find(|span| !span.is_settled())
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

    fn date<S: AcquisitionStore, C: NodeApi>(
        &mut self,
        run: &mut Acquisition<'_, S, C>,
        scope: &str,
        first: u64,
    ) -> Result<bool> {
        // More transactions may come for the slots above the last span, so those are looked at again.
        let open = run
            .store
            .coverage(scope, first..=LAST_SLOT)?
            .iter()
            .rfind(|span| span.is_settled())
            .map(|span| span.slots.end() + 1);
        let mut slots = run.store.undated_slots(first, SLOTS_IN_A_ROUND + 1)?;
        let is_cut = slots.len() as u64 > SLOTS_IN_A_ROUND;
        slots.truncate(SLOTS_IN_A_ROUND as usize);

        let (source, at_once) = (run.source, SLOTS_IN_A_ROUND as usize);
        let (mut has_answered, mut failure, mut undated) = (false, None, self.undated);
        for (slot, reply) in source.each(slots.iter().copied(), at_once, C::block_time).flatten() {
            let error = match reply {
                Ok(time) => {
                    run.store.date_slot(slot, time)?;
                    has_answered = true;
                    continue;
                }
                Err(error) => error,
            };
            let may_come = match error.kind {
                SourceErrorKind::Fatal | SourceErrorKind::WrongUrl => return run.required(Err(error)),
                SourceErrorKind::Gone | SourceErrorKind::UnknownCursor => false,
                SourceErrorKind::Null | SourceErrorKind::NoBlock => open < Some(slot + SLOTS_OF_PATIENCE),
                SourceErrorKind::Transient | SourceErrorKind::RateLimited(_) => {
                    undated = undated.into_iter().chain([slot]).min();
                    failure = Some(error);
                    continue;
                }
            };
            (run.watch)(Event::Undated(&error));
            undated = undated.into_iter().chain(may_come.then_some(slot)).min();
        }
        if let Some(error) = failure {
            // If the node is down, this fails too, and the next poll starts at the same slot.
            if !has_answered {
                run.tip()?;
            }
            (run.watch)(Event::Undated(&error));
        }
        let reached = slots.last().filter(|_| is_cut).map_or(LAST_SLOT, |slot| slot + 1);
        if let Some(open) = open.filter(|_| !source.is_stopping()) {
            (self.asked, self.undated) = (reached.min(open), undated);
            Mark::Dated.settle(run.store, scope, Some(self.asked.min(undated.unwrap_or(LAST_SLOT))))?;
        }
        Ok(is_cut && open.is_some())
    }
}
