//! `canonical` and `bundle`, which need no database.

use std::num::NonZeroUsize;

use anyhow::Result;
use kb_sol_engine::{BlockContext, CanonicalTransaction, ExtractionBundle, Multiplier, Sighting};
use kb_sol_rpc::{Reading, read_in_parallel};

use crate::args::Files;
use crate::output::{self, JsonLines};
use crate::{Exit, inputs};

pub(super) fn canonical(files: &Files) -> Result<Exit> {
    print_lines(files, |sighting| Ok(sighting.transaction.to_json()))
}

pub(super) fn bundle(files: &Files) -> Result<Exit> {
    print_lines(files, |sighting| {
        extract(sighting.transaction).map(|bundle| serde_json::to_string(&bundle).expect("a bundle is JSON"))
    })
}

pub(super) fn each_bundle(
    files: &Files,
    mut print: impl FnMut(ExtractionBundle, BlockContext, &[Multiplier]) -> Result<()>,
) -> Result<Exit> {
    each_converted(
        files,
        |sighting| Ok((extract(sighting.transaction)?, sighting.context, sighting.multipliers)),
        |(bundle, context, multipliers)| print(bundle, context, &multipliers),
    )
}

/// What to print for a transaction, or why it failed.
type Converted<T> = Result<T, String>;

fn extract(transaction: CanonicalTransaction) -> Converted<ExtractionBundle> {
    let signature = *transaction.signature();
    transaction.extract().map_err(|error| format!("{signature}: {error} ({})", error.code()))
}

fn print_lines(files: &Files, convert: fn(Sighting) -> Converted<String>) -> Result<Exit> {
    let mut out = JsonLines::new();
    let exit = each_converted(files, convert, |line| Ok(out.line(&line)?))?;
    out.finish()?;
    Ok(exit)
}

/// Converts on every core, and prints in the order of the input.
fn each_converted<T: Send + 'static>(
    files: &Files,
    convert: fn(Sighting) -> Converted<T>,
    mut print: impl FnMut(T) -> Result<()>,
) -> Result<Exit> {
    let (paths, options) = (inputs::files(&files.paths, &inputs::EXTENSIONS)?, files.options());
    let readers = paths.clone().into_iter().map(move |path| inputs::open(&path, options.clone()));
    let jobs = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
    let mut failures = 0;
    let mut fail = |label, text: String| {
        output::message(label, text);
        failures += 1;
    };
    for reading in read_in_parallel(readers, jobs, convert) {
        match reading {
            Reading::Done(Ok(converted)) => print(converted)?,
            Reading::Done(Err(failure)) => fail("failed", failure),
            Reading::Refused(refusal) => fail("refused", refusal.to_string()),
            Reading::Unopened(error) => fail("refused", format!("{error:#}")),
            Reading::Empty(position) => inputs::note_empty(&paths[position]),
            _ => {}
        }
        if output::is_closed() {
            break;
        }
    }
    Ok(Exit::after(failures))
}
