//! The landings that a commit sets aside, and those that bar a sighting from the tables.
//!
//! A signature has one row in the store, but until it is finalized it may have landed on several forks. No feed sends
//! a landing again once its fork has won, so those that lose are kept, and one of them may take over later.

use std::collections::{BTreeMap, BTreeSet};

use crate::store::forks::{Landing, LandingState, SkippedSlot};
use crate::store::{Column, OnConflict, Query, Result, Session};
use crate::{Commitment, Digest, Sighting, Signature};

#[derive(Default)]
pub(super) struct Landings {
    known: BTreeMap<Signature, Vec<Landing>>,
    /// A row to write for each hash, or `None` to delete it.
    changed: BTreeMap<Digest, Option<Landing>>,
    skipped: BTreeSet<u64>,
}

impl Landings {
    /// Those in the slots of these sightings, which must be locked by now.
    pub(super) fn for_sightings<'a>(
        session: &mut dyn Session,
        sightings: impl Iterator<Item = &'a Sighting>,
    ) -> Result<Self> {
        let provisional = sightings.filter(|seen| seen.commitment < Commitment::Finalized);
        let slots: BTreeSet<_> = provisional.map(|seen| seen.transaction.slot()).collect();
        let skipped =
            session.column(Query::of::<SkippedSlot>().any_of(Column::SLOT, &slots), Column::SLOT)?;
        let landings = Self::load(session, &Query::of::<Landing>().any_of(Column::SLOT, &slots))?;
        Ok(Self { skipped: skipped.into_iter().collect(), ..landings })
    }

    pub(super) fn load(session: &mut dyn Session, query: &Query) -> Result<Self> {
        let mut landings = Self::default();
        for landing in session.fetch::<Landing>(query)? {
            landings.known.entry(landing.signature).or_default().push(landing);
        }
        Ok(landings)
    }

    pub(super) fn of(&self, signature: &Signature) -> &[Landing] {
        self.known.get(signature).map_or(&[], Vec::as_slice)
    }

    /// The landings of the sighting's signature in its slot.
    pub(super) fn beside(&self, sighting: &Sighting) -> impl Iterator<Item = &Landing> {
        let slot = sighting.transaction.slot();
        self.of(sighting.transaction.signature()).iter().filter(move |landing| landing.slot == slot)
    }

    /// Why a sighting must stay out of the tables, if it must. A node that has confirmed a slot outranks one that
    /// called it dead, but a file's commitment is only assumed.
    pub(super) fn bar(&self, sighting: &Sighting, is_live: bool) -> Option<LandingState> {
        if sighting.commitment == Commitment::Finalized {
            return None;
        }
        let bars = |landing: &&Landing| match landing.state {
            LandingState::Rival => false,
            LandingState::Dead => !is_live || sighting.commitment <= landing.commitment,
            LandingState::Skipped | LandingState::NotInBlock => true,
        };
        let skipped = self.skipped.contains(&sighting.transaction.slot()).then_some(LandingState::Skipped);
        skipped.or(self.beside(sighting).filter(bars).map(|landing| landing.state).max())
    }

    pub(super) fn put(&mut self, landing: Landing) {
        if !self.of(&landing.signature).contains(&landing) {
            self.remove(&landing.signature, landing.canonical_hash.0);
            self.changed.insert(landing.canonical_hash.0, Some(landing.clone()));
            self.known.entry(landing.signature).or_default().push(landing);
        }
    }

    pub(super) fn remove(&mut self, signature: &Signature, hash: Digest) {
        let Some(known) = self.known.get_mut(signature) else { return };
        if known.extract_if(.., |landing| landing.canonical_hash.0 == hash).count() > 0 {
            self.changed.insert(hash, None);
        }
    }

    pub(super) fn save(&self, session: &mut dyn Session) -> Result<()> {
        let gone = self.changed.iter().filter(|(_, row)| row.is_none()).map(|(hash, _)| hash);
        session.remove(&Query::of::<Landing>().any_of(Landing::canonical_hash, gone))?;
        session.put(self.changed.values().flatten(), OnConflict::Update(1))
    }
}
