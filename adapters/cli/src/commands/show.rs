//! `show`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{Pipeline, read};
use kb_sol_views::{Tokens, TransactionReport};

use super::convert;
use crate::args::{Files, Global, Show};
use crate::idls::IdlSet;
use crate::render::TransactionView;
use crate::{Exit, output};

pub(super) fn run(global: &Global, args: Show) -> Result<Exit> {
    let print = |report: TransactionReport, tokens: &Tokens| {
        Ok(output::result(global.json, &report, TransactionView { report: &report, tokens })?)
    };
    let idls = IdlSet::read(&args.idls)?;
    if let Some(signature) =
        args.target.to_str().and_then(|text| text.parse().ok()).filter(|_| !args.target.exists())
    {
        let store = Store::open_existing(&global.database)?;
        return match TransactionReport::graph(&store, signature)? {
            Ok(graph) => {
                let mints = graph.bundle.balance_changes.iter().filter_map(|change| change.mint);
                let tokens = Tokens::read(&store, mints)?;
                let decoders = idls.with_kept(read::idls(&store)?).into_decoders();
                print(TransactionReport::decode(&store, graph, decoders)?, &tokens).map(|()| Exit::Done)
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
        print(derived.into(), &tokens)
    })
}
