//! Checks that what is stored is what was signed, and that the rows follow from it.

use super::read_stored;
use crate::dtos::ledger::{ExtractionState, LedgerStatus};
use crate::ports::Audit;
use crate::{
    CanonicalTransaction, Diagnostic, EXTRACTOR_VERSION, ExtractionBundle, ProcessingState, Pubkey, Signature,
};

/// Something that is off in one transaction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    /// What is off.
    pub diagnostic: Diagnostic,
    /// Whether extracting it again puts it right.
    pub is_repairable: bool,
}

/// Whether the key signed the message with this signature.
type SignatureCheck = fn(&Pubkey, &Signature, &[u8]) -> bool;

/// The first thing that is off in `audit`, from the document outwards.
pub fn verify(audit: &Audit, is_signed: SignatureCheck) -> Option<Finding> {
    let transaction = match audit
        .canonical_json
        .as_deref()
        .map(|json| check_document(json, audit, is_signed))
        .transpose()
    {
        Ok(transaction) => transaction,
        Err(diagnostic) => return Some(Finding { diagnostic, is_repairable: false }),
    };
    let is_repairable = transaction.is_some();
    let diagnostic = check_ledger(&audit.state).and_then(|()| check_graph(audit, transaction)).err()?;
    Some(Finding { diagnostic, is_repairable })
}

fn check_document(
    json: &str,
    audit: &Audit,
    is_signed: SignatureCheck,
) -> Result<CanonicalTransaction, Diagnostic> {
    let raw = &audit.state.raw;
    let transaction = read_stored(json, raw.canonical_hash)?;
    if (transaction.signature(), transaction.slot()) != (&raw.signature, raw.slot) {
        return Err(Diagnostic::new("raw_mismatch", "the row's signature or slot is not its document's"));
    }
    let message = transaction.wire_message();
    if let Some((key, _)) =
        transaction.signers().find(|(key, signature)| !is_signed(key, signature, &message))
    {
        return Err(Diagnostic::new("bad_signature", format!("{key} did not sign this message")));
    }
    Ok(transaction)
}

fn check_ledger(state: &ExtractionState) -> Result<(), Diagnostic> {
    let entry = state.ledger.as_ref().filter(|entry| entry.input_hash == state.raw.canonical_hash);
    let agrees = match (state.raw.processing_state, entry.map(|entry| entry.status)) {
        (ProcessingState::Pending, _) | (_, Some(LedgerStatus::ReplayRequested)) => true,
        (ProcessingState::Failed, status) => status == Some(LedgerStatus::Failed),
        (ProcessingState::CoreExtracted, status) => status == Some(LedgerStatus::Succeeded),
    };
    if agrees {
        return Ok(());
    }
    let said = entry.map_or("nothing", |entry| entry.status.as_str());
    let message =
        format!("raw says {}, and the ledger says {said} for this document", state.raw.processing_state);
    Err(Diagnostic::new("ledger_mismatch", message))
}

fn check_graph(audit: &Audit, transaction: Option<CanonicalTransaction>) -> Result<(), Diagnostic> {
    let off = |message: String| Diagnostic::new("graph_mismatch", message);
    let state = &audit.state;
    let is_extracted = state.raw.processing_state == ProcessingState::CoreExtracted;
    let graph = match &audit.graph {
        None if is_extracted => return Err(off("it is marked as extracted, and has no graph".into())),
        None => return Ok(()),
        Some(graph) => graph.as_ref().map_err(|error| off(error.to_string()))?,
    };
    let stored = &graph.bundle;
    let recorded = state.ledger.as_ref().map(|entry| (entry.processor_version, entry.input_hash));
    if is_extracted && recorded != state.graph {
        return Err(off("the graph is not the one that the ledger records".into()));
    }
    if graph.context != state.raw.context {
        return Err(off("block time, position or cost differs from the raw row's".into()));
    }

    // Without the document, or the extractor that built the graph, only its own consistency can be checked.
    let is_comparable =
        (stored.processor_version, stored.input_hash) == (EXTRACTOR_VERSION, state.raw.canonical_hash);
    match transaction.filter(|_| is_comparable) {
        Some(transaction) => first_difference(stored, &transaction.extract()?)
            .map_or(Ok(()), |part| Err(off(format!("a fresh extraction gives other {part}")))),
        None => stored.validate().map_err(|fault| off(fault.into())),
    }
}

fn first_difference(stored: &ExtractionBundle, fresh: &ExtractionBundle) -> Option<&'static str> {
    [
        (stored.account_keys != fresh.account_keys, "account keys"),
        (stored.instructions != fresh.instructions, "instructions"),
        (stored.logs != fresh.logs, "logs"),
        (stored.balance_changes != fresh.balance_changes, "balance changes"),
        (stored != fresh, "values in the transaction's row"),
    ]
    .into_iter()
    .find_map(|(differs, part)| differs.then_some(part))
}
