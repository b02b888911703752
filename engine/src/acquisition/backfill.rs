//! Acquires the slots of a range that are not yet covered.

use std::ops::RangeInclusive;

use super::coverage::{self, Span};
use super::error::Result;
use super::history::{self, PRUNED};
use super::host::Requester;
use super::recorder::Batch;
use super::scope::{LAST_SLOT, Target};
use super::session::Acquisition;

impl<R: Requester> Acquisition<'_, R> {
    /// Acquires what is not yet covered in `slots`, and gives the gaps that are left there.
    ///
    /// A range that ends at `u64::MAX` ends at the tip. `limit` bounds each address to its newest transactions.
    /// With `refetch`, it asks again for what is covered or stored.
    pub fn backfill(
        &mut self,
        target: Target,
        slots: RangeInclusive<u64>,
        limit: Option<u64>,
        refetch: bool,
    ) -> Result<Vec<Span>> {
        let tip = self.tip()?;
        let last = if *slots.end() == u64::MAX { tip } else { LAST_SLOT.min(*slots.end()) };
        self.for_each_part(target, 0, |run, part| run.cover(part, *slots.start()..=last, tip, limit, refetch))
    }

    /// Acquires `slots`, and at `finalized` also settles what other runs left provisional in them.
    pub(super) fn cover(
        &mut self,
        target: Target,
        slots: RangeInclusive<u64>,
        tip: u64,
        limit: Option<u64>,
        refetch: bool,
    ) -> Result<Vec<Span>> {
        let (first, gaps) = self.acquire(target, slots.clone(), tip, limit, refetch)?;
        self.settle_range(target, first..=*slots.end(), tip)?;
        Ok(gaps)
    }

    /// Gives the first slot that it answers for, and the gaps from there on.
    fn acquire(
        &mut self,
        target: Target,
        slots: RangeInclusive<u64>,
        tip: u64,
        limit: Option<u64>,
        refetch: bool,
    ) -> Result<(u64, Vec<Span>)> {
        if slots.is_empty() {
            return Ok((*slots.start(), Vec::new()));
        }
        let (scope, storage) = (self.options.scope(target), self.host.storage());
        // Stored transactions are not asked for again, so nothing else would extract them.
        self.host.extract_pending(slots.clone())?;
        let known = match target.address() {
            _ if refetch => Vec::new(),
            None => storage.coverage(&scope, slots.clone())?,
            Some(_) => history::without_lag(storage.coverage(&scope, slots.clone())?),
        };
        if coverage::unsettled(&slots, &known).is_empty() {
            return Ok((*slots.start(), Vec::new()));
        }

        let (mut first, last) = slots.into_inner();
        let (oldest, newest) = (self.oldest_slot()?.unwrap_or(0).clamp(first, last + 1), tip.min(last));
        // Whatever stops the run, what it has not reached then shows as a gap. A count may never reach it.
        let expected = [
            (oldest > first && limit.is_none()).then(|| Span::missing(first..=oldest - 1, PRUNED)),
            limit.is_none().then(|| Span::missing(oldest..=newest, coverage::NOT_FETCHED)),
            Some(Span::missing(oldest.max(newest + 1)..=last, "beyond_tip")),
        ];
        self.commit(
            &scope,
            Batch { is_reset: refetch, ..Batch::of_spans(expected.into_iter().flatten()) },
            0,
        )?;
        match target.address() {
            None => self.blocks(&scope, &coverage::unsettled(&(oldest..=newest), &known), tip)?,
            Some(address) if first <= newest => {
                let walk = history::Walk { scope: &scope, address, tip, known: &known, limit, refetch };
                first = self.history(&walk, first..=newest)?;
            }
            Some(_) => {}
        }

        let within =
            |span: Span| Span { slots: first.max(*span.slots.start())..=last.min(*span.slots.end()), ..span };
        let spans = storage.coverage(&scope, first..=last)?.into_iter().map(within);
        Ok((first, spans.filter(|span| !span.is_settled() && !span.slots.is_empty()).collect()))
    }
}
