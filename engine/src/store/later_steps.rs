//! The ledger's short form: the extractor's row lists the later steps that went well, which then need no rows.

use serde::{Deserialize, Serialize};

use super::ledger::{LedgerKey, input_key};
use super::tables::LedgerRow;
use super::{ColumnType, Field, Result, StoreError, Value, parse};
use crate::{InstructionPath, LedgerStatus, Stage};

/// A stage, a processor's name and version, its attempts, and its instructions. Null stands for the whole transaction.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Step(String, String, String, u32, Vec<Option<String>>);

#[derive(Debug, Clone, PartialEq, Default)]
pub(crate) struct LaterSteps(Vec<Step>);

impl LaterSteps {
    /// Takes in `row`, and says so, unless it has more to tell than that it succeeded on what `extraction` tried.
    /// Rows must come in the order of their keys.
    pub(super) fn absorb(&mut self, extraction: &LedgerRow, key: &LedgerKey, row: &LedgerRow) -> bool {
        let (stage, name, path) = key;
        if *stage == Stage::CoreExtraction
            || (row.status, &row.error_code) != (LedgerStatus::Succeeded, &None)
            || (row.input_hash, row.slot) != (extraction.input_hash, extraction.slot)
        {
            return false;
        }
        let (version, path) = (&row.processor_version, path.as_ref().map(|path| path.as_str().into()));
        let is_same = |last: &&mut Step| {
            (&*last.0, &last.1, &last.2, last.3) == (stage.as_str(), name, version, row.attempt_count)
        };
        match self.0.last_mut().filter(is_same) {
            Some(last) => last.4.push(path),
            None => self.0.push(Step(
                stage.to_string(),
                name.clone(),
                version.clone(),
                row.attempt_count,
                vec![path],
            )),
        }
        true
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.iter().any(|step| step.1 == name)
    }

    /// The rows that it stands for.
    pub(super) fn rows(&self, extraction: &LedgerRow) -> Result<Vec<LedgerRow>> {
        let mut rows = Vec::new();
        for Step(stage, name, version, attempt_count, paths) in &self.0 {
            for path in paths {
                let path = path.as_deref().map(parse::<InstructionPath>).transpose()?;
                rows.push(LedgerRow {
                    stage: parse(stage)?,
                    processor_name: name.clone(),
                    processor_version: version.clone(),
                    input_key: input_key(&extraction.signature, path.as_ref()),
                    signature: extraction.signature,
                    slot: extraction.slot,
                    input_hash: extraction.input_hash,
                    status: LedgerStatus::Succeeded,
                    attempt_count: *attempt_count,
                    error_code: None,
                    error_message: None,
                    later_steps_json: Self::default(),
                });
            }
        }
        Ok(rows)
    }
}

impl Field for LaterSteps {
    const TYPE: ColumnType = ColumnType::Json;
    const IS_NULLABLE: bool = true;

    fn to_value(&self) -> Value<'_> {
        match self.0.is_empty() {
            true => Value::Null,
            false => Value::Text(serde_json::to_string(&self.0).expect("it is text and integers").into()),
        }
    }

    fn from_value(value: Value<'_>) -> Result<Self> {
        let steps = value.as_text().map(serde_json::from_str).transpose().map_err(StoreError::corrupt)?;
        Ok(Self(steps.unwrap_or_default()))
    }
}
