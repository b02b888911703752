//! Whether a node or a feed has shown a transaction, or only files, whose cluster and commitment are assumed.

use std::collections::BTreeSet;

use super::tables::ObservationRow;
use super::{Column, Query, Result, Session, Storage, read};
use crate::{Commitment, Signature, Source};

crate::row! {
    struct Witness in "kb_sol_obs_transaction_observations" standalone {
        signature: Option<Signature>,
        slot: Option<u64>,
        commitment: Option<Commitment>,
        protocol: Option<String>,
    }
}

/// The slots in which anything but a file has shown these transactions at `least` or above.
pub(crate) fn witnessed<'a>(
    session: &mut dyn Session,
    signatures: impl IntoIterator<Item = &'a Signature>,
    least: Commitment,
) -> Result<BTreeSet<(Signature, u64)>> {
    let mut rows: Vec<Witness> =
        session.fetch(&Query::of::<Witness>().any_of(Column::SIGNATURE, signatures))?;
    rows.retain(|row| row.commitment >= Some(least) && row.protocol.as_deref() != Some(Source::FILE));
    Ok(rows.into_iter().filter_map(|row| row.signature.zip(row.slot)).collect())
}

impl dyn Storage + '_ {
    /// Whether a node or a feed has shown any of these transactions.
    pub(crate) fn is_any_witnessed(&self, signatures: &[Signature]) -> Result<bool> {
        read(self, |session| Ok(!witnessed(session, signatures, Commitment::Processed)?.is_empty()))
    }

    /// Up to `count` of the first transactions that came from files, and as many of the last.
    pub(crate) fn sample_of_files(&self, count: u64) -> Result<BTreeSet<Signature>> {
        let of_files = Query::of::<Witness>().equal(ObservationRow::protocol, &Source::FILE.to_owned());
        let first = of_files.order(&[Column::ID]).limit(count);
        read(self, |session| {
            let mut rows: Vec<Witness> = session.fetch(&first)?;
            rows.extend(session.fetch::<Witness>(&first.clone().descending())?);
            Ok(rows.into_iter().filter_map(|row| row.signature).collect())
        })
    }
}
