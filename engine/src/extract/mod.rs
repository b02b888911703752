//! From a canonical document to its rows.

mod account_keys;
mod balances;
pub(crate) mod bundle;
mod calls;
mod consistency;
mod fees;
mod instruction_tree;
mod log_line;
mod logs;
mod outcomes;
mod path;
mod token_owners;

pub use path::InstructionPath;

use crate::canonical::model::Document;
use crate::sha256::Series;
use crate::{CanonicalTransaction, Digest, DocumentError, ErrorCode};
use bundle::{AccountKey, ExtractionBundle, LogKind, Outcome, TransactionStatus, TransactionSummary};

/// The version of the extraction rules. It rises when a document would give other rows than before.
pub const EXTRACTOR_VERSION: u32 = 2;

/// Turns a canonical document, with any key order and spacing, into its rows.
pub fn extract(canonical_json: &str) -> Result<ExtractionBundle, DocumentError> {
    CanonicalTransaction::from_json(canonical_json)?.extract()
}

impl CanonicalTransaction {
    /// Turns the transaction into its rows.
    pub fn extract(self) -> Result<ExtractionBundle, DocumentError> {
        let input_hash = self.hash();
        self.extract_hashed(input_hash)
    }

    /// The same, for a caller that has its hash.
    pub(crate) fn extract_hashed(self, input_hash: crate::Digest) -> Result<ExtractionBundle, DocumentError> {
        let is_vote = self.is_vote();
        bundle_of(self.into_document(), input_hash, is_vote)
    }
}

fn bundle_of(
    document: Document,
    input_hash: Digest,
    is_vote: bool,
) -> Result<ExtractionBundle, DocumentError> {
    let account_keys = account_keys::resolve(&document)?;
    let fees = fees::of(&document);
    let mut balance_changes =
        document.meta.as_ref().map_or(Ok(Vec::new()), |meta| balances::changes(meta, &account_keys))?;

    let token_changes_known =
        document.meta.as_ref().map(|meta| balances::are_token_changes_known(meta, &account_keys));

    let mut meta = document.meta;
    let calls_recorded = meta.as_ref().is_some_and(|meta| meta.inner_instructions.is_some());
    let groups = meta.as_mut().and_then(|meta| meta.inner_instructions.take()).unwrap_or_default();
    let lines = meta.as_mut().and_then(|meta| meta.logs.take());
    let logs_recorded = lines.is_some();
    let lines = lines.unwrap_or_default();

    let mut calls = calls::in_order(document.message.instructions, groups, &account_keys)?;
    let trace = logs::follow(&lines, &mut calls);
    let paths = instruction_tree::place(&mut calls)?;
    let outcomes = outcomes::decide(&calls, meta.as_ref(), &trace)?;
    let logs_match_calls = trace.matches(&calls, &outcomes).filter(|_| calls_recorded);
    let hashes = &mut Series::new();
    let logs = logs::rows(lines, &trace, &paths, hashes);
    let instructions = calls::rows(calls, paths, outcomes, &account_keys, hashes);

    if meta.as_ref().is_some_and(|meta| meta.error.is_none()) {
        token_owners::infer(&mut balance_changes, &instructions, &account_keys);
    }

    let failed = instructions.iter().rfind(|instruction| instruction.outcome == Outcome::Failed);
    let transaction = TransactionSummary {
        version: document.message.version,
        status: match &meta {
            None => TransactionStatus::Unknown,
            Some(meta) if meta.error.is_some() => TransactionStatus::Failed,
            Some(_) => TransactionStatus::Succeeded,
        },
        failed_path: failed.map(|instruction| instruction.path.clone()),
        failed_program_id: failed.map(|instruction| instruction.program_id),
        fee: meta.as_ref().map(|meta| meta.fee.0),
        fee_payer: account_keys[0].pubkey,
        priority_fee: fees.priority_fee,
        compute_unit_price: fees.unit_price,
        compute_unit_limit: fees.unit_limit,
        compute_units: meta.as_ref().and_then(|meta| meta.compute_units),
        is_vote,
        logs_complete: logs_recorded && logs.iter().all(|log| log.kind != LogKind::Truncated),
        logs_match_calls,
        token_changes_known,
        error: meta.and_then(|meta| meta.error),
    };
    Ok(ExtractionBundle {
        signature: document.signatures[0],
        slot: document.slot,
        input_hash,
        processor_version: EXTRACTOR_VERSION,
        transaction,
        account_keys,
        instructions,
        logs,
        balance_changes,
    })
}

fn key_at(
    keys: &[AccountKey],
    index: u8,
    path: impl FnOnce() -> String,
) -> Result<&AccountKey, DocumentError> {
    keys.get(usize::from(index)).ok_or_else(|| {
        let message = format!("there is no account {index} among the {} keys", keys.len());
        DocumentError::new(ErrorCode::IndexOutOfRange, path(), message)
    })
}

fn same_length(path: &str, found: usize, expected: usize, of_what: &str) -> Result<(), DocumentError> {
    if found == expected {
        return Ok(());
    }
    Err(DocumentError::new(
        ErrorCode::LengthMismatch,
        path,
        format!("the length is {found}, and the number of {of_what} is {expected}"),
    ))
}
