//! Gets a connection, runs a transaction on it, and tries again where that can help.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use diesel::connection::{AnsiTransactionManager, TransactionManager};
use diesel::r2d2::{self, ConnectionManager, CustomizeConnection, Pool, R2D2Connection};
use diesel::result::{DatabaseErrorInformation, DatabaseErrorKind, Error};
use diesel::{Connection, QueryResult};
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::error::{Failure, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const RETRIES: usize = 20;

/// What differs between the backends, apart from their SQL.
pub(crate) trait Dialect:
    R2D2Connection + Connection<TransactionManager = AnsiTransactionManager> + 'static
{
    const POOL_SIZE: u32;

    /// Prepares one of our own connections.
    fn configure(&mut self) -> QueryResult<()>;

    /// Runs an outermost transaction that writes.
    fn begin_write<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T>;

    /// Runs an outermost transaction whose reads all see one snapshot.
    fn begin_read<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T>;

    fn classify(kind: DatabaseErrorKind, information: &dyn DatabaseErrorInformation) -> StoreErrorKind;
}

pub(crate) enum Connections<'c, C: Dialect> {
    Pool(Pool<ConnectionManager<C>>),
    Lent(Arc<Mutex<&'c mut C>>),
}

impl<'c, C: Dialect> Connections<'c, C> {
    pub(crate) fn pool(url: &str) -> std::result::Result<Self, String> {
        // The pool would keep trying a wrong address until its time-out.
        C::establish(url).map_err(|error| error.to_string())?;
        let pool = Pool::builder()
            .max_size(C::POOL_SIZE)
            .min_idle(Some(1))
            .max_lifetime(None)
            .connection_timeout(Duration::from_secs(3))
            .error_handler(Box::new(r2d2::NopErrorHandler))
            .connection_customizer(Box::new(Configure));
        // An in-memory database lasts only as long as its one connection.
        let pool = if C::POOL_SIZE == 1 { pool.idle_timeout(None) } else { pool };
        pool.build(ConnectionManager::new(url)).map(Self::Pool).map_err(|error| error.to_string())
    }

    pub(crate) fn lent(connection: &'c mut C) -> Self {
        Self::Lent(Arc::new(Mutex::new(connection)))
    }

    pub(crate) fn write<T>(&self, work: impl Fn(&mut C) -> Result<T>) -> std::result::Result<T, StoreError> {
        self.run(
            |conn| if is_in_transaction(conn) { conn.transaction(&work) } else { conn.begin_write(&work) },
        )
    }

    pub(crate) fn read<T>(&self, work: impl Fn(&mut C) -> Result<T>) -> std::result::Result<T, StoreError> {
        self.run(|conn| if is_in_transaction(conn) { work(conn) } else { conn.begin_read(&work) })
    }

    /// Runs `work` outside any transaction of ours.
    pub(crate) fn run<T>(&self, work: impl Fn(&mut C) -> Result<T>) -> std::result::Result<T, StoreError> {
        let once = |conn: &mut C| work(conn).map_err(|failure| classify(conn, failure));
        let pool = match self {
            Self::Lent(connection) => {
                return once(&mut connection.lock().unwrap_or_else(PoisonError::into_inner));
            }
            Self::Pool(pool) => pool,
        };
        let mut pauses =
            std::iter::successors(Some(FIRST_PAUSE), |pause| Some(LONGEST_PAUSE.min(*pause * 2)))
                .take(RETRIES);
        loop {
            let result = match pool.get() {
                Ok(mut connection) => once(&mut connection),
                // Other threads have all the connections, so the database is working.
                Err(_) if pool.state().connections == pool.max_size() => continue,
                Err(error) => {
                    Err(StoreError::new(StoreErrorKind::ConnectionLost, format!("no connection: {error}")))
                }
            };
            match (result, pauses.next()) {
                (Err(error), Some(pause)) if error.is_retryable() => {
                    if error.kind() == StoreErrorKind::ConnectionLost {
                        tracing::warn!(error = error.to_string(), "lost the database; trying again");
                    }
                    std::thread::sleep(pause);
                }
                (result, _) => return result,
            }
        }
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

fn classify<C: Dialect>(conn: &mut C, failure: Failure) -> StoreError {
    let error = match failure {
        Failure::Classified(error) => return error,
        Failure::Diesel(Error::RollbackErrorOnCommit { commit_error, .. }) => *commit_error,
        Failure::Diesel(error) => error,
    };
    let kind = match &error {
        Error::DatabaseError(
            DatabaseErrorKind::ClosedConnection | DatabaseErrorKind::UnableToSendCommand,
            _,
        ) => StoreErrorKind::ConnectionLost,
        Error::DatabaseError(kind, information) => C::classify(*kind, information.as_ref()),
        // A connection that breaks during COPY is reported as a fault of serialization.
        _ if conn.ping().is_err() => StoreErrorKind::ConnectionLost,
        Error::DeserializationError(_) => return crate::error::corrupt(error),
        _ => StoreErrorKind::Unavailable,
    };
    let hint = if kind == StoreErrorKind::Schema { "; the database needs `kb-sol migrate`" } else { "" };
    StoreError::new(kind, format!("{}{hint}", error.to_string().trim()))
}

#[derive(Debug)]
struct Configure;

impl<C: Dialect> CustomizeConnection<C, r2d2::Error> for Configure {
    fn on_acquire(&self, conn: &mut C) -> std::result::Result<(), r2d2::Error> {
        conn.configure().map_err(r2d2::Error::QueryError)
    }
}
