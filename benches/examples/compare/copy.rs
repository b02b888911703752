//! PostgreSQL's own limit: `psql` sends ready-made binary COPY data, and nothing else is done.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use kb_sol_engine::BATCH_ROWS;
use kb_sol_testkit::databases::{CORE_TABLES, LEDGER, RAW, STORED_CORE_TABLES, TestDatabase};
use kb_sol_testkit::repository;

use crate::figures::seconds;
use crate::setup::Setup;

/// The core and ledger rows of an extraction, in the same batches and order.
pub(crate) struct Recording {
    psql: PathBuf,
    script: PathBuf,
    counts: Vec<usize>,
}

impl Recording {
    pub(crate) fn of(setup: &Setup, extracted: &TestDatabase) -> Self {
        let tables: Vec<_> = tables().map(|table| (table, written_columns(extracted, table))).collect();
        let (mut dump, mut load) = (String::new(), String::new());
        for offset in (0..setup.size).step_by(BATCH_ROWS) {
            let batch = format!(
                "SELECT signature FROM {RAW} ORDER BY slot, signature LIMIT {BATCH_ROWS} OFFSET {offset}"
            );
            load.push_str("BEGIN;\n");
            for (table, columns) in &tables {
                let file =
                    format!("'{}' (FORMAT binary)", setup.path(&format!("{table}-{offset}")).display());
                let rows = match columns.starts_with("transaction_id") {
                    true => format!(
                        "SELECT {columns} FROM {table} WHERE transaction_id IN \
                         (SELECT id FROM {} WHERE signature IN ({batch})) ORDER BY 1, 2",
                        CORE_TABLES[0]
                    ),
                    false => {
                        format!("SELECT {columns} FROM {table} WHERE signature IN ({batch}) ORDER BY id")
                    }
                };
                writeln!(dump, "\\copy ({rows}) TO {file}").expect("a string has room");
                writeln!(load, "\\copy {table} ({columns}) FROM {file}").expect("a string has room");
            }
            load.push_str("COMMIT;\n");
        }
        let (dump, script) = (setup.write("dump.sql", &dump), setup.write("load.sql", &load));
        let recording = Self { psql: find_psql(), script, counts: counts(extracted) };
        recording.run(extracted, &dump);
        recording
    }

    /// Loads it into a database that has the raw rows, and gives the seconds that took.
    pub(crate) fn play(&self, database: &TestDatabase) -> f64 {
        let seconds = seconds(|| self.run(database, &self.script));
        assert_eq!(counts(database), self.counts);
        seconds
    }

    fn run(&self, database: &TestDatabase, script: &Path) {
        let mut psql = Command::new(&self.psql);
        psql.args(["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--dbname", &database.url, "--file"]);
        assert!(psql.arg(script).status().expect("psql is beside the server").success());
    }
}

fn tables() -> impl Iterator<Item = &'static str> {
    STORED_CORE_TABLES.into_iter().chain([LEDGER])
}

fn counts(database: &TestDatabase) -> Vec<usize> {
    tables().map(|table| database.count(table)).collect()
}

/// The server fills in ids and times, as it does for kb-sol.
fn written_columns(database: &TestDatabase, table: &str) -> String {
    let query = format!(
        "SELECT column_name FROM information_schema.columns \
         WHERE table_schema = current_schema() AND table_name = '{table}' \
         AND column_name NOT IN ('id', 'created_at', 'updated_at') ORDER BY ordinal_position"
    );
    database.column(&query).join(", ")
}

fn find_psql() -> PathBuf {
    let found = Command::new(repository("scripts/find-postgres")).output().expect("bash runs");
    Path::new(String::from_utf8_lossy(&found.stdout).trim_end()).join("psql")
}
