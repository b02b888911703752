//! What a store remembers of forks, and which of its slots are still to be settled.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::tables::{RawRow, StoredHash};
use super::{Column, Comparison, Query, Result, Session, Storage, next, read, selection, settings, write};
use crate::dtos::selection::Subset;
use crate::{Commitment, CoreExtractionSelectionFilter, Pubkey, Signature};

/// The setting that holds the lowest slot in which a stream or a follower may have stored provisional transactions.
const FIRST_LIVE_SLOT: &str = "provisional_from";

text_enum! {
    /// Why a landing is not in the tables.
    pub(crate) enum LandingState {
        /// Another landing of its signature is.
        Rival = "rival",
        /// A feed's node gave up its version of the slot.
        Dead = "dead",
        /// Its slot was skipped.
        Skipped = "skipped",
        /// The slot's finalized block lacks it.
        NotInBlock = "not_in_block",
    }
}

impl LandingState {
    /// The states in which a landing may still turn out to be the true one.
    pub(crate) const OPEN: [Self; 2] = [Self::Rival, Self::Dead];
}

crate::row! {
    /// One execution of a transaction on a fork. Its document is in quarantine.
    #[derive(Debug, Clone, PartialEq)]
    pub(crate) struct Landing in "kb_sol_ops_fork_landings" standalone {
        pub(crate) canonical_hash: StoredHash,
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) commitment: Commitment,
        pub(crate) state: LandingState,
        pub(crate) content_hash: StoredHash,
    }
}

crate::row! {
    pub(crate) struct SkippedSlot in "kb_sol_ops_skipped_slots" standalone {
        pub(crate) slot: u64,
    }
}

crate::row! {
    /// Where a transaction was seen, and how surely.
    pub(crate) struct Standing in "kb_sol_raw_transactions" standalone {
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) commitment: Commitment,
    }
}

/// The stored transactions that are not finalized. An index has just these, by slot.
pub(crate) fn provisional() -> Query {
    Query::of::<Standing>().filter(RawRow::commitment, Comparison::NotEqual, &Commitment::Finalized)
}

fn open_landings() -> [Query; 2] {
    LandingState::OPEN.map(|state| Query::of::<Landing>().equal(Landing::state, &state))
}

/// What waits for evidence about one slot.
pub(crate) struct Unsettled {
    pub(crate) stored: Vec<Standing>,
    pub(crate) set_aside: Vec<Landing>,
}

impl dyn Storage + '_ {
    /// Those of `signatures` that are stored.
    pub(crate) fn standings<'a>(
        &self,
        signatures: impl IntoIterator<Item = &'a Signature>,
    ) -> Result<BTreeMap<Signature, Standing>> {
        let query = Query::of::<Standing>().any_of(Column::SIGNATURE, signatures);
        let rows: Vec<Standing> = read(self, |session| session.fetch(&query))?;
        Ok(rows.into_iter().map(|row| (row.signature, row)).collect())
    }

    /// The first `limit` of `slots` that have a provisional transaction or an open landing.
    pub(crate) fn unsettled_slots(&self, slots: RangeInclusive<u64>, limit: usize) -> Result<Vec<u64>> {
        read(self, |session| {
            let mut found = BTreeSet::new();
            for query in open_landings().into_iter().chain([provisional()]) {
                found.extend(distinct_slots(session, query, &slots, limit)?);
            }
            Ok(found.into_iter().take(limit).collect())
        })
    }

    pub(crate) fn first_provisional_slot(&self, from: u64) -> Result<Option<u64>> {
        read(self, |session| Ok(distinct_slots(session, provisional(), &(from..=u64::MAX), 1)?.pop()))
    }

    /// Those of `slots` in which a provisional transaction has `address` among its keys.
    pub(crate) fn unsettled_slots_of(&self, address: Pubkey, slots: RangeInclusive<u64>) -> Result<Vec<u64>> {
        let (account, subset) = (Some(address), Some(Subset::Provisional));
        let filter = CoreExtractionSelectionFilter {
            account,
            subset,
            slots: Some(slots.clone()),
            ..Default::default()
        };
        read(self, |session| {
            if distinct_slots(session, provisional(), &slots, 1)?.is_empty() {
                return Ok(Vec::new());
            }
            let found = selection::cursors(session, &filter, None)?.into_iter().map(|(slot, _)| slot);
            Ok(Vec::from_iter(BTreeSet::from_iter(found)))
        })
    }

    pub(crate) fn unsettled_in(&self, slot: u64) -> Result<Unsettled> {
        read(self, |session| {
            let mut set_aside: Vec<Landing> =
                session.fetch(&Query::of::<Landing>().equal(Column::SLOT, &slot))?;
            set_aside.retain(|landing| landing.state != LandingState::NotInBlock);
            Ok(Unsettled { stored: session.fetch(&provisional().equal(Column::SLOT, &slot))?, set_aside })
        })
    }

    /// The slot from which streams and followers settle the store, if one has ever run below `finalized`.
    pub(crate) fn first_live_slot(&self) -> Result<Option<u64>> {
        Ok(self.setting(FIRST_LIVE_SLOT)?.and_then(|slot| slot.parse().ok()))
    }

    /// Moves that slot back to `slot`, unless it is already below.
    pub(crate) fn lower_first_live_slot(&self, slot: u64) -> Result<()> {
        write(self, |session| {
            let stored = settings::set_if_absent(session, FIRST_LIVE_SLOT, &slot.to_string())?;
            match stored.parse::<u64>() {
                Ok(stored) if stored <= slot => Ok(()),
                _ => settings::set(session, FIRST_LIVE_SLOT, &slot.to_string()),
            }
        })
    }
}

/// The first `limit` of `slots` in which `query` has a row. It takes one look in an index for each.
pub(super) fn distinct_slots(
    session: &mut dyn Session,
    query: Query,
    slots: &RangeInclusive<u64>,
    limit: usize,
) -> Result<Vec<u64>> {
    let (first_row, mut found) =
        (query.select(&[Column::SLOT]).order(&[Column::SLOT]).limit(1), Vec::<u64>::new());
    while found.len() < limit {
        let rest = found.last().map_or(*slots.start(), |last| last + 1)..=*slots.end();
        let Some(row) = session.values(&first_row.clone().within(Column::SLOT, &rest))?.pop() else { break };
        found.push(next(&mut row.into_iter())?);
    }
    Ok(found)
}
