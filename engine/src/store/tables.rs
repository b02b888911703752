//! The rows of the bookkeeping tables. `docs/schema.md` describes their columns.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::later_steps::LaterSteps;
use super::{Column, ColumnType, Field, Result, StoreError, Value};
use crate::{
    Commitment, Digest, LedgerStatus, ObservationStatus, ProcessingState, Pubkey, RetentionState, Signature,
    Stage,
};

crate::row! {
    /// A stored transaction, without its document.
    #[derive(Debug, Clone, PartialEq)]
    pub(crate) struct RawRow in "kb_sol_raw_transactions" standalone {
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) canonical_hash: StoredHash,
        pub(crate) canonical_size: u32,
        pub(crate) commitment: Commitment,
        pub(crate) block_time: Option<i64>,
        pub(crate) transaction_index: Option<u32>,
        pub(crate) cost_units: Option<u64>,
        pub(crate) processing_state: ProcessingState,
        pub(crate) retention_state: RetentionState,
        pub(crate) archive_location: Option<String>,
        pub(crate) error_code: Option<String>,
        pub(crate) error_message: Option<String>,
    }
}

crate::row! {
    /// The document of a [`RawRow`].
    pub(crate) struct DocumentRow in "kb_sol_raw_transactions" standalone {
        pub(crate) signature: Signature,
        pub(crate) canonical_json: Option<String> as Json,
    }
}

crate::row! {
    #[derive(Debug, Clone, PartialEq)]
    pub(crate) struct LedgerRow in "kb_sol_ops_processing_ledger" standalone {
        pub(crate) stage: Stage,
        pub(crate) processor_name: String,
        pub(crate) processor_version: String,
        pub(crate) input_key: String,
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) input_hash: StoredHash,
        pub(crate) status: LedgerStatus,
        pub(crate) attempt_count: u32,
        pub(crate) error_code: Option<String>,
        pub(crate) error_message: Option<String>,
        /// Only the extractor's row has any, and only as it is stored.
        pub(super) later_steps_json: LaterSteps,
    }
}

crate::row! {
    /// Pending work. With no processor, it is for all of this stage and of the later one.
    pub(crate) struct QueueRow in "kb_sol_ops_work_queue" {
        pub(crate) stage: Stage,
        pub(crate) processor_name: Option<String>,
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
    }
}

crate::row! {
    /// A decoder, a venue or a dataset, as a store knows it.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct Processor in "kb_sol_ops_processors" standalone {
        /// The stage that it works in.
        pub stage: Stage,
        /// Its name in the ledger. A dataset has its table's.
        pub name: String,
        /// Its version.
        pub version: String,
        /// The protocol of its events or trades.
        pub surface: String,
        /// How many leading bytes of data tell a decoder's instructions apart.
        pub discriminator_width: u8,
        /// The programs whose instructions it is given. A dataset has none, and is given every transaction.
        pub programs: BTreeSet<Pubkey>,
    }
}

crate::row! {
    pub(crate) struct IdlRow in "kb_sol_decode_idls" standalone {
        pub(crate) program_id: Pubkey,
        pub(crate) idl: String,
    }
}

crate::row! {
    pub(crate) struct ObservationRow in "kb_sol_obs_transaction_observations" standalone {
        pub(crate) signature: Option<Signature>,
        pub(crate) slot: Option<u64>,
        pub(crate) status: ObservationStatus,
        pub(crate) error_code: Option<String>,
        pub(crate) canonical_hash: Option<Digest>,
        pub(crate) commitment: Option<Commitment>,
        pub(crate) provider: String,
        pub(crate) endpoint: Option<String>,
        pub(crate) protocol: Option<String>,
        pub(crate) method: Option<String>,
        pub(crate) origin: Option<String>,
        pub(crate) requested_at: Option<i128> as Time,
        pub(crate) received_at: Option<i128> as Time,
        pub(crate) latency_ms: Option<u64>,
        pub(crate) size: Option<u64>,
    }
}

crate::row! {
    pub(crate) struct QuarantineRow in "kb_sol_ops_quarantine" standalone {
        /// The hash of the payload, or of the origin where there is none.
        pub(crate) content_hash: StoredHash,
        pub(crate) reason: String,
        pub(crate) message: String,
        pub(crate) origin: String,
        pub(crate) signature: Option<Signature>,
        pub(crate) payload: Option<Vec<u8>>,
    }
}

/// The value of a time column.
pub(crate) fn microseconds(time: SystemTime) -> Option<i128> {
    Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_micros().cast_signed())
}

/// The same for a bound in seconds, kept within the years that every store can spell.
pub(crate) fn time_bound(seconds: i64) -> i128 {
    const YEAR_9999: i64 = 253_370_764_800;
    i128::from(seconds.clamp(0, YEAR_9999)) * 1_000_000
}

/// The hash that a row was made from. A damaged one must not stop the work that finds or replaces it, so it reads as
/// a hash that no document has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StoredHash(pub(crate) Digest);

impl Field for StoredHash {
    const TYPE: ColumnType = ColumnType::Text;

    fn to_value(&self) -> Value<'_> {
        self.0.to_value()
    }

    fn from_value(value: Value<'_>) -> Result<Self> {
        let text = value.as_text().unwrap_or_default();
        Ok(Self(text.parse().unwrap_or_else(|_| Digest::of(text))))
    }
}

impl Field for BTreeSet<Pubkey> {
    const TYPE: ColumnType = ColumnType::Json;

    fn to_value(&self) -> Value<'_> {
        Value::Text(serde_json::json!(self).to_string().into())
    }

    fn from_value(value: Value<'_>) -> Result<Self> {
        serde_json::from_str(&String::from_value(value)?).map_err(StoreError::corrupt)
    }
}

/// The columns of a dataset that follow its transaction's block context.
pub(crate) const CONTEXT_COLUMNS: [Column; 3] =
    [Column::SIGNATURE, RawRow::block_time, RawRow::transaction_index];
