//! What a store says of itself.

use std::collections::BTreeMap;

use serde::Serialize;

/// What the store holds. Each map leaves out the names that nothing has.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct StoreStatus {
    /// How many transactions are stored.
    pub transactions: u64,
    /// The lowest slot stored.
    pub first_slot: Option<u64>,
    /// The highest slot stored.
    pub last_slot: Option<u64>,
    /// Transactions by processing state.
    pub processing_states: BTreeMap<String, u64>,
    /// Transactions by retention state.
    pub retention_states: BTreeMap<String, u64>,
    /// Failed extractions by error code.
    pub failures: BTreeMap<String, u64>,
    /// For each later stage, how many transactions are queued.
    pub queued: BTreeMap<String, u64>,
    /// For each later stage, its failed instructions by error code.
    pub stage_failures: BTreeMap<String, BTreeMap<String, u64>>,
    /// Observations by status.
    pub observations: BTreeMap<String, u64>,
    /// Quarantined input by reason.
    pub quarantine: BTreeMap<String, u64>,
    /// The cluster that acquisition has tied the store to.
    pub genesis_hash: Option<String>,
    /// For each scope of acquisition, how many slots are covered, skipped and missing.
    pub coverage: BTreeMap<String, BTreeMap<String, u64>>,
    /// The missing slots.
    pub gaps: Vec<Gap>,
    /// How many transactions are not finalized.
    pub provisional: u64,
    /// The tables that it fills.
    pub tables: crate::Tables,
    /// How many transactions lack one of those, until they are extracted again.
    pub unfilled: u64,
}

/// Slots that acquisition was asked for and has not stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// What was asked for in them.
    pub scope: String,
    /// The first slot.
    pub first_slot: u64,
    /// The last slot.
    pub last_slot: u64,
    /// The stable name of the cause.
    pub reason: String,
}

/// How the database's schema compares with the one that this release writes.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SchemaHealth {
    /// `postgres` or `sqlite`.
    pub backend: &'static str,
    /// The database's own version.
    pub server_version: String,
    /// The PostgreSQL schema that `search_path` chooses.
    pub schema: Option<String>,
    /// The migrations that have run.
    pub applied_migrations: Vec<String>,
    /// The migrations that have not.
    pub pending_migrations: Vec<String>,
    /// Migrations of a newer release.
    pub unknown_migrations: Vec<String>,
    /// Tables, indexes and views that should exist and do not.
    pub missing_objects: Vec<String>,
}

impl SchemaHealth {
    /// The health of a database that has no migrations.
    pub fn new(backend: &'static str, server_version: String) -> Self {
        let (schema, applied_migrations, pending_migrations, unknown_migrations, missing_objects) =
            Default::default();
        Self {
            backend,
            server_version,
            schema,
            applied_migrations,
            pending_migrations,
            unknown_migrations,
            missing_objects,
        }
    }

    /// Whether the schema is whole, and is this release's.
    pub fn is_healthy(&self) -> bool {
        self.pending_migrations.is_empty()
            && self.unknown_migrations.is_empty()
            && self.missing_objects.is_empty()
    }
}
