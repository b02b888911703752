//! What a store says of itself.

use kb_sol_engine::{SchemaHealth, StatusReader, StoreError, StoreStatus};
use serde::Serialize;

/// Its counts and the health of its schema.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct StatusReport {
    /// Left out where the tables cannot be relied on to be there.
    #[serde(flatten)]
    pub counts: Option<StoreStatus>,
    /// Whether the schema is whole, and is this release's.
    pub is_healthy: bool,
    /// How it compares.
    pub schema: SchemaHealth,
}

impl StatusReport {
    /// Asks `store` for both.
    pub fn read(store: &dyn StatusReader) -> Result<Self, StoreError> {
        let schema = store.schema_health()?;
        let is_healthy = schema.is_healthy();
        let counts = if is_healthy { Some(store.status()?) } else { store.status().ok() };
        Ok(Self { counts, is_healthy, schema })
    }
}
