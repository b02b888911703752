//! Checks that what is stored is what was signed, and that the rows follow from it.

use super::document::{raw_mismatch, read_stored};
use crate::store::state::{self, Load, State};
use crate::store::{self, Result, Session, Storage, graph, selection};
use crate::{
    CanonicalTransaction, CoreExtractionSelectionFilter, Diagnostic, EXTRACTOR_VERSION, ExtractionBundle,
    LedgerStatus, ProcessingState, Pubkey, Signature, StoreErrorKind, StoredGraph,
};

/// A batch has documents and graphs, and no size is known before its raw rows can be read.
const TRANSACTIONS_AT_ONCE: u64 = 100;

/// Something that is off in one transaction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The raw row's signature, as text, because that may be what is damaged.
    pub signature: String,
    /// What is off.
    pub diagnostic: Diagnostic,
    /// Whether extracting it again puts it right.
    pub is_repairable: bool,
}

/// Whether the key signed the message with this signature.
pub type SignatureCheck = fn(&Pubkey, &Signature, &[u8]) -> bool;

type Check = std::result::Result<(), Diagnostic>;

/// Checks the selected transactions, each in one snapshot. `watch` is given how many each batch had and the first thing
/// that is off in each of them, and says whether to go on.
pub fn verify(
    storage: &dyn Storage,
    filter: &CoreExtractionSelectionFilter,
    is_signed: SignatureCheck,
    watch: &mut dyn FnMut(u64, Vec<Finding>) -> bool,
) -> Result<()> {
    let (mut page, mut left, mut after) = (filter.clone(), filter.limit.unwrap_or(u64::MAX), None);
    loop {
        page.limit = Some(left.min(TRANSACTIONS_AT_ONCE));
        let (places, findings) = store::read(storage, |session| {
            let places = selection::cursors(session, &page, after.clone())?;
            let findings = audit(session, &Vec::from_iter(places.iter().map(|place| &place.1)), is_signed)?;
            Ok((places, findings))
        })?;
        if places.is_empty() || !watch(places.len() as u64, findings) {
            return Ok(());
        }
        (left, after) = (left - places.len() as u64, places.last().cloned());
    }
}

/// A row that cannot even be read is a finding of its own.
fn audit(
    session: &mut dyn Session,
    signatures: &[&String],
    is_signed: SignatureCheck,
) -> Result<Vec<Finding>> {
    match (audit_together(session, signatures, is_signed), signatures) {
        (Err(error), [only]) if error.kind() == StoreErrorKind::Corrupt => {
            let diagnostic = Diagnostic::new(raw_mismatch().code, error.to_string());
            Ok(vec![Finding { signature: (*only).clone(), diagnostic, is_repairable: false }])
        }
        (Err(error), _) if error.kind() == StoreErrorKind::Corrupt => Ok(signatures
            .iter()
            .map(|one| audit(session, &[one], is_signed))
            .collect::<Result<Vec<_>>>()?
            .concat()),
        (result, _) => result,
    }
}

fn audit_together(
    session: &mut dyn Session,
    signatures: &[&String],
    is_signed: SignatureCheck,
) -> Result<Vec<Finding>> {
    let states = state::load(session, signatures.iter().copied(), Load::Extraction)?;
    let documents = state::documents(session, states.keys())?;
    let graphs = graph::load(session, &state::raw_ids(&states))?;
    let finding = |state: &State| {
        let signature = state.raw.signature;
        let document =
            documents.get(&signature).map(|json| check_document(json, state, is_signed)).transpose();
        let is_repairable = matches!(document, Ok(Some(_)));
        let check = document.and_then(|document| {
            check_ledger(state).and_then(|()| check_graph(state, graphs.get(&signature), document))
        });
        Some(Finding { signature: signature.to_string(), diagnostic: check.err()?, is_repairable })
    };
    let mut states: Vec<_> = states.values().collect();
    states.sort_by_key(|state| state.raw.slot);
    Ok(states.into_iter().filter_map(finding).collect())
}

fn check_document(
    json: &str,
    State { raw, .. }: &State,
    is_signed: SignatureCheck,
) -> std::result::Result<CanonicalTransaction, Diagnostic> {
    let transaction = read_stored(json, raw.canonical_hash)?;
    if (transaction.signature(), transaction.slot()) != (&raw.signature, raw.slot) {
        return Err(raw_mismatch());
    }
    let message = transaction.wire_message();
    if let Some((key, _)) =
        transaction.signers().find(|(key, signature)| !is_signed(key, signature, &message))
    {
        return Err(Diagnostic::new("bad_signature", format!("{key} did not sign this message")));
    }
    Ok(transaction)
}

fn check_ledger(state: &State) -> Check {
    let entry = state.ledger.extraction().filter(|entry| entry.input_hash.0 == state.raw.canonical_hash);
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

fn check_graph(
    state: &State,
    graph: Option<&Result<StoredGraph>>,
    transaction: Option<CanonicalTransaction>,
) -> Check {
    let off = |message: String| Diagnostic::new("graph_mismatch", message);
    let is_extracted = state.raw.processing_state == ProcessingState::CoreExtracted;
    let graph = match graph {
        None if is_extracted => return Err(off("it is marked as extracted, and has no graph".into())),
        None => return Ok(()),
        Some(graph) => graph.as_ref().map_err(|error| off(error.to_string()))?,
    };
    let stored = &graph.bundle;
    let recorded = state.last_extraction().map(|(version, hash, _)| (version, hash));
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
        None if !graph.missing.is_empty() => Ok(()),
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
