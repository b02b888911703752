//! `kb_sol_raw_transactions`.

use diesel::prelude::*;
use kb_sol_engine::RawTransaction;
use kb_sol_engine::internal::{RawTransactionFields, RawWrite};

use super::{Result, load, load_context, parse, store};
use crate::schema::raw_transactions;
use crate::sql_types::JsonText;

#[derive(Queryable, Selectable)]
#[diesel(table_name = raw_transactions)]
pub(crate) struct RawRow {
    pub(crate) id: i64,
    pub(crate) signature: String,
    slot: i64,
    canonical_hash: String,
    canonical_size: i32,
    commitment: String,
    block_time: Option<i64>,
    transaction_index: Option<i64>,
    cost_units: Option<i64>,
    processing_state: String,
    retention_state: String,
    archive_location: Option<String>,
}

impl RawRow {
    pub(crate) fn load(&self, attempt_count: i32) -> Result<RawTransaction> {
        let fields = RawTransactionFields {
            signature: parse(&self.signature)?,
            slot: load(self.slot)?,
            canonical_hash: parse(&self.canonical_hash)?,
            canonical_size: load(self.canonical_size)?,
            commitment: parse(&self.commitment)?,
            context: load_context(self.block_time, self.transaction_index, self.cost_units)?,
            processing_state: parse(&self.processing_state)?,
            retention_state: parse(&self.retention_state)?,
            archive_location: self.archive_location.clone(),
            attempt_count: load(attempt_count)?,
        };
        Ok(fields.into())
    }
}

/// As a change it leaves the document alone where that is `None`, and writes every other `None` as NULL.
#[derive(Insertable, AsChangeset)]
#[diesel(table_name = raw_transactions, primary_key(signature))]
#[diesel(treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct NewRawRow<'a> {
    pub(crate) signature: &'a str,
    pub(crate) slot: i64,
    canonical_hash: String,
    canonical_size: i32,
    commitment: &'a str,
    block_time: Option<i64>,
    transaction_index: Option<i64>,
    cost_units: Option<i64>,
    processing_state: &'a str,
    retention_state: &'a str,
    archive_location: Option<&'a str>,
    #[diesel(treat_none_as_null = false)]
    canonical_json: Option<JsonText<'a>>,
}

impl<'a> NewRawRow<'a> {
    pub(crate) fn new(write: &'a RawWrite<'_>) -> Result<Self> {
        let raw = &write.raw;
        Ok(Self {
            signature: raw.signature.as_str(),
            slot: store(raw.slot)?,
            canonical_hash: raw.canonical_hash.to_string(),
            canonical_size: store(raw.canonical_size)?,
            commitment: raw.commitment.as_str(),
            block_time: raw.context.block_time,
            transaction_index: raw.context.transaction_index.map(i64::from),
            cost_units: raw.context.cost_units.map(store).transpose()?,
            processing_state: raw.processing_state.as_str(),
            retention_state: raw.retention_state.as_str(),
            archive_location: raw.archive_location.as_deref(),
            canonical_json: write.canonical_json.as_deref().map(|json| JsonText(json.into())),
        })
    }
}
