//! What acquisition remembers between runs, and asks of what is stored.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use super::forks::{Landing, distinct_slots};
use super::tables::{QuarantineRow, RawRow};
use super::{
    Column, Comparison, Field, Query, Result, Session, Storage, coverage, read, selection, settings, write,
};
use crate::acquisition::Span;
use crate::{Pubkey, Signature};

impl dyn Storage + '_ {
    pub(crate) fn setting(&self, name: &str) -> Result<Option<String>> {
        read(self, |session| settings::get(session, name))
    }

    pub(crate) fn set_setting(&self, name: &str, value: &str) -> Result<()> {
        write(self, |session| settings::set(session, name, value))
    }

    /// The spans of `scope` that touch `slots`, in order.
    pub(crate) fn coverage(&self, scope: &str, slots: RangeInclusive<u64>) -> Result<Vec<Span>> {
        read(self, |session| coverage::spans(session, scope, &slots))
    }

    /// The slots from `first` on that have a transaction without a block time, in order and at most `limit`.
    pub(crate) fn undated_slots(&self, first: u64, limit: u64) -> Result<Vec<u64>> {
        let undated = Query::of::<RawRow>().equal(RawRow::block_time, &None::<i64>);
        read(self, |session| distinct_slots(session, undated.clone(), &(first..=u64::MAX), limit as usize))
    }

    /// Some signatures of refused input that are neither stored nor retracted, in order and after `after`. None are left if it is empty.
    pub(crate) fn refused_signatures(
        &self,
        after: Option<&Signature>,
        limit: usize,
    ) -> Result<Vec<Signature>> {
        let named =
            Query::of::<QuarantineRow>().filter(Column::SIGNATURE, Comparison::NotEqual, &None::<Signature>);
        read(self, |session| {
            let mut page = named.clone().order(&[Column::SIGNATURE]).limit(limit as u64);
            let mut last = after.copied();
            loop {
                page.after = last.iter().map(|last| last.to_value().into_owned()).collect();
                let mut refused: Vec<Signature> = session.column(page.clone(), Column::SIGNATURE)?;
                refused.dedup();
                last = refused.last().copied();
                let stored = stored_or_forked(session, &refused)?;
                refused.retain(|signature| !stored.contains(signature));
                if last.is_none() || !refused.is_empty() {
                    return Ok(refused);
                }
            }
        })
    }

    /// The token accounts that core rows show `owner` to have had, from the slot `since` on.
    pub(crate) fn token_accounts_seen(&self, owner: &Pubkey, since: u64) -> Result<BTreeSet<Pubkey>> {
        read(self, |session| selection::token_accounts_seen(session, owner, since))
    }
}

fn stored_or_forked(session: &mut dyn Session, signatures: &[Signature]) -> Result<HashSet<Signature>> {
    let mut found = HashSet::new();
    for rows in [Query::of::<RawRow>(), Query::of::<Landing>()] {
        found.extend(
            session.column::<Signature>(rows.any_of(Column::SIGNATURE, signatures), Column::SIGNATURE)?,
        );
    }
    Ok(found)
}
