//! Which of a signature's documents is in the tables when they disagree, and what is kept of the others.

use super::export::export_line;
use super::job::Job;
use super::merge::{Merge, Offer, is_presuming};
use crate::store::forks::{Landing, LandingState};
use crate::store::multipliers::MultiplierRow;
use crate::store::state::State;
use crate::store::tables::StoredHash;
use crate::{
    CanonicalTransaction, Commitment, IngestOptions, Multiplier, ObservationStatus, RawTransaction,
    Signature, Source,
};

impl Merge {
    /// Decides whether a sighting that agrees with nothing stored gets into the tables. The loser goes to quarantine.
    pub(super) fn contest(&mut self, offer: &Offer<'_>) -> ObservationStatus {
        let (sighting, IngestOptions { replace, is_live }) = (offer.sighting, self.options);
        let (signature, slot) = (*sighting.transaction.signature(), sighting.transaction.slot());
        if let Some(state) = self.landings.bar(sighting, is_live).filter(|_| !replace) {
            return self.set_aside(offer, state, exclusion(state, slot));
        }
        let Some(job) = self.jobs.get(&signature) else {
            self.take_over(offer);
            return ObservationStatus::New;
        };

        let (raw, stored) = (job.state.raw.clone(), self.stored_document(job));
        let cause = stored.as_ref().map_or("the stored document is gone or damaged".into(), |stored| {
            disagreement(stored, &sighting.transaction)
        });
        // A slot has one confirmed block, but a node may have processed others.
        let may_differ_by_fork = match raw.commitment.min(sighting.commitment) {
            Commitment::Processed => raw.slot != slot || stored.is_some(),
            Commitment::Confirmed => raw.slot != slot,
            Commitment::Finalized => false,
        };
        let is_presuming = is_presuming(sighting, &raw);
        let is_fork = may_differ_by_fork
            && !replace
            && (is_live || is_presuming || self.landings.beside(sighting).next().is_some());
        let takes_over = match is_fork {
            true => !is_presuming && (sighting.commitment, slot) > (raw.commitment, raw.slot),
            false => replace || stored.is_some() && sighting.commitment > raw.commitment,
        };
        let is_decided = raw.commitment.max(sighting.commitment) == Commitment::Finalized;
        let state = if is_decided { LandingState::NotInBlock } else { LandingState::Rival };
        if !takes_over && is_fork {
            return self.set_aside(offer, state, cause);
        }
        let (status, loser) = match takes_over {
            true => (ObservationStatus::Replaced, self.stored_line(job)),
            false => (ObservationStatus::Conflict, Some(sighting.to_export_line())),
        };
        let kept = loser.map(|line| {
            self.keep_in_quarantine(
                status.as_str(),
                cause,
                Some(signature),
                &sighting.source,
                Some(line.into()),
            )
        });
        if is_fork {
            self.landings.put(landing(&raw, state, kept.unwrap_or(StoredHash(raw.canonical_hash))));
        }
        if takes_over {
            self.take_over(offer);
        }
        status
    }

    /// Stores a sighting, in place of whatever is stored for its signature.
    pub(super) fn take_over(&mut self, offer: &Offer<'_>) {
        let (raw, transaction) = (offer.raw(), &offer.sighting.transaction);
        self.landings.remove(&raw.signature, offer.hash);
        if self.jobs.contains_key(&raw.signature) {
            self.stored_multipliers.remove(&raw.signature);
            self.multipliers.retain(|row| row.signature != raw.signature);
        }
        self.multipliers.extend(MultiplierRow::of(offer.sighting));
        let job = self
            .jobs
            .entry(raw.signature)
            .and_modify(|job| {
                (job.state.raw, job.state.failure) = (raw.clone(), None);
                (job.is_replaced, job.is_retracted) = (true, false);
            })
            .or_insert_with(|| Job::new(State::new(raw)));
        job.store(offer.json.clone(), transaction.clone());
    }

    /// Takes a stored transaction out of the tables, and keeps its document.
    pub(super) fn retract(&mut self, signature: &Signature, state: LandingState) {
        let Some(job) = self.jobs.get(signature) else { return };
        let (raw, line) = (job.state.raw.clone(), self.stored_line(job));
        let archived =
            raw.archive_location.as_ref().map(|file| format!(", archived to {file}")).unwrap_or_default();
        let mut source = Source::new("store");
        source.origin = Some(format!("{signature} in slot {}{archived}", raw.slot));
        let (cause, payload) = (exclusion(state, raw.slot), line.map(Vec::from));
        let kept = self.keep_in_quarantine("retracted", cause, Some(*signature), &source, payload);
        self.landings.put(landing(&raw, state, kept));
        self.jobs.entry(*signature).and_modify(|job| (job.is_replaced, job.is_retracted) = (true, true));
    }

    /// Keeps a sighting out of the tables, for now or for good.
    fn set_aside(&mut self, offer: &Offer<'_>, state: LandingState, cause: String) -> ObservationStatus {
        let (sighting, status) = (offer.sighting, ObservationStatus::Forked);
        // A file's commitment is only assumed. As `confirmed`, it would become final with any version of its slot.
        let commitment = if self.options.is_live { sighting.commitment } else { Commitment::Processed };
        let is_same = |kept: &Landing| kept.canonical_hash.0 == offer.hash && kept.commitment >= commitment;
        if !self.landings.beside(sighting).any(is_same) {
            let (raw, line) = (offer.raw(), Some(sighting.to_export_line().into()));
            let kept =
                self.keep_in_quarantine(status.as_str(), cause, Some(raw.signature), &sighting.source, line);
            self.landings.put(Landing { commitment, ..landing(&raw, state, kept) });
        }
        status
    }

    /// A job's present document as a line of an export, or else whatever text is stored.
    fn stored_line(&self, job: &Job) -> Option<String> {
        let raw = &job.state.raw;
        let unsaved = self.multipliers.iter().filter(|row| row.signature == raw.signature);
        let mut revealed = self.stored_multipliers.get(&raw.signature).cloned().unwrap_or_default();
        revealed.extend(unsaved.filter_map(|row| Multiplier::new(row.mint, row.multiplier)));
        let line = self
            .stored_document(job)
            .map(|stored| export_line(&stored, raw.commitment, raw.context, &revealed));
        line.or_else(|| self.stored_json(job).cloned())
    }
}

fn landing(raw: &RawTransaction, state: LandingState, content_hash: StoredHash) -> Landing {
    let RawTransaction { signature, slot, commitment, .. } = *raw;
    Landing {
        canonical_hash: StoredHash(raw.canonical_hash),
        signature,
        slot,
        commitment,
        state,
        content_hash,
    }
}

fn exclusion(state: LandingState, slot: u64) -> String {
    match state {
        LandingState::Rival => format!("its landing in slot {slot} has given way to another"),
        LandingState::Dead => format!("the feed's node gave up its version of slot {slot}"),
        LandingState::Skipped => format!("slot {slot} was skipped"),
        LandingState::NotInBlock => format!("it is not in a finalized block of slot {slot}"),
    }
}

fn disagreement(stored: &CanonicalTransaction, seen: &CanonicalTransaction) -> String {
    let (a, b) = (stored.document(), seen.document());
    if a.slot != b.slot {
        format!("the signature was stored in slot {} and then seen in slot {}", a.slot, b.slot)
    } else if (&a.message, &a.signatures) != (&b.message, &b.signatures) {
        "two sightings of the signature have different messages".into()
    } else {
        "two sightings of the signature record different executions".into()
    }
}
