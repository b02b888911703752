//! Gets a connection, runs a transaction on it, and tries again where that can help.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use backon::{BlockingRetryable, ExponentialBuilder};
use diesel::connection::{AnsiTransactionManager, TransactionManager};
use diesel::result::{DatabaseErrorKind, Error};
use kb_sol_engine::store::Listener;
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::dialect::Dialect;
use crate::error::{QueryError, Result};
use crate::pool::{self, OwnPool};

const BACK_OFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(10))
    .with_max_delay(Duration::from_secs(2))
    .with_max_times(20);

pub(crate) enum Connections<'c, C: Dialect> {
    Pool(Arc<OwnPool<C>>),
    Lent(Arc<Mutex<&'c mut C>>),
}

impl<'c, C: Dialect> Connections<'c, C> {
    pub(crate) fn pool(url: &str) -> Result<Self, String> {
        pool::build(url, C::POOL_SIZE, C::open)
            .map(Arc::new)
            .map(Self::Pool)
            .map_err(|error| error.to_string())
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
        self.run(|conn| if is_in_transaction(conn) { work(conn) } else { conn.begin_read(&mut work) })
    }

    /// Runs `work` outside any transaction of ours.
    pub(crate) fn run<T>(&self, mut work: impl FnMut(&mut C) -> Result<T>) -> Result<T, StoreError> {
        let mut once = |conn: &mut C| work(conn).map_err(|failure| classify(conn, failure));
        let pool = match self {
            Self::Lent(connection) => {
                return once(&mut connection.lock().unwrap_or_else(PoisonError::into_inner));
            }
            Self::Pool(own) => &own.pool,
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
            Self::Pool(pool) => C::listen(&pool.location),
            Self::Lent(_) => Ok(None),
        }
    }

    /// SQLite counts from the opening of a connection, so a new connection must give a new revision.
    pub(crate) fn revision(&self) -> Result<Option<String>, StoreError> {
        let Self::Pool(own) = self else { return Ok(None) };
        self.run(|conn| {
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
