//! What a partition already holds of some transactions.

use std::collections::HashMap;

use kb_sol_engine::store::Row;
use kb_sol_engine::{BlockContext, CanonicalTransaction, Commitment, Digest, Sighting, Signature};

use crate::commit::Locked;
use crate::error::{At, Result};
use crate::layout::{self, RECORDS};
use crate::outline::Outline;
use crate::parquet::FileReader;
use crate::reconcile::Known;
use crate::slots::Slots;

/// A transaction's name in a lake: its slot and its signature. No partition knows what another holds.
pub(crate) type Key = (u64, Signature);

pub(crate) fn key_of(seen: &Sighting) -> Key {
    (seen.transaction.slot(), *seen.transaction.signature())
}

kb_sol_engine::row! {
    /// Every transaction of a part has one, even if its extraction failed.
    pub(crate) struct IndexRow in "_lake" {
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) outline: Vec<u8>,
        pub(crate) commitment: Commitment,
        pub(crate) block_time: Option<i64>,
        pub(crate) transaction_index: Option<u32>,
        pub(crate) cost_units: Option<u64>,
        pub(crate) error_code: Option<String>,
    }
}

kb_sol_engine::row! {
    pub(crate) struct DocumentRow in "kb_sol_raw_transactions" {
        pub(crate) signature: Signature,
        pub(crate) slot: u64,
        pub(crate) canonical_json: String as Json,
        pub(crate) canonical_hash: Digest,
        pub(crate) block_time: Option<i64>,
        pub(crate) transaction_index: Option<u32>,
        pub(crate) cost_units: Option<u64>,
    }
}

pub(crate) struct Stored {
    /// Its part's position in the manifest.
    pub(crate) part: usize,
    /// Whether this pipeline made that part, and all of its files are there.
    pub(crate) is_current: bool,
    pub(crate) has_failed: bool,
    pub(crate) known: Known,
}

/// Those of `sightings` that are stored. A document is loaded only where it is kept and is not the sighting's.
pub(crate) fn look_up(
    locked: &Locked,
    fingerprint: &str,
    sightings: &[Sighting],
) -> Result<HashMap<Key, Stored>> {
    let Locked { partition, manifest, .. } = locked;
    let offered: HashMap<_, _> = sightings.iter().map(|seen| (key_of(seen), seen)).collect();
    let (all, mut found) = (Wanted::of(offered.keys()), HashMap::new());
    for (position, part) in manifest.parts.iter().enumerate() {
        let path = part.path(partition, RECORDS).filter(|_| all.slots.overlaps(&part.slots()));
        let Some(path) = path else { continue };
        let is_current = part.pipeline == fingerprint && part.missing_files(partition) == 0;
        let folder = layout::folder_of(DocumentRow::TABLE.name);
        let (has_documents, mut differing) = (part.has_file(partition, folder), Vec::new());
        for row in FileReader::open(path)?.rows_of::<IndexRow>(&all)? {
            let key = (row.slot, row.signature);
            let Some(seen) = offered.get(&key) else { continue };
            let outline = Outline::from_bytes(&row.outline);
            differing.extend((has_documents && outline != Outline::of(&seen.transaction)).then_some(key));
            let context = BlockContext::new(row.block_time, row.transaction_index, row.cost_units);
            let known = Known { outline, commitment: row.commitment, context, document: None };
            found.insert(
                key,
                Stored { part: position, is_current, has_failed: row.error_code.is_some(), known },
            );
        }

        let Some(path) = part.path(partition, folder).filter(|_| !differing.is_empty()) else { continue };
        for row in FileReader::open(path.clone())?.rows_of::<DocumentRow>(&Wanted::of(&differing))? {
            if let Some(stored) = found.get_mut(&(row.slot, row.signature)) {
                stored.known.document = Some(CanonicalTransaction::from_json(&row.canonical_json).at(&path)?);
            }
        }
    }
    Ok(found)
}

/// Some transactions, in the form in which a file is searched for them.
#[derive(Default)]
pub(crate) struct Wanted {
    pub(crate) slots: Slots,
    /// The slots of each signature, which is in base58.
    landings: HashMap<Box<[u8]>, Vec<u64>>,
}

impl Wanted {
    fn of<'a>(keys: impl IntoIterator<Item = &'a Key>) -> Self {
        let mut wanted = Self::default();
        keys.into_iter().for_each(|key| wanted.insert(*key));
        wanted
    }

    pub(crate) fn insert(&mut self, (slot, signature): Key) {
        self.slots.insert(slot..=slot);
        self.landings.entry(signature.as_str().as_bytes().into()).or_default().push(slot);
    }

    /// A user's table may have no slot.
    pub(crate) fn has(&self, signature: &[u8], slot: Option<u64>) -> bool {
        self.landings.get(signature).is_some_and(|slots| slot.is_none_or(|slot| slots.contains(&slot)))
    }
}
