//! Health and counts.

use crate::{SchemaHealth, StoreError, StoreStatus};

/// Describes a store without changing it.
pub trait StatusReader {
    /// Counts what is stored.
    fn status(&self) -> Result<StoreStatus, StoreError>;

    /// Compares the current schema with this release's. It is quick, and so serves as a health check.
    fn schema_health(&self) -> Result<SchemaHealth, StoreError>;
}
