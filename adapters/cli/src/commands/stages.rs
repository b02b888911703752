//! The pipeline of a command, and notes on the work that is left.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::{CoreExtractionSelectionFilter, Pipeline, ProcessingState, Stage, StoreError, read};

use super::note_if_any;
use crate::args::TableChoice;
use crate::{interrupt, output};

/// The built-in decoders and venues and the store's IDLs, registered with the store.
pub(super) fn pipeline(store: &Store<'_>, last: Option<Stage>) -> Result<Pipeline, StoreError> {
    let pipeline = kb_sol_decoders::with_stored_idls(kb_sol_decoders::pipeline().through(last), store)?;
    for own in pipeline.register(store)? {
        let note = format_args!("the {} work of {} is left to a newer version", own.stage, own.name);
        output::message("note", note);
    }
    Ok(pipeline)
}

pub(super) fn choose_tables(store: &Store<'_>, choice: TableChoice) -> Result<(), StoreError> {
    choice.list.map_or(Ok(()), |tables| kb_sol_engine::choose_tables(store, tables))
}

/// Brings candles, catalogs and counts up to date, unless Ctrl-C is pressed.
pub(super) fn refresh(store: &Store<'_>, pipeline: &Pipeline) -> Result<()> {
    while !interrupt::is_requested() && pipeline.refresh(store)? {}
    Ok(())
}

/// A listing that is out of date must say so.
pub(super) fn note_if_behind(store: &Store<'_>, last: Stage) -> Result<()> {
    note_if_unextracted(store)?;
    if read::has_pending_work(store, last)? {
        let note = format_args!("there is pending work, which `kb-sol {}` does", command_of(last));
        output::message("note", note);
    }
    Ok(())
}

pub(super) fn note_if_unextracted(store: &Store<'_>) -> Result<()> {
    let mut pending = CoreExtractionSelectionFilter::default();
    pending.state = Some(ProcessingState::Pending);
    note_if_any(store, pending, "some transactions are left out until `kb-sol extract` has run")?;
    note_if_unfilled(store)
}

pub(super) fn note_if_unfilled(store: &Store<'_>) -> Result<()> {
    if read::has_unfilled(store)? {
        let note = "some transactions were stored with fewer tables; `kb-sol extract` fills in those that have their document";
        output::message("note", note);
    }
    Ok(())
}

pub(super) fn command_of(stage: Stage) -> &'static str {
    match stage {
        Stage::CoreExtraction => "extract",
        Stage::Decode => "decode",
        _ => "materialize",
    }
}
