//! Opens a SQLite file, also for a user who may only read it.
//!
//! Any connection to a file in WAL mode creates `-wal` and `-shm` beside it. That fails in a read-only folder. Elsewhere
//! a user who cannot write the file cannot remove those two either, and they then lock its owner out. So such a user
//! joins the files of a running writer, or else reads the file as immutable for as long as it really stays the same.

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};

use crate::pool::{Opened, Source};

/// A batch dirties some 70 MB of pages in a large store. Those that outgrow the cache are written twice.
///
/// Each insert that runs a trigger copies its pages to a journal of its own, which costs three times as much in a file.
const SETTINGS: &str = "PRAGMA busy_timeout = 15000; PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -102400; \
                        PRAGMA temp_store = MEMORY";

pub(super) fn open(name: &str) -> ConnectionResult<Opened<SqliteConnection>> {
    // SQLite keeps its own files beside a link's target.
    let Some(path) = fs::canonicalize(name).ok().filter(|path| !path.ancestors().take(2).all(is_writable))
    else {
        return Ok(Opened { connection: establish(name)?, is_outdated: Box::new(|| false) });
    };
    let state = FileState::of(&path);
    let uri = format!("file:{}", percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
    if state.has_journal || state.wal_bytes.is_some() && state.has_shm {
        let connection = establish(&format!("{uri}?mode=ro&readonly_shm=1"))?;
        return Ok(Opened { connection, is_outdated: Box::new(|| false) });
    }
    if state.wal_bytes > Some(0) {
        let cause = "its -wal file has no -shm file; open it once as a user who may write it and its folder";
        return Err(ConnectionError::BadConnection(cause.into()));
    }
    let connection = establish(&format!("{uri}?mode=ro&immutable=1"))?;
    Ok(Opened { connection, is_outdated: Box::new(move || FileState::of(&path) != state) })
}

/// Connections that only read the file, and so go on while another commits.
pub(super) fn readers(name: &str) -> Source<SqliteConnection> {
    /// Each commit of another connection empties the cache, so a large one would only take memory.
    const READER_SETTINGS: &str =
        "PRAGMA query_only = ON; PRAGMA cache_size = -8192; PRAGMA temp_store = FILE";
    let open = |name: &str| {
        let mut opened = open(name)?;
        opened
            .connection
            .batch_execute(READER_SETTINGS)
            .map_err(ConnectionError::CouldntSetupConfiguration)?;
        Ok(opened)
    };
    // They are opened as they are needed, and the working directory may have changed by then.
    let absolute = std::path::absolute(name).ok().filter(|_| !name.starts_with("file:"));
    Source { location: absolute.as_deref().and_then(Path::to_str).unwrap_or(name).into(), open, size: 8 }
}

fn establish(name: &str) -> ConnectionResult<SqliteConnection> {
    let mut connection = SqliteConnection::establish(name)?;
    connection.batch_execute(SETTINGS).map_err(ConnectionError::CouldntSetupConfiguration)?;
    Ok(connection)
}

/// Trying to open it would not do: closing any descriptor of a file drops this process's locks on it.
#[cfg(unix)]
fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

#[cfg(not(unix))]
fn is_writable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_dir() || !file.permissions().readonly())
}

/// What a writer cannot help changing.
#[derive(PartialEq)]
struct FileState {
    size_and_time: Option<(u64, Option<SystemTime>)>,
    wal_bytes: Option<u64>,
    has_shm: bool,
    has_journal: bool,
}

impl FileState {
    fn of(path: &Path) -> Self {
        let file = |suffix: &str| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            fs::metadata(name).ok()
        };
        Self {
            size_and_time: file("").map(|file| (file.len(), file.modified().ok())),
            wal_bytes: file("-wal").map(|wal| wal.len()),
            has_shm: file("-shm").is_some(),
            has_journal: file("-journal").is_some(),
        }
    }
}
