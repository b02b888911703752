//! `ingest`: files.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::Result;
use kb_sol_engine::IngestOptions;
use kb_sol_runtime::Indexer;

use super::indexing::{self, Finished, Watch};
use super::{extract, input_counts};
use crate::args::{Global, Ingest};
use crate::{Exit, inputs, interrupt, output};

pub(super) fn run(global: &Global, args: Ingest) -> Result<Exit> {
    let inputs = inputs::read(&args.files.paths, args.files.options().with_commitment(args.commitment))?;
    let (unopened, problems) = (Arc::new(AtomicU64::new(0)), input_counts::problems());
    let counter = unopened.clone();
    let report = move |error: &anyhow::Error| {
        problems.report("refused", format_args!("{error:#}"));
        counter.fetch_add(1, Ordering::Relaxed);
    };
    let mut options = IngestOptions::default();
    options.replace = args.replace;
    let indexer = Indexer::builder()
        .source(inputs.filter_map(move |input| input.inspect_err(&report).ok()))
        .filter(args.keys.with_votes(!args.no_votes))
        .ingest_options(options);

    let (last, tables) = args.through.extent();
    let extent = (last.filter(|_| !args.no_extract), tables);
    let Finished { store, mut counts, .. } = indexing::run(global, indexer, extent, Watch::Files)?;
    counts.unobtained += unopened.load(Ordering::Relaxed);
    if let Some(extraction) = &counts.extraction {
        extract::note_earlier_failures(&store, extraction.failed)?;
    }
    output::result(global.json, &counts, &counts)?;
    interrupt::say_how_to_go_on("run the same command again; it passes over what is stored");
    Ok(Exit::after(counts.failures()))
}
