//! Changes a partition, one writer at a time.
//!
//! New files are finished in its staging folder. The manifest is then replaced, the files that it retires are deleted,
//! and the new ones are moved into place. So a reader may miss rows for a moment, and never sees one twice. Whoever
//! takes the lock next finishes or discards what a killed writer left.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::path::PathBuf;

use kb_sol_engine::store::Table;

use crate::disk;
use crate::error::{At, LakeError, Result};
use crate::layout::{self, Partition};
use crate::manifest::Manifest;

pub(crate) struct Locked {
    pub(crate) partition: Partition,
    pub(crate) manifest: Manifest,
    _lock: File,
}

/// Where a finished file waits for the commit. Its name there is no table's, should a reader look.
pub(crate) fn staged(partition: &Partition, folder: &str, name: &str) -> PathBuf {
    partition.staging().join(format!("{folder}.{name}.staged"))
}

impl Locked {
    pub(crate) fn take(partition: Partition, on_wait: impl FnOnce()) -> Result<Self> {
        let lock = disk::lock(&partition.lock(), on_wait)?;
        let manifest = Manifest::read(&partition)?;
        let transactions = partition.within(layout::folder_of(Table::TRANSACTIONS));
        let has_rows = |name: &String| name.starts_with(|first: char| first.is_ascii_digit());
        if manifest.is_none() && disk::names_in(&transactions)?.iter().any(has_rows) {
            return Err(LakeError::Unrecorded(transactions));
        }
        let locked = Self { partition, manifest: manifest.unwrap_or_default(), _lock: lock };
        locked.settle()?;
        Ok(locked)
    }

    /// The files that `next` adds must be staged.
    pub(crate) fn commit(&mut self, mut next: Manifest) -> Result<()> {
        if next == self.manifest {
            // A file that was lost may have been staged again.
            return self.settle();
        }
        let kept: HashSet<_> = next.files().collect();
        let retired = self.manifest.files().filter(|file| !kept.contains(file));
        next.retired = retired.map(|(folder, name)| (folder.into(), name.into())).collect();
        if self.partition.staging().is_dir() {
            disk::sync_folder(&self.partition.staging())?;
        }
        disk::write_record(&self.partition.manifest(), &next)?;
        self.manifest = next;
        self.settle()
    }

    /// Makes the tables' folders agree with the manifest.
    fn settle(&self) -> Result<()> {
        for (folder, name) in &self.manifest.retired {
            let folder = self.partition.within(folder);
            if disk::unless_absent(fs::remove_file(folder.join(name))).at(&folder)?.is_some() {
                disk::sync_folder(&folder)?;
            }
        }
        let staging = self.partition.staging();
        if !staging.is_dir() {
            return Ok(());
        }
        let mut changed = BTreeSet::new();
        for (folder, name) in self.manifest.files() {
            let (path, folder) = (staged(&self.partition, folder, name), self.partition.within(folder));
            if path.try_exists().at(&path)? {
                disk::move_into(&path, &folder, name)?;
                // The partition's folder, the table's and the lake's.
                changed.extend(folder.ancestors().take(3).map(PathBuf::from));
            }
        }
        changed.iter().try_for_each(|folder| disk::sync_folder(folder))?;
        fs::remove_dir_all(&staging).at(&staging)
    }
}
