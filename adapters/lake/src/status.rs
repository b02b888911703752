//! What a lake holds, from its manifests alone.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use kb_sol_engine::sources::TransactionFilter;
use serde::Serialize;

use crate::contents::Listed;
use crate::error::Result;
use crate::layout::{Partition, partition_of};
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
    /// The slots that were written before the lake had some of its tables, decoders or venues.
    pub incomplete: Vec<Incomplete>,
}

/// Slots that gain rows if they are written again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Incomplete {
    /// The tables, decoders and venues that they were written without.
    pub lacks: Vec<String>,
    /// From the first slot to the last, of each set of files.
    pub slots: Slots,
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
    let (listed, mut incomplete) = (Listed::read(root)?, BTreeMap::<_, Slots>::new());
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
            status.failed += part.failed.len() as u64;
            status.files += part.files.len() as u64;
            status.bytes += part.files.values().map(|file| file.bytes).sum::<u64>();
            status.missing_files += missing;
            damaged.extend((missing > 0 || part.pipeline.is_empty()).then(|| part.slots()));
            damaged.extend(part.failed.iter().map(|slot| *slot..=*slot));
            incomplete.entry(listed.added_since(&part.pipeline)).or_default().insert(part.slots());
        }
    }
    let outside = Slots::from_iter([0..=u64::MAX]).without(&Slots::from_iter([slots.clone()]));
    let incomplete =
        incomplete.into_iter().map(|(lacks, slots)| Incomplete { lacks, slots: slots.without(&outside) });
    status.incomplete = incomplete.filter(|own| !own.lacks.is_empty() && !own.slots.is_empty()).collect();
    for (scope, own) in &scopes {
        let mut merged = own.clone();
        own.covering.iter().filter_map(|name| scopes.get(name)).for_each(|wider| merged.add(wider));
        let (scope, Scope { covered, mut seen, .. }) = (scope.clone(), merged);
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
