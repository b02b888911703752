//! What a user names a database by. A URL may hold a password, so no message repeats it.

use std::path::Path;

use kb_sol_engine::{StoreError, StoreErrorKind};

#[derive(Clone, Copy)]
pub(crate) enum Location<'a> {
    Postgres(&'a str),
    Sqlite(&'a str),
}

impl<'a> Location<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, StoreError> {
        let path = match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => return Ok(Self::Postgres(text)),
            Some(("sqlite", path)) => Some(path),
            Some(_) => None,
            None => Some(text),
        };
        path.filter(|path| !path.is_empty() && !is_connection_string(path)).map(Self::Sqlite).ok_or_else(|| {
            let message = "name the database by a postgres:// URL or by the path of a SQLite file, in a folder \
                           that exists; put ./ before a file name that looks like a connection string";
            StoreError::new(StoreErrorKind::Unavailable, message)
        })
    }

    pub(crate) fn cannot_open(self, cause: &str) -> StoreError {
        let message = match self {
            Self::Sqlite(path) => format!("cannot open {path}: {cause}"),
            Self::Postgres(url) => {
                format!("cannot connect to PostgreSQL: {}", without_passwords(cause.trim(), url))
            }
        };
        StoreError::new(StoreErrorKind::Unavailable, message)
    }
}

/// Another client's way to name a database, or a mistyped URL, would otherwise become a file that is named after a
/// password, or an error that quotes it.
fn is_connection_string(text: &str) -> bool {
    // SQLite's own URIs have options after the path.
    let text =
        text.strip_prefix("file:").map_or(text, |uri| uri.split_once('?').map_or(uri, |(path, _)| path));
    let path = Path::new(text);
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if path.exists() || folder.is_some_and(|folder| folder.is_dir() && !text.starts_with("//")) {
        return false;
    }
    let lowercase = text.to_ascii_lowercase().replace(' ', "");
    let keywords = ["host=", "dbname=", "password=", "pwd=", "postgres:", "postgresql:"];
    if keywords.iter().any(|keyword| lowercase.contains(keyword)) {
        return true;
    }
    if folder.is_some() {
        return text.contains(['@', '=']);
    }
    let follows = |first, second| text.split_once(first).is_some_and(|(_, rest)| rest.contains(second));
    let is_named_as_sqlite =
        [".db", ".db3", ".sqlite", ".sqlite3"].iter().any(|end| lowercase.ends_with(end));
    (follows(':', '@') || follows('?', '=')) && !is_named_as_sqlite
}

fn without_passwords(message: &str, url: &str) -> String {
    let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
    let in_user_part =
        rest.rsplit_once('@').and_then(|(user, _)| user.split_once(':')).map(|(_, password)| password);
    let in_query = rest.split("password=").skip(1).filter_map(|value| value.split('&').next());
    let mut message = message.to_owned();
    for password in in_user_part.into_iter().chain(in_query).filter(|password| !password.is_empty()) {
        // libpq cuts the URL at these, and then quotes the pieces as a host, a port or a database.
        if password.contains(['@', '/', '?']) {
            return "the password in the URL has @, / or ? in it, which must be written as %40, %2F and %3F"
                .into();
        }
        message = message.replace(password, "***");
    }
    message
}
