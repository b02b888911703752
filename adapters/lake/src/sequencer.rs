//! Takes batches in order, and decides what each adds to the lake.
//!
//! Where batches and parts end follows from the input alone. So a run that goes on after a kill, or has other cores,
//! writes the same files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::PathBuf;

use kb_sol_engine::Sighting;

use crate::commit::Locked;
use crate::contents::Contents;
use crate::disk;
use crate::error::{At, Result};
use crate::index::{self, Key, key_of};
use crate::layout::{Partition, RECORDS};
use crate::manifest::{Part, Scope};
use crate::part::Draft;
use crate::reconcile::{Known, Verdict};
use crate::report::{Notice, Summary};
use crate::row_group;
use crate::slots::Slots;
use crate::writer::Options;

/// What arrived for each partition, by its first slot.
pub(crate) type Batch = BTreeMap<u64, Share>;

#[derive(Default)]
pub(crate) struct Share {
    pub(crate) sightings: Vec<Sighting>,
    /// It is committed with these transactions, and so after all earlier ones.
    pub(crate) scope: Scope,
}

pub(crate) struct Sequencer {
    pub(crate) root: PathBuf,
    pub(crate) contents: Contents,
    pub(crate) options: Options,
    pub(crate) notify: Box<dyn FnMut(Notice) + Send>,
    pub(crate) summary: Summary,
    /// The slots in which this run refused a transaction, and which it therefore does not cover.
    pub(crate) refused: Slots,
    /// A writer has one partition at a time, so writers cannot deadlock.
    pub(crate) open: Option<(Locked, Draft)>,
}

impl Sequencer {
    pub(crate) fn take(&mut self, mut batch: Batch) -> Result<()> {
        let continued =
            self.open.as_ref().and_then(|(locked, _)| batch.remove_entry(&locked.partition.first_slot));
        continued.into_iter().chain(batch).try_for_each(|(first_slot, share)| self.add(first_slot, share))
    }

    pub(crate) fn close(&mut self) -> Result<()> {
        self.open.take().map_or(Ok(()), |(mut locked, mut draft)| self.commit(&mut locked, &mut draft))
    }

    fn add(&mut self, first_slot: u64, Share { sightings, mut scope }: Share) -> Result<()> {
        let (mut locked, mut draft) =
            match self.open.take_if(|(open, _)| open.partition.first_slot == first_slot) {
                Some(open) => open,
                None => {
                    self.close()?;
                    let on_wait = || (self.notify)(Notice::Waiting(first_slot));
                    (Locked::take(Partition::new(&self.root, first_slot), on_wait)?, Draft::default())
                }
            };
        self.retire_unindexed(&mut locked, &mut draft, &scope.seen)?;
        let (sightings, grown) = self.distinct(sightings);
        // Only what is committed can be looked up.
        if sightings.iter().any(|seen| draft.may_have(seen.transaction.signature())) {
            self.commit(&mut locked, &mut draft)?;
        }
        let mut due = self.due(&locked, &mut draft, sightings)?;
        // A copy that added to another in its batch has added nothing if the lake had it all.
        let updated = grown.iter().filter(|key| due.binary_search_by_key(*key, key_of).is_ok()).count();
        self.summary.updated += updated as u64;
        self.summary.duplicate += (grown.len() - updated) as u64;
        if !due.is_empty() {
            due.sort_by_key(|seen| (seen.transaction.slot(), seen.context.transaction_index));
            let (tables, failures) =
                row_group::build(&self.contents, due, self.options.jobs.get()).at(&self.root)?;
            draft.append(&locked.partition, &self.contents, tables)?;
            self.summary.failed += failures.slots.len() as u64;
            draft.failed.extend(failures.slots);
            self.summary.stage_failures += failures.stages;
            failures.notices.into_iter().for_each(&mut self.notify);
        }
        scope.covered = scope.covered.without(&self.refused);
        draft.scope.add(&scope);
        if draft.transactions >= self.options.part_size.get() {
            self.commit(&mut locked, &mut draft)?;
        }
        self.open = Some((locked, draft));
        Ok(())
    }

    /// Nothing tells which transactions a part without its index has, so none can be written in its slots while it stays.
    fn retire_unindexed(&mut self, locked: &mut Locked, draft: &mut Draft, slots: &Slots) -> Result<()> {
        let partition = locked.partition.clone();
        let mut lost = Vec::new();
        for part in locked.manifest.parts.iter().filter(|part| slots.overlaps(&part.slots())) {
            let Some(path) = part.path(&partition, RECORDS) else { continue };
            // Any other error may pass, and is no reason to delete rows.
            let size = disk::unless_absent(path.metadata()).at(&path)?.map(|file| file.len());
            if size != part.files.get(RECORDS).map(|file| file.bytes) {
                lost.push(part.clone());
            }
        }
        if lost.is_empty() {
            return Ok(());
        }
        // A draft knows parts by their positions.
        self.commit(locked, draft)?;
        locked.commit(locked.manifest.without(|part| lost.contains(part)))?;
        lost.iter().map(Part::slots).map(Notice::Retired).for_each(&mut self.notify);
        Ok(())
    }

    /// One sighting for each transaction, in the order of their keys, and the key of each copy that added to another.
    fn distinct(&mut self, sightings: Vec<Sighting>) -> (Vec<Sighting>, Vec<Key>) {
        let (mut distinct, mut grown) = (BTreeMap::<_, Box<Sighting>>::new(), Vec::new());
        for mut seen in sightings {
            match distinct.entry(key_of(&seen)) {
                Entry::Vacant(entry) => drop(entry.insert(Box::new(seen))),
                Entry::Occupied(mut earlier) => {
                    match self.reconcile(&Known::of(earlier.get()), &mut seen) {
                        Verdict::Conflict => continue,
                        Verdict::Updated => grown.push(*earlier.key()),
                        Verdict::Duplicate | Verdict::Poorer => self.summary.duplicate += 1,
                    }
                    **earlier.get_mut() = seen;
                }
            }
        }
        (distinct.into_values().map(|seen| *seen).collect(), grown)
    }

    /// Those whose rows must be written.
    fn due(
        &mut self,
        locked: &Locked,
        draft: &mut Draft,
        mut sightings: Vec<Sighting>,
    ) -> Result<Vec<Sighting>> {
        let found = index::look_up(locked, &self.contents.fingerprint, &sightings)?;
        sightings.retain_mut(|seen| {
            let key = key_of(seen);
            let Some(stored) = found.get(&key) else {
                self.summary.new += 1;
                draft.admit(key, None);
                return true;
            };
            match (self.reconcile(&stored.known, seen), stored.is_current) {
                (Verdict::Conflict, _) => false,
                (Verdict::Poorer, _) | (Verdict::Duplicate, true) => {
                    self.summary.duplicate += 1;
                    false
                }
                _ => {
                    self.summary.updated += 1;
                    draft.admit(key, Some(stored));
                    true
                }
            }
        });
        Ok(sightings)
    }

    /// Counts and reports a conflict, and reports a loss.
    fn reconcile(&mut self, known: &Known, seen: &mut Sighting) -> Verdict {
        let ((slot, signature), (verdict, is_lossy)) =
            (key_of(seen), known.reconcile(seen, self.options.replace));
        if verdict == Verdict::Conflict {
            self.summary.conflict += 1;
            self.refused.insert(slot..=slot);
            (self.notify)(Notice::Conflict { signature, origin: seen.source.origin.clone() });
        } else if is_lossy {
            (self.notify)(Notice::Unmerged(signature));
        }
        verdict
    }

    fn commit(&mut self, locked: &mut Locked, draft: &mut Draft) -> Result<()> {
        let names = (&*self.contents.fingerprint, &self.options.filter);
        std::mem::take(draft).commit(locked, names, self.options.jobs.get(), &mut self.summary)
    }
}
