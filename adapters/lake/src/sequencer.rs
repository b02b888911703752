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
use crate::error::{At, Result};
use crate::index::{self, key_of};
use crate::layout::Partition;
use crate::manifest::Scope;
use crate::part::Draft;
use crate::reconcile::{Known, Verdict};
use crate::report::{Notice, Summary};
use crate::row_group;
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

    fn add(&mut self, first_slot: u64, Share { sightings, scope }: Share) -> Result<()> {
        let (mut locked, mut draft) =
            match self.open.take_if(|(open, _)| open.partition.first_slot == first_slot) {
                Some(open) => open,
                None => {
                    self.close()?;
                    let on_wait = || (self.notify)(Notice::Waiting(first_slot));
                    (Locked::take(Partition::new(&self.root, first_slot), on_wait)?, Draft::default())
                }
            };
        let sightings = self.distinct(sightings);
        // Only what is committed can be looked up.
        if sightings.iter().any(|seen| draft.may_have(seen.transaction.signature())) {
            self.commit(&mut locked, &mut draft)?;
        }
        let mut due = self.due(&locked, &mut draft, sightings)?;
        if !due.is_empty() {
            due.sort_by_key(|seen| (seen.transaction.slot(), seen.context.transaction_index));
            let (tables, failures) =
                row_group::build(&self.contents, due, self.options.jobs.get()).at(&self.root)?;
            draft.append(&locked.partition, &self.contents, tables)?;
            draft.failed += failures.transactions;
            self.summary.failed += failures.transactions;
            self.summary.stage_failures += failures.stages;
            failures.notices.into_iter().for_each(&mut self.notify);
        }
        draft.scope.add(&scope);
        if draft.transactions >= self.options.part_size.get() {
            self.commit(&mut locked, &mut draft)?;
        }
        self.open = Some((locked, draft));
        Ok(())
    }

    /// One sighting for each transaction, in the order of their keys.
    fn distinct(&mut self, sightings: Vec<Sighting>) -> Vec<Sighting> {
        let mut distinct = BTreeMap::<_, Box<Sighting>>::new();
        for mut seen in sightings {
            match distinct.entry(key_of(&seen)) {
                Entry::Vacant(entry) => drop(entry.insert(Box::new(seen))),
                Entry::Occupied(mut earlier) => {
                    let verdict = Known::of(earlier.get(), &seen).reconcile(&mut seen, self.options.replace);
                    if !self.is_refused(verdict, &seen) {
                        self.summary.duplicate += 1;
                        **earlier.get_mut() = seen;
                    }
                }
            }
        }
        distinct.into_values().map(|seen| *seen).collect()
    }

    /// Those whose rows must be written.
    fn due(
        &mut self,
        locked: &Locked,
        draft: &mut Draft,
        mut sightings: Vec<Sighting>,
    ) -> Result<Vec<Sighting>> {
        let mut found = index::look_up(locked, &self.contents.fingerprint, &sightings)?;
        sightings.retain_mut(|seen| {
            let key = key_of(seen);
            let Some(stored) = found.get_mut(&key) else {
                self.summary.new += 1;
                draft.admit(key, None);
                return true;
            };
            let known = Known { document: stored.known.document.take(), ..stored.known };
            match known.reconcile(seen, self.options.replace) {
                verdict if self.is_refused(verdict, seen) => false,
                Verdict::Duplicate if stored.is_current => {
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

    /// Reports a conflict, and says whether there was one.
    fn is_refused(&mut self, verdict: Verdict, seen: &Sighting) -> bool {
        let is_refused = matches!(verdict, Verdict::Conflict | Verdict::Incomparable);
        if is_refused {
            let (signature, origin) = (*seen.transaction.signature(), seen.source.origin.clone());
            self.summary.conflict += 1;
            (self.notify)(Notice::Conflict { signature, origin, is_certain: verdict == Verdict::Conflict });
        }
        is_refused
    }

    fn commit(&mut self, locked: &mut Locked, draft: &mut Draft) -> Result<()> {
        let names = (&*self.contents.fingerprint, &*self.options.filter.scope());
        std::mem::take(draft).commit(locked, names, self.options.jobs.get(), &mut self.summary)
    }
}
