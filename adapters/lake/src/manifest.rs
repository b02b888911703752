//! The record of one partition. Replacing it is what commits a change.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::error::{At, Result};
use crate::layout::{self, Partition};
use crate::slots::Slots;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) parts: Vec<Part>,
    /// By the name of the filter that they were read with.
    pub(crate) scopes: BTreeMap<String, Scope>,
    /// The files that the last commit replaced, each as its folder and its name. A crash may have left them.
    pub(crate) retired: Vec<(String, String)>,
}

/// Some transactions, with a file in each table where they have rows. No transaction is in two parts.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Part {
    pub(crate) first_slot: u64,
    pub(crate) last_slot: u64,
    pub(crate) transactions: u64,
    /// The slot of each that has no rows, because its extraction failed.
    pub(crate) failed: Vec<u64>,
    /// The fingerprint of the tables and processors that made it. It is empty if some of its rows were lost.
    pub(crate) pipeline: String,
    /// By folder.
    pub(crate) files: BTreeMap<String, PartFile>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct PartFile {
    pub(crate) name: String,
    pub(crate) bytes: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// The slots that were read whole, or skipped. Those that a block's parent proves may lie in earlier partitions.
    pub(crate) covered: Slots,
    /// The slots of the transactions that were given.
    pub(crate) seen: Slots,
    /// The names of the scopes that want all that this one does.
    pub(crate) covering: BTreeSet<String>,
}

impl Scope {
    pub(crate) fn add(&mut self, other: &Self) {
        self.covered.extend(other.covered.ranges());
        self.seen.extend(other.seen.ranges());
        self.covering.extend(other.covering.iter().cloned());
    }
}

impl Manifest {
    pub(crate) fn read(partition: &Partition) -> Result<Option<Self>> {
        let path = partition.manifest();
        let Some(manifest) = disk::read_record::<Self>(&path)? else { return Ok(None) };
        // These files may be deleted, so a damaged name must not lead out of the lake.
        let retired = manifest.retired.iter().map(|(folder, name)| (&**folder, &**name));
        if !manifest
            .files()
            .chain(retired)
            .all(|(folder, name)| layout::is_plain(folder) && layout::is_plain(name))
        {
            return Err("it names a file outside the lake").at(&path);
        }
        Ok(Some(manifest))
    }

    /// Drops some parts. Their slots are no longer covered.
    pub(crate) fn without(&self, is_gone: impl Fn(&Part) -> bool) -> Self {
        let slots = self.parts.iter().filter(|part| is_gone(part)).map(Part::slots).collect();
        let mut rest = self.clone();
        rest.parts.retain(|part| !is_gone(part));
        rest.scopes.values_mut().for_each(|scope| scope.covered = scope.covered.without(&slots));
        rest
    }

    /// Each as its folder and its name.
    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parts.iter().flat_map(|part| &part.files).map(|(folder, file)| (&**folder, &*file.name))
    }
}

impl Part {
    pub(crate) fn slots(&self) -> RangeInclusive<u64> {
        self.first_slot..=self.last_slot
    }

    pub(crate) fn path(&self, partition: &Partition, folder: &str) -> Option<PathBuf> {
        self.files.get(folder).map(|file| partition.within(folder).join(&file.name))
    }

    /// Whether its file in `folder` is there, at its size.
    pub(crate) fn has_file(&self, partition: &Partition, folder: &str) -> bool {
        let size = self.path(partition, folder).and_then(|path| Some(path.metadata().ok()?.len()));
        size.is_some() && size == self.files.get(folder).map(|file| file.bytes)
    }

    pub(crate) fn missing_files(&self, partition: &Partition) -> usize {
        self.files.keys().filter(|folder| !self.has_file(partition, folder)).count()
    }
}
