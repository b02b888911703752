//! The handle that users hold, and how it is opened.

use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::connections::Connections;
use crate::location::Location;

/// A kb-sol database.
///
/// A `Store<'static>` owns a pool. It is cheap to clone and can be shared between threads, and it retries for
/// about a minute after a lost connection or a deadlock.
///
/// A store on a lent connection nests its writes in your transaction, if one is open. It never retries, because
/// only you can start that transaction again.
#[derive(Clone)]
pub struct Store<'c>(pub(crate) Backend<'c>);

#[derive(Clone)]
pub(crate) enum Backend<'c> {
    #[cfg(feature = "postgres")]
    Postgres(Connections<'c, diesel::PgConnection>),
    #[cfg(feature = "sqlite")]
    Sqlite(Connections<'c, diesel::SqliteConnection>),
}

/// Compiles `$body` once for each backend.
macro_rules! on_backend {
    ($store:expr, |$db:ident| $body:expr) => {
        match &$store.0 {
            #[cfg(feature = "postgres")]
            $crate::store::Backend::Postgres($db) => $body,
            #[cfg(feature = "sqlite")]
            $crate::store::Backend::Sqlite($db) => $body,
        }
    };
}

impl Store<'static> {
    /// Opens a `postgres://` URL or a SQLite file, which it creates if need be, and migrates it.
    pub fn open(database: &str) -> Result<Self, StoreError> {
        let store = Self::open_unmigrated(database)?;
        store.migrate()?;
        Ok(store)
    }

    /// The same, but it leaves the schema to [`migrate`](Self::migrate).
    pub fn open_unmigrated(database: &str) -> Result<Self, StoreError> {
        Self::pooled(Location::parse(database)?)
    }

    /// Opens a database that exists, and changes nothing in it.
    pub fn open_existing(database: &str) -> Result<Self, StoreError> {
        let store = Self::open_unchecked(database)?;
        store.refuse_newer_schema()?;
        Ok(store)
    }

    /// The same for a database of any release, of which only the schema's health may be asked.
    pub fn open_unchecked(database: &str) -> Result<Self, StoreError> {
        match Location::parse(database)? {
            Location::Sqlite(path) if !std::path::Path::new(path).exists() => {
                Err(StoreError::new(StoreErrorKind::Unavailable, format!("there is no database at {path}")))
            }
            location => Self::pooled(location),
        }
    }

    fn pooled(location: Location<'_>) -> Result<Self, StoreError> {
        let backend = match location {
            #[cfg(feature = "postgres")]
            Location::Postgres(url) => Connections::pool(url).map(Backend::Postgres),
            #[cfg(feature = "sqlite")]
            Location::Sqlite(path) => Connections::pool(path).map(Backend::Sqlite),
            #[cfg(not(all(feature = "postgres", feature = "sqlite")))]
            _ => Err("this build of kb-sol-diesel lacks the feature for that database".to_owned()),
        };
        backend.map(Self).map_err(|cause| location.cannot_open(&cause))
    }
}

impl<'c> Store<'c> {
    /// Works on your connection. Call [`migrate`](Self::migrate) once before the first write.
    #[cfg(feature = "postgres")]
    pub fn on_postgres(connection: &'c mut diesel::PgConnection) -> Result<Self, StoreError> {
        let store = Self(Backend::Postgres(Connections::lent(connection)));
        store.refuse_newer_schema()?;
        Ok(store)
    }

    /// Works on your connection, which must have `PRAGMA foreign_keys = ON`: rows are deleted by cascade.
    /// Call [`migrate`](Self::migrate) once before the first write.
    #[cfg(feature = "sqlite")]
    pub fn on_sqlite(connection: &'c mut diesel::SqliteConnection) -> Result<Self, StoreError> {
        let connections = Connections::lent(connection);
        connections.read(crate::sqlite::require_foreign_keys)?;
        let store = Self(Backend::Sqlite(connections));
        store.refuse_newer_schema()?;
        Ok(store)
    }
}

impl std::fmt::Debug for Store<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Store").finish_non_exhaustive()
    }
}
