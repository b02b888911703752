//! `show`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, CoreExtractionStore, CoreReader, Decoder, EXTRACTOR_VERSION, EventRow,
    Pipeline, ProcessingState, RawReader, Signature, Stage, StoredGraph, extract, read,
};

use super::convert;
use crate::args::{Files, Global, Show};
use crate::idls::IdlSet;
use crate::render::{Tokens, TransactionView};
use crate::{Exit, output};

pub(super) fn run(global: &Global, args: Show) -> Result<Exit> {
    let print = |graph: &StoredGraph, events: &[EventRow], tokens: &Tokens| {
        let view = TransactionView { graph, events, tokens };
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
                print(&graph, &events(&store, &graph, idls)?, &Tokens::read(&store, mints)?)
                    .map(|()| Exit::Done)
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
        print(&StoredGraph::new(derived.bundle, context), &derived.events, &tokens)
    })
}

fn decoding(decoders: Vec<Box<dyn Decoder>>) -> Pipeline {
    Pipeline::new().with_decoders(decoders).through(Some(Stage::Decode))
}

/// What the decoders at hand give now, and what others have stored.
fn events(store: &Store<'_>, graph: &StoredGraph, idls: IdlSet) -> Result<Vec<EventRow>> {
    let decoders = idls.with_kept(read::idls(store)?).into_decoders();
    let mut stored = read::events(store, &graph.bundle.signature)?;
    stored.retain(|event| decoders.iter().all(|own| own.name() != event.decoder_name));
    let mut events = decoding(decoders).derive_from_bundle(graph.bundle.clone(), graph.context).events;
    events.extend(stored);
    events.sort_by(|a, b| a.instruction_path.cmp(&b.instruction_path));
    Ok(events)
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
