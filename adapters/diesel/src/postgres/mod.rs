//! What is particular to PostgreSQL.

mod values;

use diesel::connection::{CacheSize, SimpleConnection};
use diesel::prelude::*;
use diesel::result::{DatabaseErrorInformation, DatabaseErrorKind};
use diesel_migrations::{EmbeddedMigrations, embed_migrations};
use kb_sol_engine::StoreErrorKind;

use crate::connections::Dialect;
use crate::error::Result;
use crate::schema::raw_transactions;

type Conn = PgConnection;

const NAME: &str = "postgres";
const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/postgres");
const MIGRATION_SQL: [&str; 3] = [
    include_str!("../../migrations/postgres/0000kbsol0001_core/up.sql"),
    include_str!("../../migrations/postgres/0000kbsol0002_stages/up.sql"),
    include_str!("../../migrations/postgres/0000kbsol0003_wallets/up.sql"),
];
const NOW: &str = "now()";
const SERVER_VERSION: &str = "current_setting('server_version')";
const CURRENT_SCHEMA: &str = "current_schema()::text";
const OBJECT_NAMES: &str = "SELECT c.relname::text AS name FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace \
                            WHERE n.nspname = current_schema()";

/// Binary COPY, which rolls back with its transaction.
macro_rules! bulk_insert {
    ($conn:expr, $table:expr, $rows:expr) => {
        match &$rows[..] {
            [] => Ok(0),
            rows => diesel::copy_from($table).from_insertable(rows).execute($conn),
        }
    };
}

#[path = "../queries/mod.rs"]
pub(crate) mod queries;

/// One statement, in signature order: writers that lock in different orders deadlock.
fn lock_raw_rows(conn: &mut Conn, signatures: &[&str]) -> QueryResult<Vec<String>> {
    let rows = raw_transactions::table.filter(raw_transactions::signature.eq_any(signatures));
    rows.order(raw_transactions::signature).select(raw_transactions::signature).for_no_key_update().load(conn)
}

/// Holds until the transaction ends. The key spells "kb-sol" in ASCII.
fn lock_migrations(conn: &mut Conn) -> QueryResult<()> {
    conn.batch_execute("SELECT pg_advisory_xact_lock(x'6b622d736f6c'::bigint)")
}

/// Holds until the transaction ends, for this schema alone. The first key spells "kbs" and the lock's number.
fn take(conn: &mut Conn, lock: queries::Lock, is_shared: bool) -> QueryResult<()> {
    let (kind, key) = (if is_shared { "_shared" } else { "" }, 0x6b62_7300 + lock as i32);
    conn.batch_execute(&format!("SELECT pg_advisory_xact_lock{kind}({key}, hashtext(current_schema()))"))
}

/// Joins the keys `k` to their rows `t`, with one look in an index for each. A plain join may scan the table.
fn for_each_key(table: &str, test: &str) -> String {
    format!("k CROSS JOIN LATERAL (SELECT * FROM {table} t WHERE {test} OFFSET 0) t")
}

fn prepare_for_migrations(_: &mut Conn) -> QueryResult<()> {
    Ok(())
}

impl Dialect for Conn {
    const POOL_SIZE: u32 = 32;

    fn configure(&mut self) -> QueryResult<()> {
        // A prepared statement keeps the scan that suited an empty table until the table is next analyzed.
        self.set_prepared_statement_cache_size(CacheSize::Disabled);
        self.batch_execute("SET client_min_messages = error")
    }

    // A writer reads again after it has its locks, and must then see what others committed.
    fn begin_write<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.build_transaction().read_committed().run(work)
    }

    fn begin_read<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.build_transaction().repeatable_read().read_only().run(work)
    }

    fn classify(_: DatabaseErrorKind, information: &dyn DatabaseErrorInformation) -> StoreErrorKind {
        // An error with no SQLSTATE is libpq's own, and so is about the connection.
        let Some(state) = information.sqlstate().map(|state| state.to_string()) else {
            return StoreErrorKind::ConnectionLost;
        };
        match (&state[..2], &state[2..]) {
            ("08", _) | ("57", "P01" | "P02" | "P03") => StoreErrorKind::ConnectionLost,
            ("40", _) | ("55", "P03") => StoreErrorKind::Contention,
            ("42", "P01" | "703") => StoreErrorKind::Schema,
            // Cardinality, data, constraints, program limits, and errors that a trigger raises.
            ("21" | "22" | "23" | "54" | "P0", _) => StoreErrorKind::Rejected,
            _ => StoreErrorKind::Unavailable,
        }
    }
}
