//! `export`.

use std::io;

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::RawTransaction;
use kb_sol_engine::internal::{Pager, export_batch};
use serde::Serialize;

use super::tally;
use crate::args::{Export, Global};
use crate::output::{self, JsonLines, Problems};
use crate::{Exit, export_file};

#[derive(Default, Serialize)]
pub(super) struct Counts {
    pub(super) exported: u64,
    pub(super) skipped: u64,
}

pub(super) fn run(global: &Global, args: &Export) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let pager = Pager::new(args.selection.filter());
    let Some(path) = args.output.as_ref().filter(|path| path.as_os_str() != "-") else {
        let mut out = JsonLines::new();
        let counts = write_lines(&store, pager, |_| true, |line| out.line(line))?;
        out.finish()?;
        return Ok(Exit::after(counts.skipped));
    };

    let counts = export_file::create(path, |out| {
        write_lines(&store, pager, |_| true, |line| writeln!(out, "{line}"))
    })?;
    let text = tally(&[(counts.exported, "written"), (counts.skipped, "skipped")]);
    output::result(global.json, &counts, format_args!("Export: {text}."))?;
    Ok(Exit::after(counts.skipped))
}

pub(super) fn write_lines(
    store: &Store<'_>,
    mut pager: Pager,
    is_wanted: impl Fn(&RawTransaction) -> bool,
    mut write: impl FnMut(&str) -> io::Result<()>,
) -> Result<Counts> {
    let (mut counts, progress) = (Counts::default(), output::progress("exporting"));
    let problems = Problems::new("`kb-sol status` counts archived and purged documents");
    while let Some(mut batch) = pager.next(store)? {
        batch.retain(&is_wanted);
        for (raw, line) in batch.iter().zip(export_batch(store, &batch)?) {
            match line {
                Ok(line) => counts.exported += write(&line).map(|()| 1)?,
                Err(cause) => {
                    problems.report("skipped", format_args!("{}: {}", raw.signature, cause.message));
                    counts.skipped += 1;
                }
            }
        }
        progress.inc(batch.len() as u64);
    }
    Ok(counts)
}
