//! Migrations, health and counts.

use kb_sol_engine::{SchemaHealth, StatusReader, StoreError, StoreErrorKind, StoreStatus};

use crate::Store;
use crate::connections::Connections;

impl Store<'_> {
    /// Brings the schema up to date, and gives the versions that it applied.
    ///
    /// Any number of processes may call it at once. It leaves the host application's own migrations alone.
    pub fn migrate(&self) -> Result<Vec<String>, StoreError> {
        // A role that may write rows but not create tables must still be able to open a migrated database.
        if self.refuse_newer_schema()?.pending_migrations.is_empty() {
            return Ok(Vec::new());
        }
        on_backend!(self, |db| {
            if matches!(db, Connections::Pool(_)) {
                db.run(queries::migrations::prepare)?;
            }
            db.write(queries::migrations::run_pending)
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

impl StatusReader for Store<'_> {
    fn status(&self) -> Result<StoreStatus, StoreError> {
        on_backend!(self, |db| db.read(|conn| Ok(queries::status::counts(conn)?)))
    }

    fn schema_health(&self) -> Result<SchemaHealth, StoreError> {
        on_backend!(self, |db| db.read(queries::migrations::health))
    }
}
