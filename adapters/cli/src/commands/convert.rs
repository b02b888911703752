//! `canonical` and `bundle`, which need no database.

use anyhow::Result;
use kb_sol_engine::{ExtractionBundle, Multiplier, Sighting};

use crate::args::Files;
use crate::output::{self, JsonLines};
use crate::{Exit, inputs};

pub(super) fn canonical(files: &Files) -> Result<Exit> {
    let mut out = JsonLines::new();
    let exit =
        each_sighting(files, |sighting| Ok(out.line(&sighting.transaction.to_json()).map(|()| true)?))?;
    out.finish()?;
    Ok(exit)
}

pub(super) fn bundle(files: &Files) -> Result<Exit> {
    let mut out = JsonLines::new();
    let exit = each_bundle(files, |bundle, _, _| Ok(out.value(&bundle)?))?;
    out.finish()?;
    Ok(exit)
}

pub(super) fn each_bundle(
    files: &Files,
    mut print: impl FnMut(ExtractionBundle, kb_sol_engine::BlockContext, &[Multiplier]) -> Result<()>,
) -> Result<Exit> {
    each_sighting(files, |sighting| {
        let signature = *sighting.transaction.signature();
        match sighting.transaction.extract() {
            Ok(bundle) => print(bundle, sighting.context, &sighting.multipliers).map(|()| true),
            Err(error) => {
                output::message("failed", format_args!("{signature}: {error} ({})", error.code()));
                Ok(false)
            }
        }
    })
}

/// `handle` says whether all went well with the sighting.
fn each_sighting(files: &Files, mut handle: impl FnMut(Sighting) -> Result<bool>) -> Result<Exit> {
    let mut failures = 0;
    for input in inputs::read(&files.paths, files.options())? {
        match input.and_then(|input| Ok(input?)) {
            Ok(sighting) => failures += u64::from(!handle(sighting)?),
            Err(refusal) => {
                output::message("refused", format_args!("{refusal:#}"));
                failures += 1;
            }
        }
        if output::is_closed() {
            break;
        }
    }
    Ok(Exit::after(failures))
}
