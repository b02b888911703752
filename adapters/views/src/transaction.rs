//! One transaction, with its events.

use kb_sol_decoders::IdlDecoder;
use kb_sol_engine::materialize::Derived;
use kb_sol_engine::store::Storage;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, CoreExtractionStore, CoreReader, Decoder, DocumentError,
    EXTRACTOR_VERSION, EventRow, Pipeline, ProcessingState, RawReader, Signature, Stage, StoreError,
    StoredGraph, Tables, extract, read,
};
use serde::Serialize;

/// A transaction's rows and events.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TransactionReport {
    /// Its core rows.
    #[serde(flatten)]
    pub graph: StoredGraph,
    /// In call order.
    pub events: Vec<EventRow>,
    /// What its program calls the error that it failed with.
    pub error_name: Option<String>,
}

/// Why there is no report. Each message follows the name of the transaction.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says it")]
pub enum Absent {
    #[error("is not in the database")]
    NotStored,
    #[error("is stored, and cannot be extracted: {0} ({code})", code = .0.code())]
    Unextractable(DocumentError),
    #[error("has no rows; run `kb-sol verify --repair`")]
    NoRows,
    #[error("was stored without {0}, and its document is archived or purged")]
    Partial(Tables),
}

impl From<Derived> for TransactionReport {
    fn from(Derived { bundle, context, events, error_name, .. }: Derived) -> Self {
        Self { graph: StoredGraph::new(bundle, context), events, error_name }
    }
}

impl TransactionReport {
    /// With the built-in decoders, and the store's IDLs of the programs that it calls.
    pub fn read(store: &impl Storage, signature: Signature) -> Result<Result<Self, Absent>, StoreError> {
        let graph = match Self::graph(store, signature)? {
            Ok(graph) => graph,
            Err(cause) => return Ok(Err(cause)),
        };
        let mut idls = read::idls(store)?;
        idls.retain(|(program, _)| graph.bundle.instructions.iter().any(|call| call.program_id == *program));
        let own = idls.iter().filter_map(|(program, text)| IdlDecoder::from_json(text, Some(*program)).ok());
        let decoders =
            kb_sol_decoders::built_in().into_iter().chain(own.map(|decoder| Box::new(decoder) as _));
        Self::decode(store, graph, decoders.collect()).map(Ok)
    }

    /// The stored rows if they are up to date, else those that the stored document gives.
    pub fn graph(
        store: &impl Storage,
        signature: Signature,
    ) -> Result<Result<StoredGraph, Absent>, StoreError> {
        let filter = CoreExtractionSelectionFilter::of_signatures([signature]);
        let Some(raw) = store.list_raw_transactions_for_core_extraction(&filter)?.pop() else {
            return Ok(Err(Absent::NotStored));
        };
        let is_extracted = raw.processing_state == ProcessingState::CoreExtracted;
        let graph = if is_extracted { store.graph(&signature)? } else { None };
        if graph.as_ref().is_none_or(|graph| graph.bundle.processor_version < EXTRACTOR_VERSION)
            && let Some(json) = store.canonical_documents(&[signature])?.pop().flatten()
        {
            return Ok(extract(&json)
                .map(|bundle| StoredGraph::new(bundle, raw.context))
                .map_err(Absent::Unextractable));
        }
        Ok(match if is_extracted { graph } else { store.graph(&signature)? } {
            None => Err(Absent::NoRows),
            Some(graph) if !graph.missing.is_empty() => Err(Absent::Partial(graph.missing)),
            Some(graph) => Ok(graph),
        })
    }

    /// With what `decoders` give now, and what others have stored.
    pub fn decode(
        store: &dyn Storage,
        graph: StoredGraph,
        decoders: Vec<Box<dyn Decoder>>,
    ) -> Result<Self, StoreError> {
        let mut stored = read::events(store, &graph.bundle.signature)?;
        stored.retain(|event| decoders.iter().all(|own| own.name() != event.decoder_name));
        let pipeline = Pipeline::new().with_decoders(decoders).through(Some(Stage::Decode));
        let mut report = Self::from(pipeline.derive_from_bundle(graph.bundle, graph.context));
        report.events.extend(stored);
        report.events.sort_by(|a, b| a.instruction_path.cmp(&b.instruction_path));
        Ok(report)
    }
}
