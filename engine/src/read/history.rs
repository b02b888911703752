//! Whether a store has all of a wallet's transactions.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::acquisition::coverage::{NOT_FETCHED, Span, SpanState, overlay};
use crate::acquisition::scopes_with_all_of;
use crate::store::coverage::{self, PRUNED_THROUGH};
use crate::store::tables::RawRow;
use crate::store::{self, Column, Query, Result, Session, Storage, choice, selection, settings};
use crate::{ProcessingState, Pubkey, Tables};

/// Each has several scopes of coverage.
const ACCOUNTS_AT_ONCE: usize = 250;

/// How much of a wallet's history a store has: that of its address, and of each token account that it is seen to own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct History {
    /// Whether every slot up to `last_slot` is covered.
    pub is_complete: bool,
    /// The last slot that the wallet was fetched for. Where it never was, the store's last.
    pub last_slot: u64,
    /// The slots that may hold transactions which the store lacks, in order.
    pub gaps: Vec<HistoryGap>,
}

/// A run of slots that may hold more of a wallet's transactions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HistoryGap {
    /// The first slot.
    pub first_slot: u64,
    /// The last slot.
    pub last_slot: u64,
    /// The stable name of the cause: that of a [`Gap`](crate::Gap), `deleted` where `prune` has been, or the
    /// stage that has yet to run, as in `not_extracted`.
    pub reason: String,
}

impl History {
    /// Adds one gap, from the least of `slots` to the greatest, if there are any.
    pub fn add_gap(&mut self, slots: impl IntoIterator<Item = u64>, reason: &str) {
        let slots = BTreeSet::from_iter(slots);
        if let (Some(&first_slot), Some(&last_slot)) = (slots.first(), slots.last()) {
            self.gaps.push(HistoryGap { first_slot, last_slot, reason: reason.into() });
            self.gaps.sort_by_key(|gap| gap.first_slot);
            self.is_complete = false;
        }
    }
}

/// How complete the history of `wallet` is within `slots`.
pub fn history(storage: &dyn Storage, wallet: &Pubkey, slots: RangeInclusive<u64>) -> Result<History> {
    store::read(storage, |session| history_in(session, wallet, &slots))
}

pub(super) fn history_in(
    session: &mut dyn Session,
    wallet: &Pubkey,
    slots: &RangeInclusive<u64>,
) -> Result<History> {
    let of_blocks = spans_of(session, [None], &[])?.flatten().collect::<Vec<_>>();
    let of_address = spans_of(session, [Some(wallet)], &of_blocks)?.flatten().collect::<Vec<_>>();
    let newest = Query::of::<RawRow>().order(&[Column::SLOT]).descending().limit(1);
    let last_slot = match of_address.iter().rfind(|span| span.is_settled()) {
        Some(span) => *span.slots.end(),
        None => session.column(newest, Column::SLOT)?.pop().unwrap_or(0),
    };
    let last_slot = last_slot.min(*slots.end()).max(*slots.start()).min(i64::MAX as u64);
    let wanted = (*slots.start()).min(last_slot)..=last_slot;

    let gaps_in = |spans: &[Span]| {
        let mut gaps = overlay(&[Span::missing(wanted.clone(), NOT_FETCHED)], spans, false);
        gaps.retain(|span| !span.is_settled());
        gaps
    };
    let mut gaps = Vec::new();
    for accounts in
        Vec::from_iter(selection::token_accounts_seen(session, wallet, 0)?).chunks(ACCOUNTS_AT_ONCE)
    {
        for spans in spans_of(session, accounts.iter().map(Some), &of_blocks)? {
            gaps = overlay(&gaps, &gaps_in(&spans), false);
        }
    }
    let pruned = settings::get(session, PRUNED_THROUGH)?.and_then(|slot| slot.parse::<u64>().ok());
    for more in [
        gaps_in(&of_address),
        Vec::from_iter(pruned.map(|slot| Span::missing(0..=slot.min(last_slot), "deleted"))),
    ] {
        gaps = overlay(&gaps, &more, false);
    }
    let gap = |span: Span| {
        let (first_slot, last_slot) =
            (*span.slots.start().max(wanted.start()), *span.slots.end().min(wanted.end()));
        (first_slot <= last_slot).then(|| HistoryGap {
            first_slot,
            last_slot,
            reason: span.reason.unwrap_or_default(),
        })
    };
    let gaps = Vec::from_iter(gaps.into_iter().filter_map(gap));
    let mut history = History { is_complete: gaps.is_empty(), last_slot, gaps };
    // Whose these transactions are is not known yet.
    let pending = Query::of::<RawRow>().equal(RawRow::processing_state, &ProcessingState::Pending);
    let of_wallets =
        Tables::ACCOUNT_KEYS | Tables::BALANCE_CHANGES | Tables::TRADES | Tables::SWAPS | Tables::TRANSFERS;
    let mut ends = Vec::new();
    for waiting in choice::unfilled(session, of_wallets)?.into_iter().chain([pending]) {
        let first = waiting.within(Column::SLOT, &wanted).order(&[Column::SLOT]).limit(1);
        ends.extend(session.column::<u64>(first.clone(), Column::SLOT)?);
        ends.extend(session.column::<u64>(first.descending(), Column::SLOT)?);
    }
    history.add_gap(ends, "not_extracted");
    Ok(history)
}

/// What is known of each address, or for `None` of whole blocks, laid over `known`. A skipped slot counts as covered.
fn spans_of<'a, 'k, A: IntoIterator<Item = Option<&'a Pubkey>>>(
    session: &mut dyn Session,
    addresses: A,
    known: &'k [Span],
) -> Result<impl Iterator<Item = Vec<Span>> + use<'k, A>> {
    let scopes = Vec::from_iter(addresses.into_iter().map(scopes_with_all_of));
    let mut stored = coverage::by_scope(session, &scopes.iter().flatten().collect())?;
    stored
        .values_mut()
        .flatten()
        .filter(|span| span.is_settled())
        .for_each(|span| span.state = SpanState::Covered);
    Ok(scopes.into_iter().map(move |scopes| {
        let own = scopes.iter().filter_map(|scope| stored.get(scope));
        own.fold(known.to_vec(), |all, spans| overlay(&all, spans, false))
    }))
}
