//! `kb_sol_ops_processing_ledger`.

use std::borrow::Cow;

use diesel::prelude::*;
use kb_sol_engine::Diagnostic;
use kb_sol_engine::internal::{EXTRACTOR_NAME, ExtractionState, LedgerEntry, LedgerStatus, Stage};

use super::{Result, free_text, parse, stamp_hash, store};
use crate::schema::ledger;

#[derive(Queryable, Selectable)]
#[diesel(table_name = ledger)]
pub(crate) struct LedgerRow {
    pub(crate) signature: String,
    processor_version: String,
    input_hash: String,
    status: String,
    pub(crate) attempt_count: i32,
}

impl LedgerRow {
    pub(crate) fn load(&self) -> Result<LedgerEntry> {
        Ok(LedgerEntry {
            processor_version: self.processor_version.parse().unwrap_or(0),
            input_hash: stamp_hash(&self.input_hash),
            status: parse(&self.status)?,
        })
    }
}

#[derive(Insertable)]
#[diesel(table_name = ledger, treat_none_as_default_value = false)]
pub(crate) struct NewLedgerRow<'a> {
    stage: &'a str,
    processor_name: &'a str,
    processor_version: String,
    input_key: &'a str,
    signature: &'a str,
    slot: i64,
    input_hash: String,
    status: &'a str,
    attempt_count: i32,
    error_code: Option<Cow<'a, str>>,
    error_message: Option<Cow<'a, str>>,
}

impl<'a> NewLedgerRow<'a> {
    /// The row after an extraction attempt, which failed if there is a diagnostic.
    pub(crate) fn after(
        state: &'a ExtractionState,
        version: u32,
        failure: Option<&'a Diagnostic>,
    ) -> Result<Self> {
        Ok(Self {
            stage: Stage::CoreExtraction.as_str(),
            processor_name: EXTRACTOR_NAME,
            processor_version: version.to_string(),
            input_key: state.raw.signature.as_str(),
            signature: state.raw.signature.as_str(),
            slot: store(state.raw.slot)?,
            input_hash: state.raw.canonical_hash.to_string(),
            status: failure.map_or(LedgerStatus::Succeeded, |_| LedgerStatus::Failed).as_str(),
            attempt_count: store(state.next_attempt_count(version))?,
            error_code: failure.map(|failure| free_text(&failure.code)),
            error_message: failure.map(|failure| free_text(&failure.message)),
        })
    }
}
