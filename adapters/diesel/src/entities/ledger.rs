//! `kb_sol_ops_processing_ledger`.

use std::borrow::Cow;

use diesel::prelude::*;
use kb_sol_engine::Diagnostic;
use kb_sol_engine::internal::{
    Attempted, EXTRACTOR_NAME, Entry, ExtractionState, LedgerEntry, LedgerStatus, Stage,
};

use super::{Result, free_text, load, parse, stamp_hash, store};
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

/// A row of any stage.
#[derive(Queryable, Selectable)]
#[diesel(table_name = ledger)]
pub(crate) struct EntryRow {
    id: i64,
    pub(crate) signature: String,
    stage: String,
    processor_name: String,
    processor_version: String,
    input_key: String,
    status: String,
    attempt_count: i32,
}

impl EntryRow {
    pub(crate) fn load(self) -> Result<Entry> {
        Ok(Entry {
            id: self.id,
            stage: parse(self.stage)?,
            processor_name: self.processor_name,
            processor_version: self.processor_version,
            path: self.input_key.split_once(':').map(|(_, path)| parse(path)).transpose()?,
            status: parse(self.status)?,
            attempt_count: load(self.attempt_count)?,
        })
    }
}

#[derive(Insertable)]
#[diesel(table_name = ledger, treat_none_as_default_value = false)]
pub(crate) struct NewLedgerRow<'a> {
    stage: &'a str,
    processor_name: &'a str,
    processor_version: String,
    input_key: Cow<'a, str>,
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
            input_key: state.raw.signature.as_str().into(),
            signature: state.raw.signature.as_str(),
            slot: store(state.raw.slot)?,
            input_hash: state.raw.canonical_hash.to_string(),
            status: failure.map_or(LedgerStatus::Succeeded, |_| LedgerStatus::Failed).as_str(),
            attempt_count: store(state.next_attempt_count(version))?,
            error_code: failure.map(|failure| free_text(&failure.code)),
            error_message: failure.map(|failure| free_text(&failure.message)),
        })
    }

    /// The row after an attempt on one instruction, whose key is `signature:path`.
    pub(crate) fn of_instruction(attempt: &'a Attempted<'_>) -> Result<Self> {
        let (bundle, diagnostic) = (attempt.call.bundle(), attempt.diagnostic());
        Ok(Self {
            stage: attempt.processor.stage.as_str(),
            processor_name: &attempt.processor.name,
            processor_version: attempt.processor.version.clone(),
            input_key: format!("{}:{}", bundle.signature, attempt.call.path()).into(),
            signature: bundle.signature.as_str(),
            slot: store(bundle.slot)?,
            input_hash: bundle.input_hash.to_string(),
            status: attempt.status().as_str(),
            attempt_count: store(attempt.count())?,
            error_code: diagnostic.map(|diagnostic| free_text(&diagnostic.code)),
            error_message: diagnostic.map(|diagnostic| free_text(&diagnostic.message)),
        })
    }
}
