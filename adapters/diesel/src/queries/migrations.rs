//! Migrations, and the state of the schema.

use std::collections::BTreeSet;

use diesel::migration::MigrationSource;
use kb_sol_engine::{SchemaHealth, StoreError, StoreErrorKind};

use crate::dialect::Dialect;
use crate::error::Result;

const TABLE: &str = "__diesel_schema_migrations";
/// Our versions share diesel's table with the host application's. They sort before any date, so that the
/// host's `diesel migration revert` still finds its own.
const APPLIED: &str =
    "SELECT version AS name FROM __diesel_schema_migrations WHERE version LIKE '0000kbsol%' ORDER BY 1";

pub(crate) fn health<C: Dialect>(conn: &mut C) -> Result<SchemaHealth> {
    let objects = conn.names(C::OBJECT_NAMES)?;
    let applied = if objects.iter().any(|name| name == TABLE) { conn.names(APPLIED)? } else { Vec::new() };
    let embedded = MigrationSource::<C::Backend>::migrations(&C::MIGRATIONS).map_err(cannot_migrate)?;
    let mut known: Vec<_> = embedded.iter().map(|migration| migration.name().version().to_string()).collect();
    known.sort();
    let expected = C::MIGRATION_SQL.iter().zip(&known).filter(|(_, version)| applied.contains(version));
    let expected = created_names(expected.flat_map(|(text, _)| text.lines()));

    let mut health = SchemaHealth::new(C::NAME, conn.names(C::SERVER_VERSION)?.concat());
    health.schema = conn.names(C::CURRENT_SCHEMA)?.pop();
    health.missing_objects = expected
        .into_iter()
        .filter(|name| !objects.iter().any(|found| found == name))
        .map(String::from)
        .collect();
    health.pending_migrations = known.iter().filter(|version| !applied.contains(version)).cloned().collect();
    health.unknown_migrations = applied.iter().filter(|version| !known.contains(version)).cloned().collect();
    health.applied_migrations = applied;
    Ok(health)
}

/// What these lines of migrations create, without the indexes that they drop again.
fn created_names<'a>(lines: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    for line in lines {
        let Some(name) = line.split([' ', ';']).find(|word| word.contains("kb_sol_")) else { continue };
        if line.starts_with("CREATE ") {
            names.insert(name);
        } else if line.starts_with("DROP INDEX ") {
            names.remove(name);
        }
    }
    names
}

pub(crate) fn cannot_migrate(cause: impl std::fmt::Display) -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, format!("cannot migrate the database: {cause}"))
}
