//! What differs between the backends.

use std::time::Duration;

use diesel::connection::AnsiTransactionManager;
use diesel::r2d2::R2D2Connection;
use diesel::result::{DatabaseErrorInformation, DatabaseErrorKind};
use diesel::{Connection, ConnectionResult, QueryResult};
use diesel_migrations::EmbeddedMigrations;
use kb_sol_engine::store::{ColumnType, Listener, Lock};
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::entities::statement::Statement;
use crate::entities::values::AnyRow;
use crate::error::Result;
use crate::pool::{Opened, Source};

pub(crate) trait Dialect:
    R2D2Connection + Connection<TransactionManager = AnsiTransactionManager> + 'static
{
    const NAME: &str;
    const POOL_SIZE: u32;
    const MIGRATIONS: EmbeddedMigrations;
    /// The text of each migration, in order.
    const MIGRATION_SQL: &[&str];

    /// Whether a statement is sent once with all its rows, and not once for each.
    const TAKES_ALL_ROWS: bool;
    const NOW: &str;
    const ID_TYPE: &str;
    /// What follows a query that locks its rows.
    const ROW_LOCK: &str;
    // These give text, under the column name `name`.
    const SERVER_VERSION: &str;
    const CURRENT_SCHEMA: &str;
    /// It changes with every commit that this connection can see.
    const REVISION: &str;
    const OBJECT_NAMES: &str;
    /// Each as `table.column`.
    const COLUMN_NAMES: &str;

    fn type_name(kind: ColumnType) -> &'static str;

    /// The expression that reads `column` as one of the types that are exchanged.
    fn output(kind: ColumnType, column: String) -> String;

    fn fetch(&mut self, statement: &Statement<'_>) -> Result<Vec<AnyRow>>;

    /// Gives how many rows it changed.
    fn run(&mut self, statement: &Statement<'_>) -> Result<usize>;

    /// The text in the column `name` of each row.
    fn names(&mut self, query: &str) -> QueryResult<Vec<String>>;

    /// Holds until the transaction ends.
    fn lock(&mut self, lock: Lock, is_shared: bool) -> QueryResult<()>;

    /// Stops statements that outlast `limit`, until the transaction ends or it is lifted with `None`.
    fn limit_time(&mut self, limit: Option<Duration>) -> QueryResult<()>;

    /// Wakes the listeners when the transaction commits.
    fn notify_listeners(&mut self) -> QueryResult<()> {
        Ok(())
    }

    /// Gives `None` where commits cannot be heard of.
    fn listen(_location: &str) -> Result<Option<Box<dyn Listener>>, StoreError> {
        Ok(None)
    }

    /// Opens one of our own connections.
    fn open(location: &str) -> ConnectionResult<Opened<Self>>;

    /// Where reads get connections of their own, given this one to `location`. With `None` they share the writers'.
    fn readers(&mut self, _location: &str) -> QueryResult<Option<Source<Self>>> {
        Ok(None)
    }

    /// Fails unless the database can store any Unicode text.
    fn require_unicode(&mut self) -> Result<()> {
        Ok(())
    }

    /// Runs `work`, within the caller's transaction, with the schema of kb-sol's tables as the only one in sight.
    fn in_own_schema<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self)
    }

    /// Runs an outermost transaction that writes.
    fn begin_write<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T>;

    /// Runs an outermost transaction whose reads all see one snapshot.
    fn begin_read<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T>;

    /// Statements for one of our own connections, before and after the transaction that migrates.
    const AROUND_MIGRATIONS: [&str; 2];

    /// Takes the migration lock, and runs the pending migrations. Gives their versions.
    fn run_migrations(&mut self) -> diesel::migration::Result<Vec<String>>;

    fn classify(kind: DatabaseErrorKind, information: &dyn DatabaseErrorInformation) -> StoreErrorKind;
}
