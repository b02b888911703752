//! The part that is being written, and what it takes out of earlier ones.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use kb_sol_engine::Signature;
use kb_sol_engine::sources::TransactionFilter;

use crate::commit::{self, Locked};
use crate::contents::Contents;
use crate::disk;
use crate::error::{At, Result};
use crate::index::{Key, Stored, Wanted};
use crate::layout::{self, Partition};
use crate::manifest::{Part, PartFile, Scope};
use crate::parallel;
use crate::parquet::{Chunk, FileReader, FileWriter};
use crate::report::Summary;

/// Nothing of it can be seen until it is committed.
#[derive(Default)]
pub(crate) struct Draft {
    /// By folder.
    files: BTreeMap<String, FileWriter>,
    /// A short form of each signature. A false match only ends the part early.
    signatures: HashSet<[u8; 16]>,
    slots: crate::Slots,
    pub(crate) transactions: u64,
    /// The slot of each transaction whose extraction failed.
    pub(crate) failed: Vec<u64>,
    pub(crate) scope: Scope,
    /// By the position of the part that has them now.
    superseded: BTreeMap<usize, Superseded>,
}

#[derive(Default)]
struct Superseded {
    keys: Wanted,
    transactions: u64,
    /// How many of them had failed, by slot.
    failed: BTreeMap<u64, u64>,
}

/// Every byte counts, since made-up signatures often differ in only a few bytes.
fn short(signature: &Signature) -> [u8; 16] {
    std::array::from_fn(|at| {
        signature.as_bytes()[at..].iter().step_by(16).fold(0, |sum: u8, byte| sum.rotate_left(3) ^ byte)
    })
}

impl Draft {
    pub(crate) fn may_have(&self, signature: &Signature) -> bool {
        self.signatures.contains(&short(signature))
    }

    /// Takes in a transaction whose rows follow, in place of any that are `stored`.
    pub(crate) fn admit(&mut self, key: Key, stored: Option<&Stored>) {
        self.signatures.insert(short(&key.1));
        self.slots.insert(key.0..=key.0);
        self.transactions += 1;
        if let Some(stored) = stored {
            let superseded = self.superseded.entry(stored.part).or_default();
            superseded.keys.insert(key);
            superseded.transactions += 1;
            if stored.has_failed {
                *superseded.failed.entry(key.0).or_default() += 1;
            }
        }
    }

    pub(crate) fn append(
        &mut self,
        partition: &Partition,
        contents: &Contents,
        tables: Vec<Vec<Chunk>>,
    ) -> Result<()> {
        for (output, columns) in
            contents.outputs.iter().zip(tables).filter(|(_, columns)| !columns.is_empty())
        {
            if !self.files.contains_key(output.folder) {
                disk::create_folder(&partition.staging())?;
                let path = partition.staging().join(format!("{}.open", output.folder));
                self.files.insert(output.folder.into(), FileWriter::create(path, &output.schema)?);
            }
            self.files.get_mut(output.folder).map_or(Ok(()), |file| file.append(columns))?;
        }
        Ok(())
    }

    pub(crate) fn commit(
        self,
        locked: &mut Locked,
        (pipeline, filter): (&str, &TransactionFilter),
        jobs: usize,
        summary: &mut Summary,
    ) -> Result<()> {
        let (partition, mut next) = (&locked.partition, locked.manifest.clone());
        let mut added = Vec::new();
        for (position, superseded) in self.superseded.into_iter().rev() {
            added.extend(remainder(partition, next.parts.remove(position), &superseded, jobs)?);
        }
        if let Some(slots) = self.slots.span() {
            let (first_slot, last_slot) = slots.into_inner();
            let (transactions, failed, files) = (self.transactions, self.failed, BTreeMap::new());
            let part = Part { first_slot, last_slot, transactions, failed, pipeline: pipeline.into(), files };
            added.push(stage(partition, part, self.files.into_iter().collect(), jobs)?);
        }
        let (files, sizes) =
            (added.iter().flat_map(|part| part.files.values()), |file: &PartFile| file.bytes);
        summary.files += files.clone().count() as u64;
        summary.bytes += files.map(sizes).sum::<u64>();

        next.parts.extend(added);
        let scope = Scope { covering: filter.covering_scopes(), ..self.scope };
        next.scopes.entry(filter.scope()).or_default().add(&scope);
        locked.commit(next)
    }
}

/// Stages a copy of `part` without some transactions, unless none is left.
fn remainder(partition: &Partition, mut part: Part, gone: &Superseded, jobs: usize) -> Result<Option<Part>> {
    part.transactions = part.transactions.saturating_sub(gone.transactions);
    let mut failed = gone.failed.clone();
    part.failed
        .retain(|slot| failed.get_mut(slot).filter(|left| **left > 0).map(|left| *left -= 1).is_none());
    if part.transactions == 0 {
        return Ok(None);
    }
    if part.missing_files(partition) > 0 {
        part.pipeline.clear();
    }
    let present = part.files.keys().filter(|folder| part.has_file(partition, folder));
    let paths = present.filter_map(|folder| Some((folder.clone(), part.path(partition, folder)?))).collect();
    let copies = parallel::map(jobs, paths, |(folder, path)| {
        let to = partition.staging().join(format!("{folder}.rest"));
        Ok(FileReader::open(path)?.copy_without(&gone.keys, to)?.map(|file| (folder, file)))
    });
    let files = copies.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    stage(partition, part, files, jobs).map(Some)
}

/// Finishes the files, names each after its bytes, and makes them those of `part`.
fn stage(partition: &Partition, part: Part, files: Vec<(String, FileWriter)>, jobs: usize) -> Result<Part> {
    let files = parallel::map(jobs, files, |(folder, file)| {
        let file = file.finish()?;
        file.sync()?;
        let name =
            format!("{}-{}-{}.{}", part.first_slot, part.last_slot, file.hash, layout::extension_in(&folder));
        fs::rename(&file.path, commit::staged(partition, &folder, &name)).at(&file.path)?;
        Ok((folder, PartFile { name, bytes: file.bytes }))
    });
    Ok(Part { files: files.into_iter().collect::<Result<_>>()?, ..part })
}
