//! `export`.

use std::io;

use anyhow::{Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::{CoreExtractionSelectionFilter, RawTransaction, export};
use serde::Serialize;

use super::tally;
use crate::args::{Export, Global};
use crate::output::{self, JsonLines, Problems};
use crate::{Exit, export_file, interrupt};

#[derive(Default, Serialize)]
pub(super) struct Counts {
    pub(super) exported: u64,
    pub(super) skipped: u64,
}

pub(super) fn run(global: &Global, args: &Export) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let filter = args.selection.filter();
    let Some(path) = args.output.as_ref().filter(|path| path.as_os_str() != "-") else {
        let mut out = JsonLines::new();
        let counts = write_lines(&store, &filter, |_| true, |line| out.line(line))?;
        out.finish()?;
        return Ok(Exit::after(counts.skipped));
    };

    // Ending on an error, and not at the signal, removes the unfinished file.
    interrupt::install()?;
    let counts = export_file::create(path, |out| {
        write_lines(&store, &filter, |_| true, |line| writeln!(out, "{line}"))
    })?;
    let text = tally(&[(counts.exported, "written"), (counts.skipped, "skipped")]);
    output::result(global.json, &counts, format_args!("Export: {text}."))?;
    Ok(Exit::after(counts.skipped))
}

pub(super) fn write_lines(
    store: &Store<'_>,
    filter: &CoreExtractionSelectionFilter,
    is_wanted: impl Fn(&RawTransaction) -> bool,
    mut write: impl FnMut(&str) -> io::Result<()>,
) -> Result<Counts> {
    let (mut counts, progress) = (Counts::default(), output::progress("exporting"));
    let problems = Problems::new("`kb-sol status` counts archived and purged documents");
    let mut written = Ok(());
    export(store, filter, &mut |raw, line| {
        match line {
            _ if !is_wanted(raw) => {}
            Ok(line) => written = write(&line).map(|()| counts.exported += 1),
            Err(cause) => {
                problems.report("skipped", format_args!("{}: {}", raw.signature, cause.message));
                counts.skipped += 1;
            }
        }
        progress.inc(1);
        written.is_ok() && !interrupt::is_requested() && !output::is_closed()
    })?;
    written?;
    ensure!(!interrupt::is_requested(), "interrupted, so no file was made");
    Ok(counts)
}
