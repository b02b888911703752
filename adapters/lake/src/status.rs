//! What a lake holds, from its manifests alone.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use kb_sol_engine::sources::TransactionFilter;
use serde::Serialize;

use crate::contents::LIST;
use crate::error::{LakeError, Result};
use crate::layout::{Partition, RECORDS, partition_of};
use crate::manifest::{Manifest, Scope};
use crate::slots::Slots;

/// What a lake holds. The counts are of whole partitions.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// Its transactions.
    pub transactions: u64,
    /// Those of them that have no rows, because their extraction failed.
    pub failed: u64,
    /// Its files of rows, and their indexes.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// Those of them that are gone or have another size, or that a writer has yet to move into place.
    pub missing_files: u64,
    /// Its slots, for each filter that it was written with.
    pub coverage: Vec<Coverage>,
}

/// The slots of a lake, as far as one filter wants their transactions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The filter's [name](TransactionFilter::scope).
    pub scope: String,
    /// They were read whole, or have no block.
    pub covered: Slots,
    /// They have some transactions, and nothing shows that those are all.
    pub partial: Slots,
    /// The others between the first and the last.
    pub gaps: Slots,
}

impl Status {
    /// The slots that need not be read again for `filter`.
    pub fn covered(&self, filter: &TransactionFilter) -> Slots {
        let scopes = filter.covering_scopes();
        let covering = self.coverage.iter().filter(|coverage| scopes.contains(&coverage.scope));
        covering.flat_map(|coverage| coverage.covered.ranges()).collect()
    }
}

/// What the lake in `folder` holds of `slots`. An end at 0 or `u64::MAX` is open: gaps go only as far as the lake does.
pub fn status(folder: impl AsRef<Path>, slots: RangeInclusive<u64>) -> Result<Status> {
    let root = folder.as_ref();
    if !root.join(RECORDS).join(LIST).is_file() {
        return Err(LakeError::NotALake(root.into()));
    }
    let (mut status, mut scopes, mut damaged) =
        (Status::default(), BTreeMap::<_, Scope>::new(), Slots::default());
    for partition in Partition::all(root)?.iter().filter(|own| own.first_slot >= partition_of(*slots.start()))
    {
        let Some(manifest) = Manifest::read(partition)? else { continue };
        // A span is recorded with its last slot, so a later partition may have one that reaches back.
        manifest.scopes.iter().for_each(|(name, scope)| scopes.entry(name.clone()).or_default().add(scope));
        for part in manifest.parts.iter().filter(|_| partition.first_slot <= *slots.end()) {
            let missing = part.missing_files(partition) as u64;
            status.transactions += part.transactions;
            status.failed += part.failed;
            status.files += part.files.len() as u64;
            status.bytes += part.files.values().map(|file| file.bytes).sum::<u64>();
            status.missing_files += missing;
            damaged.extend(
                (missing > 0 || part.pipeline.is_empty()).then_some(part.first_slot..=part.last_slot),
            );
        }
    }
    let outside = Slots::from_iter([0..=u64::MAX]).without(&Slots::from_iter([slots.clone()]));
    for (scope, Scope { covered, mut seen }) in scopes {
        seen.extend(covered.ranges());
        let (covered, known) = (covered.without(&damaged).without(&outside), seen.without(&outside));
        let span = known.span();
        let first = Some(*slots.start()).filter(|slot| *slot > 0).or(span.as_ref().map(|span| *span.start()));
        let last = Some(*slots.end()).filter(|slot| *slot < u64::MAX).or(span.map(|span| *span.end()));
        let gaps = Slots::from_iter(first.zip(last).map(|(first, last)| first..=last)).without(&known);
        status.coverage.push(Coverage { scope, partial: known.without(&covered), covered, gaps });
    }
    Ok(status)
}
