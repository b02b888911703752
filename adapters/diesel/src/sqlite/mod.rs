//! What is particular to SQLite.

mod values;

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::result::{DatabaseErrorInformation, DatabaseErrorKind};
use diesel::sql_types::Bool;
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::connections::Dialect;
use crate::error::Result;

type Conn = SqliteConnection;

const NAME: &str = "sqlite";
const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/sqlite");
const MIGRATION_SQL: [&str; 3] = [
    include_str!("../../migrations/sqlite/0000kbsol0001_core/up.sql"),
    include_str!("../../migrations/sqlite/0000kbsol0002_stages/up.sql"),
    include_str!("../../migrations/sqlite/0000kbsol0003_wallets/up.sql"),
];
const NOW: &str = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')";
const SERVER_VERSION: &str = "sqlite_version()";
const CURRENT_SCHEMA: &str = "NULL";
const OBJECT_NAMES: &str = "SELECT name FROM sqlite_master";

/// One prepared statement, run for each row. diesel does not cache a statement of many rows.
macro_rules! bulk_insert {
    ($conn:expr, $table:expr, $rows:expr) => {
        $rows.iter().try_for_each(|row| diesel::insert_into($table).values(row).execute($conn).map(drop))
    };
}

#[path = "../queries/mod.rs"]
#[allow(clippy::duplicate_mod, reason = "the queries are built once for each backend")]
pub(crate) mod queries;

/// A write transaction already has the whole file.
fn lock_raw_rows(_: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<String>> {
    Ok(signatures.iter().map(ToString::to_string).collect())
}

fn lock_migrations(_: &mut Conn) -> QueryResult<()> {
    Ok(())
}

fn take(_: &mut Conn, _: queries::Lock, _: bool) -> QueryResult<()> {
    Ok(())
}

/// `CROSS JOIN` makes SQLite start from the keys.
fn for_each_key(table: &str, test: &str) -> String {
    format!("k CROSS JOIN {table} t WHERE {test}")
}

/// Lets readers work beside the writer. The file remembers the mode.
fn prepare_for_migrations(conn: &mut Conn) -> QueryResult<()> {
    conn.batch_execute("PRAGMA journal_mode = WAL")
}

pub(crate) fn require_foreign_keys(conn: &mut Conn) -> Result<()> {
    if diesel::select(diesel::dsl::sql::<Bool>("foreign_keys FROM pragma_foreign_keys")).get_result(conn)? {
        return Ok(());
    }
    let message =
        "the connection has foreign keys off; run `PRAGMA foreign_keys = ON` on it, outside any transaction";
    Err(StoreError::new(StoreErrorKind::Unavailable, message).into())
}

impl Dialect for Conn {
    /// There is one writer at a time anyway, and threads queue better here than on the file's lock.
    const POOL_SIZE: u32 = 1;

    // A batch dirties some 70 MB of pages in a large store. Those that outgrow the cache are written twice.
    fn configure(&mut self) -> QueryResult<()> {
        self.batch_execute(
            "PRAGMA busy_timeout = 15000; PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA cache_size = -102400",
        )
    }

    // A deferred transaction that has read cannot wait for the write lock; it fails at once.
    fn begin_write<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.immediate_transaction(work)
    }

    fn begin_read<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.transaction(work)
    }

    // diesel does not give the result code. These are SQLite's fixed texts for the codes.
    fn classify(_: DatabaseErrorKind, information: &dyn DatabaseErrorInformation) -> StoreErrorKind {
        const UNAVAILABLE: [&str; 10] = [
            "database or disk is full",
            "disk I/O error",
            "attempt to write a readonly database",
            "unable to open database file",
            "database disk image is malformed",
            "file is not a database",
            "out of memory",
            "interrupted",
            "cannot rollback",
            "no such savepoint",
        ];
        let says = |texts: &[&str]| texts.iter().any(|text| information.message().starts_with(text));
        if says(&["database is locked", "database table is locked", "locking protocol"]) {
            StoreErrorKind::Contention
        } else if says(&["no such table", "no such column"]) {
            StoreErrorKind::Schema
        } else if says(&UNAVAILABLE) {
            StoreErrorKind::Unavailable
        } else {
            StoreErrorKind::Rejected
        }
    }
}
