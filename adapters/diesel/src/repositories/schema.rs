//! Migrations, health and counts.

use kb_sol_engine::{SchemaHealth, StatusReader, StoreError, StoreErrorKind, StoreStatus};

use super::session::SqlSession;
use crate::Store;
use crate::connections::Connections;
use crate::dialect::Dialect;
use crate::queries::migrations;

impl Store<'_> {
    /// Brings the schema up to date, and gives the versions that it applied.
    ///
    /// Any number of processes may call it at once. It leaves the host application's own migrations alone.
    pub fn migrate(&self) -> Result<Vec<String>, StoreError> {
        on_backend!(self, |db| db.read(Dialect::require_unicode))?;
        // A role that may write rows but not create tables must still be able to open a migrated database.
        if self.refuse_newer_schema()?.pending_migrations.is_empty() {
            return Ok(Vec::new());
        }
        on_backend!(self, |db| migrate(db))
    }

    /// Whether an earlier release wrote it, and it has not been migrated.
    pub(super) fn is_of_earlier_release(&self) -> bool {
        self.schema_health().is_ok_and(|health| {
            !health.applied_migrations.is_empty()
                && !health.pending_migrations.is_empty()
                && health.missing_objects.is_empty()
        })
    }

    pub(crate) fn refuse_newer_schema(&self) -> Result<SchemaHealth, StoreError> {
        let health = self.schema_health()?;
        let Some(version) = health.unknown_migrations.last() else { return Ok(health) };
        let message =
            format!("a newer release of kb-sol wrote this database (migration {version}); upgrade to use it");
        Err(StoreError::new(StoreErrorKind::Schema, message))
    }
}

/// The schema and the rows change in one transaction.
fn migrate<C: Dialect>(db: &Connections<'_, C>) -> Result<Vec<String>, StoreError> {
    let around = |statements: &str| match db {
        Connections::Pool(_) if !statements.is_empty() => db.run(|conn| Ok(conn.batch_execute(statements)?)),
        _ => Ok(()),
    };
    around(C::AROUND_MIGRATIONS[0])?;
    let versions = db.write(|conn| {
        let versions =
            conn.in_own_schema(|conn| Ok(conn.run_migrations().map_err(migrations::cannot_migrate)?))?;
        kb_sol_engine::upgrade(&mut SqlSession(conn))?;
        Ok(versions)
    })?;
    around(C::AROUND_MIGRATIONS[1]).map(|()| versions)
}

impl StatusReader for Store<'_> {
    fn status(&self) -> Result<StoreStatus, StoreError> {
        kb_sol_engine::read::status(self)
    }

    fn schema_health(&self) -> Result<SchemaHealth, StoreError> {
        on_backend!(self, |db| db.read(|conn| conn.in_own_schema(migrations::health)))
    }
}
