//! Migrations, and the state of the schema.

use diesel::dsl::sql;
use diesel::migration::MigrationSource;
use diesel::prelude::*;
use diesel::sql_types::{Nullable, Text};
use diesel_migrations::MigrationHarness;
use kb_sol_engine::internal::SchemaHealthFields;
use kb_sol_engine::{SchemaHealth, StoreError, StoreErrorKind};

use super::super::{
    CURRENT_SCHEMA, MIGRATION_SQL, MIGRATIONS, NAME, OBJECT_NAMES, SERVER_VERSION, lock_migrations,
};
use super::Conn;
use crate::entities::results::Name;
use crate::error::Result;

/// Our versions share diesel's table with the host application's. They sort before any date, so that the
/// host's `diesel migration revert` still finds its own.
const PREFIX: &str = "0000kbsol";
const TABLE: &str = "__diesel_schema_migrations";

pub(crate) fn prepare(conn: &mut Conn) -> Result<()> {
    Ok(super::super::prepare_for_migrations(conn)?)
}

/// diesel takes no lock of its own, so this runs inside a write transaction.
pub(crate) fn run_pending(conn: &mut Conn) -> Result<Vec<String>> {
    lock_migrations(conn)?;
    let versions = conn.run_pending_migrations(MIGRATIONS).map_err(cannot_migrate)?;
    Ok(versions.iter().map(ToString::to_string).collect())
}

pub(crate) fn health(conn: &mut Conn) -> Result<SchemaHealth> {
    let names = |conn: &mut Conn, query: &str| {
        diesel::sql_query(query)
            .load::<Name>(conn)
            .map(|rows| rows.into_iter().map(|row| row.name).collect::<Vec<_>>())
    };
    let objects = names(conn, OBJECT_NAMES)?;
    let applied = match objects.iter().any(|name| name == TABLE) {
        true => names(
            conn,
            &format!("SELECT version AS name FROM {TABLE} WHERE version LIKE '{PREFIX}%' ORDER BY 1"),
        )?,
        false => Vec::new(),
    };
    let embedded =
        MigrationSource::<<Conn as Connection>::Backend>::migrations(&MIGRATIONS).map_err(cannot_migrate)?;
    let mut known: Vec<_> = embedded.iter().map(|migration| migration.name().version().to_string()).collect();
    known.sort();

    let expected = MIGRATION_SQL.iter().zip(&known).filter(|(_, version)| applied.contains(version));
    let expected = expected.flat_map(|(text, _)| created_names(text));
    let fields = SchemaHealthFields {
        backend: NAME,
        server_version: diesel::select(sql::<Text>(SERVER_VERSION)).get_result(conn)?,
        schema: diesel::select(sql::<Nullable<Text>>(CURRENT_SCHEMA)).get_result(conn)?,
        missing_objects: expected
            .filter(|name| !objects.iter().any(|found| found == name))
            .map(String::from)
            .collect(),
        pending_migrations: known.iter().filter(|version| !applied.contains(version)).cloned().collect(),
        unknown_migrations: applied.iter().filter(|version| !known.contains(version)).cloned().collect(),
        applied_migrations: applied,
    };
    Ok(fields.into())
}

fn created_names(migration: &str) -> impl Iterator<Item = &str> {
    let statements = migration.lines().filter(|line| line.starts_with("CREATE "));
    statements.filter_map(|line| line.split(' ').find(|word| word.contains("kb_sol_")))
}

fn cannot_migrate(cause: impl std::fmt::Display) -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, format!("cannot migrate the database: {cause}"))
}
