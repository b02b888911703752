//! What a user names a database by. A URL may hold a password, so no message repeats it.

use kb_sol_engine::{StoreError, StoreErrorKind};

#[derive(Clone, Copy)]
pub(crate) enum Location<'a> {
    Postgres(&'a str),
    Sqlite(&'a str),
}

impl<'a> Location<'a> {
    pub(crate) fn parse(text: &'a str) -> Result<Self, StoreError> {
        match text.split_once("://") {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(text)),
            Some(("sqlite", path)) if !path.is_empty() => Ok(Self::Sqlite(path)),
            None if !text.is_empty() && !looks_like_credentials(text) => Ok(Self::Sqlite(text)),
            _ => Err(StoreError::new(
                StoreErrorKind::Unavailable,
                "name the database by a postgres:// URL or by the path of a SQLite file",
            )),
        }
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

/// A libpq keyword string or a mistyped URL would otherwise become a file that is named after a password.
fn looks_like_credentials(text: &str) -> bool {
    ["host=", "dbname=", "password=", "postgres:", "postgresql:"].iter().any(|word| text.contains(word))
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
