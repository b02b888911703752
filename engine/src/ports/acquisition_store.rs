//! What acquisition remembers between runs.

use std::ops::RangeInclusive;

use crate::acquisition::coverage::Span;
use crate::dtos::providers::ProviderCounts;
use crate::{CoreExtractionStore, IngestStore, Pubkey, Signature, StoreError};

/// The setting that names the cluster.
pub const GENESIS_HASH: &str = "genesis_hash";

/// Coverage is written through [`IngestStore`], with the rows that it covers.
pub trait AcquisitionStore: IngestStore + CoreExtractionStore {
    /// The value of a setting. If it has none, or with `overwrite`, it takes `value`.
    fn settle(&self, name: &str, value: &str, overwrite: bool) -> Result<String, StoreError>;

    /// The spans of `scope` that touch `slots`, in order.
    fn coverage(&self, scope: &str, slots: RangeInclusive<u64>) -> Result<Vec<Span>, StoreError>;

    /// The slots from `first` on that have a transaction without a block time, in order and at most `limit`.
    fn undated_slots(&self, first: u64, limit: u64) -> Result<Vec<u64>, StoreError>;

    /// Gives `time` to the slot's transactions that have none, and to their core rows and trades.
    fn date_slot(&self, slot: u64, time: i64) -> Result<(), StoreError>;

    /// The signatures of refused input that are not stored, in order, after `after` and at most `limit`.
    fn refused_signatures(
        &self,
        after: Option<&Signature>,
        limit: usize,
    ) -> Result<Vec<Signature>, StoreError>;

    /// The token accounts that core rows show `owner` to have had, from the slot `since` on.
    fn token_accounts_seen(&self, owner: &Pubkey, since: u64) -> Result<Vec<Pubkey>, StoreError>;

    /// The observations, counted by provider.
    fn provider_counts(&self) -> Result<ProviderCounts, StoreError>;
}
