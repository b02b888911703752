use std::collections::BTreeSet;

use diesel::migration::MigrationSource;
use diesel_migrations::{FileBasedMigrations, MigrationHarness};
use kb_sol_diesel::Store;
use kb_sol_engine::{StatusReader, StoreErrorKind};
use kb_sol_testkit::builder::Tx;
use kb_sol_testkit::databases::{Cluster, RAW, TestDatabase};
use kb_sol_testkit::repository;

use crate::{extract, open, put};

kb_sol_testkit::on_both_backends!(
    a_newer_releases_database_is_refused,
    health_names_what_is_pending_or_missing,
    the_migrations_live_beside_a_host_applications,
    every_migration_can_be_reverted,
);

/// Runs `$body` with a connection to `$db`.
macro_rules! connected {
    ($db:expr, |$connection:ident| $body:expr) => {
        if $db.is_postgres() {
            let $connection = &mut $db.postgres_connection();
            $body
        } else {
            let $connection = &mut $db.sqlite_connection();
            $body
        }
    };
}

fn a_newer_releases_database_is_refused(db: &TestDatabase) {
    open(db);
    db.execute("INSERT INTO __diesel_schema_migrations (version) VALUES ('0000kbsol9999')");
    for error in [Store::open(&db.url).unwrap_err(), Store::open_existing(&db.url).unwrap_err()] {
        assert_eq!(error.kind(), StoreErrorKind::Schema);
        assert!(error.to_string().contains("newer release"), "{error}");
    }
}

fn health_names_what_is_pending_or_missing(db: &TestDatabase) {
    let store = Store::open_unmigrated(&db.url).unwrap();
    assert_eq!(store.schema_health().unwrap().pending_migrations[0], "0000kbsol0001");
    assert_eq!(store.status().unwrap_err().kind(), StoreErrorKind::Schema);
    store.migrate().unwrap();
    assert!(store.schema_health().unwrap().is_healthy());
    db.execute("DROP INDEX ix_kb_sol_raw_transactions_pending; DROP VIEW kb_sol_core_calls");
    let health = store.schema_health().unwrap();
    assert_eq!(health.missing_objects, ["ix_kb_sol_raw_transactions_pending", "kb_sol_core_calls"]);
    assert_eq!(health.schema, db.schema);
}

fn the_migrations_live_beside_a_host_applications(db: &TestDatabase) {
    let folder = tempfile::tempdir().unwrap();
    let add = |version: &str, table: &str| {
        let migration = folder.path().join(format!("{version}_{table}"));
        std::fs::create_dir(&migration).unwrap();
        std::fs::write(migration.join("up.sql"), format!("CREATE TABLE {table} (id INTEGER)")).unwrap();
        std::fs::write(migration.join("down.sql"), format!("DROP TABLE {table}")).unwrap();
        FileBasedMigrations::from_path(folder.path()).unwrap()
    };
    connected!(db, |connection| assert_eq!(
        connection.run_pending_migrations(add("2020-01-01-000000", "users")).unwrap().len(),
        1
    ));
    let store = open(db);
    let host = add("2099-01-01-000000", "posts");
    connected!(db, |connection| assert_eq!(
        connection.run_pending_migrations(host.clone()).unwrap().len(),
        1
    ));
    assert_eq!(open(db).migrate().unwrap(), [""; 0]);
    for _ in 0..2 {
        connected!(db, |connection| drop(connection.revert_last_migration(host.clone()).unwrap()));
    }
    put(&store, &[Tx::full(1)]);
    assert!(extract(&store).extracted == 1 && store.schema_health().unwrap().is_healthy());
}

fn every_migration_can_be_reverted(db: &TestDatabase) {
    let store = open(db);
    put(&store, &[Tx::full(1)]);
    extract(&store);
    let folder = repository(if db.is_postgres() { "migrations/postgres" } else { "migrations/sqlite" });
    let migrations = FileBasedMigrations::from_path(folder).unwrap();
    let count = MigrationSource::<diesel::pg::Pg>::migrations(&migrations).unwrap().len();
    connected!(db, |connection| assert_eq!(
        connection.revert_all_migrations(migrations).unwrap().len(),
        count
    ));
    assert_eq!(described(db), BTreeSet::new());
    assert_eq!(store.migrate().unwrap().len(), count);
}

/// Every column with its position and whether it may be null, and every index and constraint by name.
fn described(db: &TestDatabase) -> BTreeSet<String> {
    let lines = if db.is_postgres() {
        db.column(
            "SELECT table_name || '.' || column_name || ' ' || ordinal_position || ' ' || is_nullable
             FROM information_schema.columns WHERE table_schema = current_schema()
             UNION SELECT indexname FROM pg_indexes WHERE schemaname = current_schema()
             UNION SELECT conname FROM pg_constraint WHERE connamespace = current_schema()::regnamespace AND contype <> 'n'",
        )
    } else {
        let tables = db.column("SELECT sql FROM sqlite_master WHERE type = 'table'").concat();
        let constraints = tables
            .split("CONSTRAINT ")
            .skip(1)
            .filter_map(|rest| rest.split_whitespace().next().map(String::from));
        let columns_and_indexes = db.column(
            "SELECT m.name || '.' || c.name || ' ' || (c.cid + 1) || ' ' || iif(c.\"notnull\", 'NO', 'YES')
             FROM sqlite_master m, pragma_table_info(m.name) c
             UNION SELECT name FROM sqlite_master WHERE type = 'index'",
        );
        constraints.chain(columns_and_indexes).collect()
    };
    lines.into_iter().filter(|line| !line.contains("__diesel") && !line.starts_with("sqlite_")).collect()
}

#[test]
fn both_backends_have_the_same_columns_indexes_and_constraints() {
    let [postgres, sqlite] = [TestDatabase::postgres(), TestDatabase::sqlite()].map(|db| {
        open(&db);
        described(&db)
    });
    assert_eq!(postgres.symmetric_difference(&sqlite).collect::<Vec<_>>(), [""; 0]);
    assert!(postgres.len() > 200);
    for name in postgres.iter().filter(|line| !line.contains('.')) {
        assert!(
            ["pk_", "fk_", "ux_", "ix_", "ck_"]
                .iter()
                .any(|prefix| name.starts_with(&format!("{prefix}kb_sol_"))),
            "{name}"
        );
    }
}

#[test]
fn a_role_needs_only_its_own_schema_and_a_writer_needs_no_right_to_create() {
    let cluster = Cluster::start(&[]);
    let db = cluster.database();
    let schema = db.schema.as_ref().unwrap();
    db.execute(&format!(
        "REVOKE ALL ON SCHEMA public FROM PUBLIC; REVOKE CREATE, TEMPORARY ON DATABASE postgres FROM PUBLIC;
         CREATE ROLE owner LOGIN; CREATE ROLE writer LOGIN; ALTER SCHEMA {schema} OWNER TO owner"
    ));
    let work_as = |role: &str, n| {
        let store = Store::open(&db.url.replace("user=postgres", &format!("user={role}"))).unwrap();
        put(&store, &[Tx::full(n)]);
        assert_eq!(extract(&store).extracted, 1);
    };
    work_as("owner", 1);
    db.execute(&format!(
        "GRANT USAGE ON SCHEMA {schema} TO writer; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO writer"
    ));
    work_as("writer", 2);
    assert_eq!(db.count(RAW), 2);
    assert_eq!(
        db.column("SELECT DISTINCT schemaname FROM pg_tables WHERE tablename ~ 'kb_sol|diesel'"),
        [&**schema]
    );
}

#[test]
fn no_message_repeats_a_password() {
    // Nothing listens in this folder.
    let folder = tempfile::tempdir().unwrap();
    let host = format!("host={}", folder.path().display());
    for url in [
        format!("postgres://me:hunter2@/db?{host}"),
        format!("postgres://me:hunter2%zz@/db?{host}"),
        format!("postgres:///db?{host}&password=hunter2%"),
        format!("postgres://me:hunter2@[::1/db?{host}"),
        format!("postgres://me:hun/ter2@/db?{host}"),
        format!("{host} password=hunter2"),
        "mysql://me:hunter2@/db".into(),
    ] {
        let message = Store::open(&url).unwrap_err().to_string();
        assert!(!message.contains("hun") && !message.contains("ter2"), "{message}");
    }
}
