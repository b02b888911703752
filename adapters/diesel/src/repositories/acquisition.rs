//! The acquisition port.

use std::ops::RangeInclusive;

use kb_sol_engine::internal::{AcquisitionStore, ProviderCounts, Span};
use kb_sol_engine::{Pubkey, Signature, StoreError};

use crate::Store;
use crate::error::corrupt;

impl AcquisitionStore for Store<'_> {
    fn settle(&self, name: &str, value: &str, overwrite: bool) -> Result<String, StoreError> {
        on_backend!(self, |db| db
            .write(|conn| Ok(queries::acquisition::settle(conn, name, value, overwrite)?)))
    }

    fn coverage(&self, scope: &str, slots: RangeInclusive<u64>) -> Result<Vec<Span>, StoreError> {
        on_backend!(self, |db| db.read(|conn| queries::acquisition::coverage(conn, scope, &slots)))
    }

    fn undated_slots(&self, first: u64, limit: u64) -> Result<Vec<u64>, StoreError> {
        let slots =
            on_backend!(self, |db| db.read(|conn| Ok(queries::context::undated_slots(conn, first, limit)?)))?;
        slots.into_iter().map(|slot| slot.try_into().map_err(corrupt)).collect()
    }

    fn date_slot(&self, slot: u64, time: i64) -> Result<(), StoreError> {
        on_backend!(self, |db| db.write(|conn| Ok(queries::context::date_slot(conn, slot, time)?)))
    }

    fn refused_signatures(
        &self,
        after: Option<&Signature>,
        limit: usize,
    ) -> Result<Vec<Signature>, StoreError> {
        let (after, limit) = (after.map_or("", Signature::as_str), limit.try_into().unwrap_or(i64::MAX));
        let rows = on_backend!(self, |db| db
            .read(|conn| Ok(queries::acquisition::refused_signatures(conn, after, limit)?)))?;
        rows.iter().map(|row| row.name.parse().map_err(corrupt)).collect()
    }

    fn token_accounts_seen(&self, owner: &Pubkey, since: u64) -> Result<Vec<Pubkey>, StoreError> {
        let accounts = on_backend!(self, |db| db
            .read(|conn| Ok(queries::wallets::token_accounts(conn, owner, since)?)))?;
        accounts.iter().map(|account| account.parse().map_err(corrupt)).collect()
    }

    fn provider_counts(&self) -> Result<ProviderCounts, StoreError> {
        on_backend!(self, |db| db.read(queries::acquisition::provider_counts))
    }
}
