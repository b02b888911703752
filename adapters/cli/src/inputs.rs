//! From the paths on the command line to one stream of input.

use std::iter::Peekable;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kb_sol_engine::Input;
use kb_sol_rpc::{ReadOptions, Reader};
use walkdir::{DirEntry, WalkDir};

use crate::output;

const STDIN: &str = "-";
pub(crate) const EXTENSIONS: [&str; 6] = ["json", "jsonl", "ndjson", "car", "gz", "zst"];

/// Lists every file first, so that a mistyped path stops the command before it has done anything.
pub(crate) fn read(
    paths: &[PathBuf],
    options: ReadOptions,
) -> Result<impl Iterator<Item = Result<Input>> + Send + use<>> {
    Ok(files(paths, &EXTENSIONS)?.into_iter().flat_map(move |path| {
        let (reader, error) = match open(&path, options.clone()) {
            Ok(reader) => (Some(noting_if_empty(reader, &path)), None),
            Err(error) => (None, Some(Err(error))),
        };
        reader.into_iter().flatten().map(Ok).chain(error)
    }))
}

/// The paths, with each folder's files of these extensions in its place.
pub(crate) fn files(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if path == Path::new(STDIN) || !path.metadata().with_context(|| cannot_read(path))?.is_dir() {
            files.push(path.clone());
        } else {
            files.extend(files_in(path, extensions)?);
        }
    }
    Ok(files)
}

fn noting_if_empty(reader: Reader<'static>, path: &Path) -> Peekable<Reader<'static>> {
    let mut inputs = reader.peekable();
    if inputs.peek().is_none() {
        note_empty(path);
    }
    inputs
}

/// A failed download leaves an empty file, which should not pass in silence.
pub(crate) fn note_empty(path: &Path) {
    output::message("note", format_args!("{} holds no transactions", path.display()));
}

pub(crate) fn open(path: &Path, options: ReadOptions) -> Result<Reader<'static>> {
    if path == Path::new(STDIN) {
        return Ok(Reader::new(std::io::stdin(), "stdin", options));
    }
    Reader::open(path, options).with_context(|| cannot_read(path))
}

fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let is_visible =
        |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let (mut files, mut others) = (Vec::new(), 0);
    for entry in
        WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible)
    {
        let entry = entry.with_context(|| cannot_read(folder))?;
        let extension = entry.path().extension().unwrap_or_default();
        match (
            entry.file_type().is_file(),
            extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)),
        ) {
            (true, true) => files.push(entry.into_path()),
            (true, false) => others += 1,
            (false, _) => {}
        }
    }
    if others > 0 || files.is_empty() {
        let (folder, known) = (folder.display(), extensions.join(", ."));
        output::message(
            "note",
            format_args!(
                "{folder}: reading {} and leaving out {others} not named .{known}",
                output::counted(files.len() as u64, "file")
            ),
        );
    }
    Ok(files)
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read {}", path.display())
}
