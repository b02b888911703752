//! Gets a connection, runs a transaction on it, and tries again where that can help.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use diesel::connection::{AnsiTransactionManager, TransactionManager};
use diesel::result::{ConnectionError, ConnectionResult, DatabaseErrorKind, Error};
use kb_sol_engine::store::Listener;
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::dialect::Dialect;
use crate::error::{QueryError, Result};
use crate::pool::{OwnPool, Source};

const BACK_OFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(20);

pub(crate) enum Connections<'c, C: Dialect> {
    Pool(Arc<Pools<C>>),
    Lent(Arc<Mutex<&'c mut C>>),
}

/// A store's own connections.
pub(crate) struct Pools<C: Dialect> {
    main: OwnPool<C>,
    /// Where the main pool has one connection, reads would otherwise wait for its commits.
    readers: Option<OwnPool<C>>,
    /// One more reader, for revisions, because SQLite's can be compared only within a connection.
    watcher: OnceLock<OwnPool<C>>,
}

impl<C: Dialect> Pools<C> {
    /// The first connections are opened here, however long a busy server or pooler takes. A pool would give up on them
    /// after its timeout, and keep trying a wrong address until then.
    fn open(location: &str) -> ConnectionResult<Self> {
        let mut first = C::open(location)?;
        let readers =
            match first.connection.readers(location).map_err(ConnectionError::CouldntSetupConfiguration)? {
                Some(source) => {
                    let first = (source.open)(&source.location)?;
                    Some(OwnPool::new(source, Some(first)))
                }
                None => None,
            };
        let source = Source { location: location.into(), open: C::open, size: C::POOL_SIZE };
        Ok(Self { main: OwnPool::new(source, Some(first)), readers, watcher: OnceLock::new() })
    }

    fn for_reads(&self) -> &OwnPool<C> {
        self.readers.as_ref().unwrap_or(&self.main)
    }

    fn for_revisions(&self) -> &OwnPool<C> {
        self.readers.as_ref().map_or(&self.main, |readers| self.watcher.get_or_init(|| readers.single()))
    }
}

/// The last connection to a SQLite file folds the `-wal` file in, and removes it.
impl<C: Dialect> Drop for Pools<C> {
    fn drop(&mut self) {
        if let Some(readers) = &self.readers {
            self.watcher.get().into_iter().chain([readers, &self.main]).for_each(OwnPool::close);
        }
    }
}

impl<'c, C: Dialect> Connections<'c, C> {
    pub(crate) fn pool(location: &str) -> Result<Self, String> {
        Pools::open(location).map(Arc::new).map(Self::Pool).map_err(|error| error.to_string())
    }

    pub(crate) fn lent(connection: &'c mut C) -> Self {
        Self::Lent(Arc::new(Mutex::new(connection)))
    }

    pub(crate) fn write<T>(&self, mut work: impl FnMut(&mut C) -> Result<T>) -> Result<T, StoreError> {
        self.run(|conn| {
            if is_in_transaction(conn) { conn.transaction(&mut work) } else { conn.begin_write(&mut work) }
        })
    }

    pub(crate) fn read<T>(&self, mut work: impl FnMut(&mut C) -> Result<T>) -> Result<T, StoreError> {
        self.run_on(Pools::for_reads, |conn| {
            if is_in_transaction(conn) { work(conn) } else { conn.begin_read(&mut work) }
        })
    }

    /// Runs `work` outside any transaction of ours.
    pub(crate) fn run<T>(&self, work: impl FnMut(&mut C) -> Result<T>) -> Result<T, StoreError> {
        self.run_on(|pools| &pools.main, work)
    }

    fn run_on<T>(
        &self,
        choose: fn(&Pools<C>) -> &OwnPool<C>,
        mut work: impl FnMut(&mut C) -> Result<T>,
    ) -> Result<T, StoreError> {
        let mut once = |conn: &mut C| work(conn).map_err(|failure| classify(conn, failure));
        let pool = match self {
            Self::Lent(connection) => {
                return once(&mut connection.lock().unwrap_or_else(PoisonError::into_inner));
            }
            Self::Pool(pools) => &choose(pools).pool,
        };
        let attempt = || loop {
            match pool.get() {
                Ok(mut opened) => {
                    let result = once(&mut opened.connection);
                    let changed = || {
                        StoreError::new(StoreErrorKind::Contention, "the database changed while it was read")
                    };
                    return if (opened.is_outdated)() { Err(changed()) } else { result };
                }
                // Other threads are at work on the connections that there are, so the database is only busy.
                Err(_) if pool.state().connections > 0 => {}
                Err(error) => {
                    return Err(StoreError::new(
                        StoreErrorKind::ConnectionLost,
                        format!("no connection: {error}"),
                    ));
                }
            }
        };
        let log = |error: &StoreError, _| {
            if error.kind() == StoreErrorKind::ConnectionLost {
                tracing::warn!(error = error.to_string(), "lost the database; trying again");
            }
        };
        attempt.retry(BACK_OFF).sleep(std::thread::sleep).when(StoreError::is_retryable).notify(log).call()
    }

    /// A listener has a connection of its own, which a store on a lent one cannot open.
    pub(crate) fn listen(&self) -> Result<Option<Box<dyn Listener>>, StoreError> {
        match self {
            Self::Pool(pools) => C::listen(&pools.main.location),
            Self::Lent(_) => Ok(None),
        }
    }

    /// SQLite counts from the opening of a connection, so a new connection must give a new revision.
    pub(crate) fn revision(&self) -> Result<Option<String>, StoreError> {
        let Self::Pool(pools) = self else { return Ok(None) };
        let own = pools.for_revisions();
        self.run_on(Pools::for_revisions, |conn| {
            Ok(conn.names(C::REVISION)?.pop().map(|revision| format!("{} {revision}", own.opened())))
        })
    }

    pub(crate) fn has_one_writer(&self) -> bool {
        C::POOL_SIZE == 1 || matches!(self, Self::Lent(_))
    }
}

impl<C: Dialect> Clone for Connections<'_, C> {
    fn clone(&self) -> Self {
        match self {
            Self::Pool(pool) => Self::Pool(pool.clone()),
            Self::Lent(connection) => Self::Lent(connection.clone()),
        }
    }
}

fn is_in_transaction<C: Dialect>(conn: &mut C) -> bool {
    !matches!(AnsiTransactionManager::transaction_manager_status_mut(conn).transaction_depth(), Ok(None))
}

pub(crate) fn classify<C: Dialect>(conn: &mut C, failure: QueryError) -> StoreError {
    let error = match failure {
        QueryError::Classified(error) => return error,
        QueryError::Diesel(Error::RollbackErrorOnCommit { commit_error, .. }) => *commit_error,
        QueryError::Diesel(error) => error,
    };
    let kind = match &error {
        Error::DatabaseError(
            DatabaseErrorKind::ClosedConnection | DatabaseErrorKind::UnableToSendCommand,
            _,
        ) => StoreErrorKind::ConnectionLost,
        Error::DatabaseError(kind, information) => C::classify(*kind, information.as_ref()),
        _ if conn.transaction(C::ping).is_err() => StoreErrorKind::ConnectionLost,
        Error::DeserializationError(_) => return StoreError::corrupt(error),
        _ => StoreErrorKind::Unavailable,
    };
    let hint = if kind == StoreErrorKind::Schema { "; the database needs `kb-sol migrate`" } else { "" };
    StoreError::new(kind, format!("{}{hint}", error.to_string().trim()))
}
