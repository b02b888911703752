//! `show`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::internal::StoredGraphFields;
use kb_sol_engine::{
    CoreExtractionSelectionFilter, CoreExtractionStore, CoreReader, ProcessingState, RawReader, Signature,
    StoredGraph, extract,
};

use super::convert;
use crate::args::{Files, Global, Show};
use crate::render::TransactionView;
use crate::{Exit, output};

pub(super) fn run(global: &Global, args: Show) -> Result<Exit> {
    let print = |graph: &StoredGraph| Ok(output::result(global.json, graph, TransactionView(graph))?);
    if let Some(signature) =
        args.target.to_str().and_then(|text| text.parse().ok()).filter(|_| !args.target.exists())
    {
        let graph = stored(&Store::open_existing(&global.database)?, signature)?;
        return match graph {
            Ok(graph) => print(&graph).map(|()| Exit::Done),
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
    convert::each_bundle(&files, |bundle, context| print(&StoredGraphFields { bundle, context }.into()))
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
