//! What is particular to SQLite.

mod file;
mod statement;

use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use diesel::prelude::*;
use diesel::result::{DatabaseErrorInformation, DatabaseErrorKind};
use diesel::sql_types::Bool;
use diesel::sqlite::ProgressDecision;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use kb_sol_engine::store::{ColumnType, Lock};
use kb_sol_engine::{StoreError, StoreErrorKind};

use crate::dialect::Dialect;
use crate::entities::statement::Statement;
use crate::entities::values::{AnyRow, Name};
use crate::error::Result;
use crate::pool::{Opened, Source};
use statement::SqliteStatement;

pub(crate) fn require_foreign_keys(conn: &mut SqliteConnection) -> Result<()> {
    if diesel::select(diesel::dsl::sql::<Bool>("foreign_keys FROM pragma_foreign_keys")).get_result(conn)? {
        return Ok(());
    }
    let message =
        "the connection has foreign keys off; run `PRAGMA foreign_keys = ON` on it, outside any transaction";
    Err(StoreError::new(StoreErrorKind::Unavailable, message).into())
}

impl Dialect for SqliteConnection {
    const NAME: &str = "sqlite";
    /// There is one writer at a time anyway, and threads queue better here than on the file's lock.
    const POOL_SIZE: u32 = 1;
    const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/sqlite");
    const MIGRATION_SQL: &[&str] = &[
        include_str!("../../migrations/sqlite/0000kbsol0001_core/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0002_stages/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0003_wallets/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0004_datasets/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0005_activity/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0006_venues/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0007_launches/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0008_markets/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0009_feed/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0010_forks/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0011_layout/up.sql"),
        include_str!("../../migrations/sqlite/0000kbsol0012_reads/up.sql"),
    ];
    /// WAL lets readers work beside the writer, and the file remembers it. What a migration drops may be a secret, so
    /// it must stay neither in a free page nor in the log. What it sorts may not fit in memory.
    const AROUND_MIGRATIONS: [&str; 2] = [
        "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; PRAGMA temp_store = FILE",
        "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY; PRAGMA wal_checkpoint(TRUNCATE)",
    ];

    const TAKES_ALL_ROWS: bool = false;
    const NOW: &str = "strftime('%Y-%m-%dT%H:%M:%fZ', 'now')";
    const ID_TYPE: &str = "INTEGER NOT NULL";
    /// A write transaction already has the whole file.
    const ROW_LOCK: &str = "";
    const SERVER_VERSION: &str = "SELECT sqlite_version() AS name";
    const CURRENT_SCHEMA: &str = "SELECT '' AS name WHERE false";
    /// The first number counts other connections' commits, and the second this one's rows.
    const REVISION: &str = "SELECT data_version || ':' || total_changes() AS name FROM pragma_data_version";
    const OBJECT_NAMES: &str = "SELECT name FROM sqlite_master";
    const COLUMN_NAMES: &str = "SELECT t.name || '.' || c.name AS name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'";

    fn type_name(kind: ColumnType) -> &'static str {
        match kind {
            ColumnType::Bool | ColumnType::Integer => "INTEGER",
            // A column with no type keeps an integer as an integer, and text as text.
            ColumnType::Amount | ColumnType::Total => "",
            ColumnType::Float => "REAL",
            ColumnType::Text | ColumnType::Json | ColumnType::ByteList | ColumnType::Time => "TEXT",
            ColumnType::Bytes => "BLOB",
        }
    }

    fn output(_: ColumnType, column: String) -> String {
        column
    }

    fn fetch(&mut self, statement: &Statement<'_>) -> Result<Vec<AnyRow>> {
        let mut found = Vec::new();
        for part in SqliteStatement::all(statement) {
            found.append(&mut part?.load(self)?);
        }
        Ok(found)
    }

    fn run(&mut self, statement: &Statement<'_>) -> Result<usize> {
        SqliteStatement::all(statement).map(|part| Ok(part?.execute(self)?)).sum()
    }

    fn names(&mut self, query: &str) -> QueryResult<Vec<String>> {
        Ok(diesel::sql_query(query).load::<Name>(self)?.into_iter().map(|row| row.name).collect())
    }

    fn lock(&mut self, _: Lock, _: bool) -> QueryResult<()> {
        Ok(())
    }

    fn limit_time(&mut self, limit: Option<Duration>) -> QueryResult<()> {
        const STEPS_BETWEEN_LOOKS: NonZeroU32 = NonZeroU32::new(20_000).unwrap();
        let start = Instant::now();
        match limit {
            Some(limit) => self.on_progress(STEPS_BETWEEN_LOOKS, move || match start.elapsed() < limit {
                true => ProgressDecision::Continue,
                false => ProgressDecision::Interrupt,
            }),
            None => self.remove_progress_handler(),
        }
        Ok(())
    }

    fn run_migrations(&mut self) -> diesel::migration::Result<Vec<String>> {
        Ok(self.run_pending_migrations(Self::MIGRATIONS)?.iter().map(ToString::to_string).collect())
    }

    fn open(path: &str) -> ConnectionResult<Opened<Self>> {
        file::open(path)
    }

    // A database in memory has no file, and no other connection can reach it.
    fn readers(&mut self, path: &str) -> QueryResult<Option<Source<Self>>> {
        let files = self.names("SELECT name FROM pragma_database_list WHERE name = 'main' AND file <> ''")?;
        Ok((!files.is_empty()).then(|| file::readers(path)))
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
        } else if says(&["no such table", "no such column"])
            || information.message().contains("has no column named") && says(&["table "])
        {
            StoreErrorKind::Schema
        } else if says(&UNAVAILABLE) {
            StoreErrorKind::Unavailable
        } else {
            StoreErrorKind::Rejected
        }
    }
}
