//! `export`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use kb_sol_diesel::Store;
use kb_sol_engine::internal::{Pager, export_batch};
use serde::Serialize;

use super::tally;
use crate::Exit;
use crate::args::{Export, Global};
use crate::output::{self, JsonLines, Problems};

#[derive(Default, Serialize)]
struct Counts {
    exported: u64,
    skipped: u64,
}

pub(super) fn run(global: &Global, args: &Export) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let pager = Pager::new(args.selection.filter());
    let Some(path) = &args.output else {
        let mut out = JsonLines::new();
        let counts = export(&store, pager, |line| out.line(line))?;
        out.finish()?;
        return Ok(Exit::after(counts.skipped));
    };

    let file = File::create_new(path).with_context(|| format!("cannot create {}", path.display()))?;
    // Half an export would pass for a whole one.
    let counts = to_file(&store, pager, path, &file).inspect_err(|_| drop(std::fs::remove_file(path)))?;
    let text = tally(&[(counts.exported, "written"), (counts.skipped, "skipped")]);
    output::result(global.json, &counts, format_args!("Export: {text}."))?;
    Ok(Exit::after(counts.skipped))
}

fn to_file(store: &Store<'_>, pager: Pager, path: &Path, file: &File) -> Result<Counts> {
    let write = |out: &mut dyn Write| export(store, pager, |line| writeln!(out, "{line}"));
    let mut buffered = BufWriter::new(file);
    let counts = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gz") => {
            let mut out = flate2::write::GzEncoder::new(&mut buffered, flate2::Compression::default());
            write(&mut out).and_then(|counts| Ok(out.finish().map(|_| counts)?))
        }
        Some("zst") => {
            let mut out = zstd::Encoder::new(&mut buffered, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            write(&mut out).and_then(|counts| Ok(out.finish().map(|_| counts)?))
        }
        _ => write(&mut buffered),
    }?;
    buffered.flush()?;
    file.sync_all()?;
    Ok(counts)
}

fn export(
    store: &Store<'_>,
    mut pager: Pager,
    mut write: impl FnMut(&str) -> io::Result<()>,
) -> Result<Counts> {
    let (mut counts, progress) = (Counts::default(), output::progress("exporting"));
    let problems = Problems::new("`kb-sol verify` lists damaged documents");
    while let Some(batch) = pager.next(store)? {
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
