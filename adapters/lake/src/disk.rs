//! File operations that survive a crash, and that may be repeated after one.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{At, LakeError, Result};

/// The format of the lake's records.
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    record: T,
}

pub(crate) fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = unless_absent(fs::read_dir(folder)).at(folder)?.into_iter().flatten();
    entries.map(|entry| Ok(entry.at(folder)?.file_name().to_string_lossy().into_owned())).collect()
}

/// Takes a lock that ends with the file or the process. `on_wait` is called if another has it.
pub(crate) fn lock(path: &Path, on_wait: impl FnOnce()) -> Result<File> {
    path.parent().map_or(Ok(()), create_folder)?;
    let file = File::options().write(true).create(true).truncate(false).open(path).at(path)?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => {
            on_wait();
            file.lock().at(path)?;
        }
        other => other.at(path)?,
    }
    Ok(file)
}

/// Creates it and those above it, so that they outlast a loss of power.
pub(crate) fn create_folder(folder: &Path) -> Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    let parent = folder.parent().filter(|parent| !parent.as_os_str().is_empty());
    parent.map_or(Ok(()), create_folder)?;
    fs::create_dir_all(folder).at(folder)?;
    parent.map_or(Ok(()), sync_folder)
}

pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    // Windows cannot open a folder as a file.
    if cfg!(unix) { File::open(folder).and_then(|file| file.sync_all()).at(folder) } else { Ok(()) }
}

/// Nothing is synced. Doing that after a number of moves takes one write of the journal.
pub(crate) fn move_into(from: &Path, folder: &Path, name: &str) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    fs::rename(from, folder.join(name)).at(from)
}

pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = unless_absent(fs::read(path)).at(path)? else { return Ok(None) };
    let Versioned::<serde_json::Value> { format, record } = serde_json::from_slice(&bytes).at(path)?;
    if format != FORMAT {
        return Err(LakeError::LaterFormat(path.into()));
    }
    serde_json::from_value(record).at(path)
}

/// Replaces the file in one step. The caller has the lock that guards it.
pub(crate) fn write_record(path: &Path, record: &impl Serialize) -> Result<()> {
    let (draft, json) =
        (path.with_extension("new"), serde_json::to_vec(&Versioned { format: FORMAT, record }));
    let mut file = File::create(&draft).at(&draft)?;
    file.write_all(&json.at(path)?).and_then(|()| file.sync_all()).at(&draft)?;
    fs::rename(&draft, path).at(path)?;
    path.parent().map_or(Ok(()), sync_folder)
}
