//! Writes an export so that a file under its name is always whole and on disk.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// Creates `path`, compressed as its name says, with what `write` writes. It never replaces a file.
pub(crate) fn create<T>(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<T>) -> Result<T> {
    let cannot_create = || format!("cannot create {}", path.display());
    ensure!(!path.exists(), "{}: it exists", cannot_create());
    let absolute = std::path::absolute(path)?;
    let folder = absolute.parent().with_context(cannot_create)?;
    let draft = tempfile::Builder::new()
        .prefix("kb-sol-")
        .suffix(".partial")
        .make_in(folder, |path| File::create_new(path));
    let draft = draft.with_context(cannot_create)?;

    let mut buffered = BufWriter::new(draft.as_file());
    let result = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("gz") => {
            let mut out = flate2::write::GzEncoder::new(&mut buffered, flate2::Compression::default());
            write(&mut out).and_then(|result| Ok(out.finish().map(|_| result)?))
        }
        Some("zst") => {
            let mut out = zstd::Encoder::new(&mut buffered, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            out.include_checksum(true)?;
            write(&mut out).and_then(|result| Ok(out.finish().map(|_| result)?))
        }
        _ => write(&mut buffered),
    }?;
    buffered.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    draft.persist_noclobber(path).with_context(cannot_create)?;
    // The name is on disk only once its folder is.
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(result)
}
