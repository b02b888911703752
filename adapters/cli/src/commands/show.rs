//! `show`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{DecodeCatalog, PlacedEvent, StoredGraphFields, decode_bundle};
use kb_sol_engine::{
    CoreExtractionSelectionFilter, CoreExtractionStore, CoreReader, ProcessingState, RawReader, Signature,
    StatusReader, StoredGraph, extract,
};

use super::convert;
use crate::args::{Files, Global, Show};
use crate::idls::IdlSet;
use crate::render::TransactionView;
use crate::{Exit, output};

pub(super) fn run(global: &Global, args: Show) -> Result<Exit> {
    let print = |graph: &StoredGraph, events: &[PlacedEvent]| {
        let view = TransactionView { graph, events };
        Ok(output::result(global.json, &view, &view)?)
    };
    let idls = IdlSet::read(&args.idls)?;
    if let Some(signature) =
        args.target.to_str().and_then(|text| text.parse().ok()).filter(|_| !args.target.exists())
    {
        let store = Store::open_existing(&global.database)?;
        return match stored(&store, signature)? {
            Ok(graph) => print(&graph, &events(&store, &graph, idls)?).map(|()| Exit::Done),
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
    let decoders = idls.into_decoders();
    convert::each_bundle(&files, |bundle, context| {
        let events = decode_bundle(&decoders, &bundle);
        print(&StoredGraphFields { bundle, context }.into(), &events)
    })
}

/// What the decoders at hand give now, and what others have stored.
fn events(
    store: &Store<'_>,
    StoredGraph { bundle, .. }: &StoredGraph,
    idls: IdlSet,
) -> Result<Vec<PlacedEvent>> {
    let is_migrated = store.schema_health()?.pending_migrations.is_empty();
    let (kept, stored) =
        if is_migrated { (store.idls()?, store.events(&bundle.signature)?) } else { Default::default() };
    let decoders = idls.with_kept(kept).into_decoders();
    let mut events = decode_bundle(&decoders, bundle);
    events.extend(
        stored.into_iter().filter(|event| decoders.iter().all(|own| own.name() != event.decoder_name)),
    );
    events.sort_by(|a, b| a.instruction_path.cmp(&b.instruction_path));
    Ok(events)
}

/// The stored rows if they are up to date, else those that the stored document gives.
fn stored(store: &Store<'_>, signature: Signature) -> Result<Result<StoredGraph, String>> {
    let filter = CoreExtractionSelectionFilter::of_signatures([signature]);
    let Some(raw) = store.list_raw_transactions_for_core_extraction(&filter)?.pop() else {
        return Ok(Err("is not in the database".into()));
    };
    if raw.processing_state != ProcessingState::CoreExtracted
        && let Some(json) = store.canonical_documents(&[signature])?.pop().flatten()
    {
        return Ok(match extract(&json) {
            Ok(bundle) => Ok(StoredGraphFields { bundle, context: raw.context }.into()),
            Err(error) => Err(format!("is stored, and cannot be extracted: {error} ({})", error.code())),
        });
    }
    Ok(store.graph(&signature)?.ok_or_else(|| "has no rows; run `kb-sol verify --repair`".into()))
}
