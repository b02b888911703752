//! `show`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::materialize::Derived;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, CoreExtractionStore, CoreReader, Decoder, EXTRACTOR_VERSION, Pipeline,
    ProcessingState, RawReader, Signature, Stage, StoredGraph, extract, read,
};

use super::convert;
use crate::args::{Files, Global, Show};
use crate::idls::IdlSet;
use crate::render::{Tokens, TransactionView};
use crate::{Exit, output};

pub(super) fn run(global: &Global, args: Show) -> Result<Exit> {
    let print = |Derived { bundle, context, events, error_name, .. }, tokens: &Tokens| {
        let graph = &StoredGraph::new(bundle, context);
        let view = TransactionView { graph, events: &events, tokens, error_name: error_name.as_deref() };
        Ok(output::result(global.json, &view, &view)?)
    };
    let idls = IdlSet::read(&args.idls)?;
    if let Some(signature) =
        args.target.to_str().and_then(|text| text.parse().ok()).filter(|_| !args.target.exists())
    {
        let store = Store::open_existing(&global.database)?;
        return match stored(&store, signature)? {
            Ok(graph) => {
                let mints = graph.bundle.balance_changes.iter().filter_map(|change| change.mint);
                let tokens = Tokens::read(&store, mints)?;
                print(decoded(&store, graph, idls)?, &tokens).map(|()| Exit::Done)
            }
            Err(cause) => {
                output::message("error", format_args!("{signature} {cause}"));
                Ok(Exit::SomeFailed)
            }
        };
    }
    anyhow::ensure!(
        args.target.as_os_str() == "-" || args.target.exists(),
        "{} is neither a signature nor a path that exists",
        args.target.display()
    );
    let files = Files { paths: vec![args.target], slot: args.slot };
    let pipeline = kb_sol_decoders::with_datasets(Pipeline::new().with_decoders(idls.into_decoders()));
    convert::each_bundle(&files, |bundle, context, multipliers| {
        let derived = pipeline.derive_from_bundle(bundle, context);
        let tokens = Tokens::of_transaction(&derived, multipliers);
        print(derived, &tokens)
    })
}

fn decoding(decoders: Vec<Box<dyn Decoder>>) -> Pipeline {
    Pipeline::new().with_decoders(decoders).through(Some(Stage::Decode))
}

/// What the decoders at hand give now, and what others have stored.
fn decoded(store: &Store<'_>, graph: StoredGraph, idls: IdlSet) -> Result<Derived> {
    let decoders = idls.with_kept(read::idls(store)?).into_decoders();
    let mut stored = read::events(store, &graph.bundle.signature)?;
    stored.retain(|event| decoders.iter().all(|own| own.name() != event.decoder_name));
    let mut derived = decoding(decoders).derive_from_bundle(graph.bundle, graph.context);
    derived.events.extend(stored);
    derived.events.sort_by(|a, b| a.instruction_path.cmp(&b.instruction_path));
    Ok(derived)
}

/// The stored rows if they are up to date, else those that the stored document gives.
fn stored(store: &Store<'_>, signature: Signature) -> Result<Result<StoredGraph, String>> {
    let filter = CoreExtractionSelectionFilter::of_signatures([signature]);
    let Some(raw) = store.list_raw_transactions_for_core_extraction(&filter)?.pop() else {
        return Ok(Err("is not in the database".into()));
    };
    let graph =
        if raw.processing_state == ProcessingState::CoreExtracted { store.graph(&signature)? } else { None };
    if graph.as_ref().is_none_or(|graph| graph.bundle.processor_version < EXTRACTOR_VERSION)
        && let Some(json) = store.canonical_documents(&[signature])?.pop().flatten()
    {
        return Ok(match extract(&json) {
            Ok(bundle) => Ok(StoredGraph::new(bundle, raw.context)),
            Err(error) => Err(format!("is stored, and cannot be extracted: {error} ({})", error.code())),
        });
    }
    Ok(store.graph(&signature)?.ok_or_else(|| "has no rows; run `kb-sol verify --repair`".into()))
}
