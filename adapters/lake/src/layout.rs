//! Where things are in a lake.
//!
//! ```text
//! TABLE/slot_range=N/FIRST-LAST-HASH.parquet
//! _lake/contents.json
//! _lake/slot_range=N/{manifest.json, lock, staging/, FIRST-LAST-HASH.index}
//! ```

use std::path::{Path, PathBuf};

use crate::disk;
use crate::error::Result;

/// How many slots a partition spans. It is named after its first, which is a multiple of this.
pub const PARTITION_SLOTS: u64 = 1000;

/// The lake's own records. Query engines pass over a folder whose name starts with an underscore.
pub(crate) const RECORDS: &str = "_lake";
/// Query engines show it as a column.
pub(crate) const PARTITION_KEY: &str = "slot_range";

pub(crate) fn partition_of(slot: u64) -> u64 {
    slot - slot % PARTITION_SLOTS
}

pub(crate) fn folder_of(table: &str) -> &str {
    table.strip_prefix("kb_sol_").unwrap_or(table)
}

pub(crate) fn extension_in(folder: &str) -> &'static str {
    if folder == RECORDS { "index" } else { "parquet" }
}

/// Whether `name` is safe as one step of a path.
pub(crate) fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && !name.starts_with('.')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(&byte))
}

/// The paths of one partition.
#[derive(Clone)]
pub(crate) struct Partition {
    root: PathBuf,
    pub(crate) first_slot: u64,
}

impl Partition {
    pub(crate) fn new(root: &Path, first_slot: u64) -> Self {
        Self { root: root.into(), first_slot }
    }

    /// Those that have records, in order.
    pub(crate) fn all(root: &Path) -> Result<Vec<Self>> {
        let first_slot = |name: &String| name.strip_prefix(PARTITION_KEY)?.strip_prefix('=')?.parse().ok();
        let mut slots: Vec<u64> =
            disk::names_in(&root.join(RECORDS))?.iter().filter_map(first_slot).collect();
        slots.sort_unstable();
        Ok(slots.into_iter().map(|slot| Self::new(root, slot)).collect())
    }

    /// Its folder within that of a table, or of the records.
    pub(crate) fn within(&self, folder: &str) -> PathBuf {
        self.root.join(folder).join(format!("{PARTITION_KEY}={}", self.first_slot))
    }

    pub(crate) fn manifest(&self) -> PathBuf {
        self.within(RECORDS).join("manifest.json")
    }

    pub(crate) fn lock(&self) -> PathBuf {
        self.within(RECORDS).join("lock")
    }

    pub(crate) fn staging(&self) -> PathBuf {
        self.within(RECORDS).join("staging")
    }
}
