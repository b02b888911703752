//! The multipliers that sources revealed. They are not in the documents, so they are kept beside them.

use std::collections::{BTreeMap, BTreeSet};

use super::{Column, OnConflict, Query, Result, Session};
use crate::{Multiplier, Pubkey, Sighting, Signature};

crate::row! {
    #[derive(PartialEq)]
    pub(crate) struct MultiplierRow in "kb_sol_obs_multipliers" standalone {
        pub(crate) signature: Signature,
        pub(crate) mint: Pubkey,
        pub(crate) multiplier: f64,
        pub(crate) slot: u64,
        pub(crate) block_time: Option<i64>,
    }
}

/// The leading columns that are unique.
const KEY: usize = 3;

impl MultiplierRow {
    /// None, unless the transaction succeeded.
    pub(crate) fn of(
        Sighting { transaction, context, multipliers, .. }: &Sighting,
    ) -> impl Iterator<Item = Self> {
        let has_succeeded = transaction.document().meta.as_ref().is_some_and(|meta| meta.error.is_none());
        multipliers.iter().filter(move |_| has_succeeded).map(|revealed| Self {
            signature: *transaction.signature(),
            mint: revealed.mint(),
            multiplier: revealed.get(),
            slot: transaction.slot(),
            block_time: context.block_time,
        })
    }
}

pub(crate) fn record(session: &mut dyn Session, rows: &[MultiplierRow]) -> Result<()> {
    session.put(rows, OnConflict::Skip(KEY))
}

fn of_transactions<'a>(signatures: impl IntoIterator<Item = &'a Signature>) -> Query {
    Query::of::<MultiplierRow>().any_of(Column::SIGNATURE, signatures)
}

/// Those of each of these transactions that has any.
pub(crate) fn load<'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a Signature>,
) -> Result<BTreeMap<Signature, Vec<Multiplier>>> {
    let mut found = BTreeMap::<_, Vec<_>>::new();
    let query = of_transactions(signatures).order(&[MultiplierRow::mint, MultiplierRow::multiplier]);
    for row in session.fetch::<MultiplierRow>(&query)? {
        found.entry(row.signature).or_default().extend(Multiplier::new(row.mint, row.multiplier));
    }
    Ok(found)
}

/// The last for each of `mints` that has any.
pub(crate) fn latest(session: &mut dyn Session, mints: &BTreeSet<Pubkey>) -> Result<Vec<MultiplierRow>> {
    let order = [Column::SLOT, Column::SIGNATURE, MultiplierRow::multiplier];
    session.fetch(
        &Query::of::<MultiplierRow>().any_of(MultiplierRow::mint, mints).order(&order).descending().limit(1),
    )
}

pub(crate) fn retract(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    session.remove(&of_transactions(signatures)).map(drop)
}

/// Deletes those of these transactions, except each mint's last.
pub(crate) fn prune(session: &mut dyn Session, signatures: &[Signature]) -> Result<()> {
    let rows = session.fetch_with_ids::<MultiplierRow>(of_transactions(signatures))?;
    let kept = latest(session, &rows.iter().map(|(_, row)| row.mint).collect())?;
    session.remove_ids::<MultiplierRow>(rows.iter().filter(|(_, row)| !kept.contains(row)).map(|(id, _)| *id))
}
