//! Empty databases on both backends, each for one test.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use diesel::connection::SimpleConnection;
use diesel::deserialize::{self, QueryableByName};
use diesel::pg::Pg;
use diesel::prelude::*;
use diesel::row::{Field, NamedRow, Row};
use diesel::sql_types::Text;
use diesel::sqlite::{Sqlite, SqliteType};
use serde_json::{Map, Value};
use tempfile::TempDir;

/// Declares, for each function that takes a `&TestDatabase`, a test on each backend.
#[macro_export]
macro_rules! on_both_backends {
    ($($test:ident),* $(,)?) => {
        mod sqlite {
            $(#[test] fn $test() { super::$test(&$crate::databases::TestDatabase::sqlite()); })*
        }
        mod postgres {
            $(#[test] fn $test() { super::$test(&$crate::databases::TestDatabase::postgres()); })*
        }
    };
}

/// A throwaway PostgreSQL server. It goes when this is dropped or the process ends.
pub struct Cluster {
    script: Child,
    replies: BufReader<ChildStdout>,
    url: String,
}

impl Cluster {
    /// Starts one, with these arguments for the server.
    pub fn start(arguments: &[&str]) -> Self {
        let mut command = Command::new(crate::repository("scripts/postgres"));
        let mut script =
            command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("bash runs");
        let replies = BufReader::new(script.stdout.take().expect("stdout is piped"));
        let mut cluster = Self { script, replies, url: String::new() };
        cluster.wait_until_ready();
        cluster
    }

    /// Crashes the server and starts it again.
    pub fn restart(&mut self) {
        writeln!(self.script.stdin.as_mut().expect("stdin is piped"), "restart")
            .expect("the script is running");
        self.wait_until_ready();
    }

    /// A new schema in it.
    pub fn database(&self) -> TestDatabase {
        TestDatabase::schema_in(&self.url)
    }

    fn wait_until_ready(&mut self) {
        self.url =
            (&mut self.replies).lines().next().expect("PostgreSQL did not start").expect("the URL is text");
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // This closes the script's input first.
        self.script.wait().expect("the script was started");
    }
}

/// An empty SQLite file or PostgreSQL schema.
pub struct TestDatabase {
    /// What `Store::open` and `--database` take.
    pub url: String,
    /// The PostgreSQL schema.
    pub schema: Option<String>,
    _folder: Option<TempDir>,
}

impl TestDatabase {
    /// The path of a file that does not exist yet.
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        Self { url: folder.path().join("test.db").display().to_string(), schema: None, _folder: Some(folder) }
    }

    /// A schema in `KB_SOL_TEST_DATABASE`, or else in a cluster that the tests of this process share.
    pub fn postgres() -> Self {
        static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&[]));
        std::env::var("KB_SOL_TEST_DATABASE").map_or_else(|_| SHARED.database(), |url| Self::schema_in(&url))
    }

    /// Another empty database on the same backend.
    pub fn another(&self) -> Self {
        if self.is_postgres() { Self::postgres() } else { Self::sqlite() }
    }

    fn schema_in(url: &str) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let schema = format!("test_{}_{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        let url =
            format!("{url}{}options=-csearch_path%3D{schema}", if url.contains('?') { '&' } else { '?' });
        let database = Self { url, schema: Some(schema.clone()), _folder: None };
        database.execute(&format!("CREATE SCHEMA {schema}"));
        database
    }

    /// Which backend it is on.
    pub fn is_postgres(&self) -> bool {
        self.schema.is_some()
    }

    /// A connection to a PostgreSQL database.
    pub fn postgres_connection(&self) -> PgConnection {
        let mut connection = PgConnection::establish(&self.url).expect("PostgreSQL is running");
        connection.batch_execute("SET client_min_messages = error").expect("PostgreSQL is running");
        connection
    }

    /// A connection to a SQLite database.
    pub fn sqlite_connection(&self) -> SqliteConnection {
        let mut connection = SqliteConnection::establish(&self.url).expect("the file can be opened");
        connection
            .batch_execute("PRAGMA busy_timeout = 30000; PRAGMA foreign_keys = ON")
            .expect("it is a database");
        connection
    }

    /// A connection that keeps every writer out of a SQLite database until it is dropped.
    pub fn locked_sqlite(&self) -> SqliteConnection {
        let mut connection = self.sqlite_connection();
        connection.batch_execute("BEGIN IMMEDIATE").expect("the lock comes free");
        connection
    }

    /// Runs `statement` in a PostgreSQL transaction that it leaves open. Also gives what follows `FROM` in a query for
    /// the connections that wait for its locks.
    pub fn holding(&self, statement: &str) -> (PgConnection, String) {
        let mut connection = self.postgres_connection();
        connection.batch_execute(&format!("BEGIN; {statement}")).expect("the statement is valid");
        let pid = diesel::dsl::sql::<diesel::sql_types::Integer>("pg_backend_pid()");
        let pid: i32 = diesel::select(pid).get_result(&mut connection).expect("PostgreSQL is running");
        (connection, format!("pg_stat_activity WHERE {pid} = ANY (pg_blocking_pids(pid))"))
    }

    /// Runs statements.
    pub fn execute(&self, sql: &str) {
        let result = match self.is_postgres() {
            true => self.postgres_connection().batch_execute(sql),
            false => self.sqlite_connection().batch_execute(sql),
        };
        result.unwrap_or_else(|error| panic!("{sql}: {error}"));
    }

    /// A query's rows, each as a JSON object. Bytes are spelled as PostgreSQL does: `\x00ff`.
    pub fn rows(&self, query: &str) -> Vec<Value> {
        self.try_rows(query).unwrap_or_else(|error| panic!("{query}: {error}"))
    }

    /// The same, for a query that may fail.
    pub fn try_rows(&self, query: &str) -> QueryResult<Vec<Value>> {
        let rows: Vec<JsonRow> = if self.is_postgres() {
            diesel::sql_query(format!("SELECT to_json(q)::text AS json FROM ({query}\n) q"))
                .load(&mut self.postgres_connection())
        } else {
            diesel::sql_query(query).load(&mut self.sqlite_connection())
        }?;
        Ok(rows.into_iter().map(|row| row.0).collect())
    }

    /// The first column of each row of a query that has one column, as text.
    pub fn column(&self, query: &str) -> Vec<String> {
        let text = |row: Value| match row.as_object().and_then(|row| row.values().next()) {
            Some(Value::String(text)) => text.clone(),
            other => other.expect("the query has a column").to_string(),
        };
        self.rows(query).into_iter().map(text).collect()
    }

    /// Gives the signatures of `SELECT signature FROM {from}` on one connection, for a caller that asks often.
    pub fn observer(&self) -> impl FnMut(&str) -> Vec<String> + use<> {
        let signatures =
            |from: &str| diesel::dsl::sql::<diesel::sql_types::Text>(&format!("signature FROM {from}"));
        macro_rules! on {
            ($connection:expr) => {{
                let mut connection = $connection;
                Box::new(move |from| {
                    diesel::select(signatures(from)).load(&mut connection).expect("it can be read")
                })
            }};
        }
        let observer: Box<dyn FnMut(&str) -> _> =
            if self.is_postgres() { on!(self.postgres_connection()) } else { on!(self.sqlite_connection()) };
        observer
    }

    /// How many rows `SELECT … FROM {from}` gives.
    pub fn count(&self, from: &str) -> usize {
        self.column(&format!("SELECT count(*) FROM {from}"))[0].parse().expect("a count is a number")
    }

    /// The rows of `tables`, sorted, without the columns in `without`.
    pub fn dump(&self, tables: &[&str], without: &[&str]) -> Vec<String> {
        let mut lines = Vec::new();
        for table in tables {
            for mut row in self.rows(&format!("SELECT * FROM {table}")) {
                row.as_object_mut()
                    .expect("a row is an object")
                    .retain(|column, _| !without.contains(&column.as_str()));
                lines.push(format!("{table} {row}"));
            }
        }
        lines.sort();
        lines
    }

    /// The raw and core rows, ids and times aside.
    pub fn content(&self) -> Vec<String> {
        self.dump(
            &[&[RAW][..], &CORE_TABLES].concat(),
            &["id", "raw_transaction_id", "created_at", "updated_at"],
        )
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        // A failing test may have taken the server with it, and a second panic would hide the first.
        if let Some(schema) = self.schema.as_ref().filter(|_| !std::thread::panicking()) {
            self.execute(&format!("DROP SCHEMA {schema} CASCADE"));
        }
    }
}

/// The raw table.
pub const RAW: &str = "kb_sol_raw_transactions";
/// The ledger.
pub const LEDGER: &str = "kb_sol_ops_processing_ledger";
/// The core tables, the parent first.
pub const CORE_TABLES: [&str; 6] = [
    "kb_sol_core_transactions",
    "kb_sol_core_account_keys",
    "kb_sol_core_instructions",
    "kb_sol_core_inner_instructions",
    "kb_sol_core_logs",
    "kb_sol_core_balance_changes",
];
/// The same, with the tables under the two that are views.
pub const STORED_CORE_TABLES: [&str; 6] = [
    CORE_TABLES[0],
    "kb_sol_core_account_key_rows",
    CORE_TABLES[2],
    CORE_TABLES[3],
    "kb_sol_core_log_rows",
    CORE_TABLES[5],
];
/// The ledger with a row for every step.
pub const STEPS: &str = "kb_sol_ops_processing_steps";

struct JsonRow(Value);

impl QueryableByName<Pg> for JsonRow {
    fn build<'a>(row: &impl NamedRow<'a, Pg>) -> deserialize::Result<Self> {
        Ok(Self(serde_json::from_str(&NamedRow::get::<Text, String>(row, "json")?)?))
    }
}

impl QueryableByName<Sqlite> for JsonRow {
    fn build<'a>(row: &impl NamedRow<'a, Sqlite>) -> deserialize::Result<Self> {
        let mut object = Map::new();
        for field in (0..row.field_count()).filter_map(|index| Row::get(row, index)) {
            let value = field.value().map_or(Value::Null, |mut value| match value.value_type() {
                Some(SqliteType::Long) => value.read_long().into(),
                Some(SqliteType::Double) => value.read_double().into(),
                Some(SqliteType::Binary) => value
                    .read_blob()
                    .iter()
                    .fold("\\x".to_owned(), |hex, byte| hex + &format!("{byte:02x}"))
                    .into(),
                _ => value.read_text().into(),
            });
            object.insert(field.field_name().unwrap_or_default().into(), value);
        }
        Ok(Self(object.into()))
    }
}
