//! Applies evidence about slots to a store: finalizes, retracts, and moves transactions between forks.

use std::collections::BTreeSet;

use super::definition::Pipeline;
use super::export::read_export_line;
use super::job::Job;
use super::landings::Landings;
use super::merge::{Merge, Offer};
use super::registry::{self, Registry};
use super::run::isolating_rejections;
use super::verdict::{Candidate, Facts};
use crate::aggregates::{markets, usage};
use crate::materialize::Tick;
use crate::store::coverage::{self, Progress};
use crate::store::forks::{Landing, LandingState, SkippedSlot, provisional};
use crate::store::state::{self, Load};
use crate::store::tables::{QuarantineRow, RawRow};
use crate::store::witnesses::witnessed;
use crate::store::{self, Column, OnConflict, PAGE_ROWS, Query, Result, Session, Storage, next};
use crate::{Commitment, IngestOptions, Settled, Sighting, Signature, SlotEvidence};

impl Pipeline {
    /// Settles the provisional transactions of some slots, in one database transaction.
    ///
    /// One that the finalized chain has becomes `finalized`, which changes only its raw row. One that it lacks leaves
    /// every table and aggregate, and its document goes to quarantine. If that one was also seen on another fork, it
    /// moves there. A finalized transaction is never retracted.
    pub fn settle(&self, storage: &dyn Storage, evidence: &[SlotEvidence]) -> Result<Settled> {
        self.settle_with(storage, evidence, None)
    }

    /// The coverage commits with the last of the evidence.
    pub(crate) fn settle_with(
        &self,
        storage: &dyn Storage,
        evidence: &[SlotEvidence],
        progress: Option<Progress<'_>>,
    ) -> Result<Settled> {
        let mut total = Settled::default();
        isolating_rejections(0..evidence.len(), &mut |part, rejection| {
            let settled = store::write(storage, |session| {
                let registry = Registry::hold(session, self)?;
                let believed = without_contradicted(session, &evidence[part.clone()])?;
                let skipped = record_skipped(session, &believed)?;
                let (merge, mut settled) = plan(session, &Facts::new(believed))?;
                let mut left = merge.slots_left();
                let written = self.write_merge(session, &registry, merge, rejection)?;
                left.extend(drop_pruned_trades(session, &skipped)?);
                refresh_now(session, &left)?;
                let progress = progress.filter(|_| part.end == evidence.len());
                progress.map_or(Ok(()), |progress| coverage::record(session, progress))?;
                settled.report = written.log(session)?;
                Ok(settled)
            })?;
            total.finalized += settled.finalized;
            total.retracted.extend(settled.retracted);
            total.report += settled.report;
            Ok(())
        })?;
        Ok(total)
    }
}

fn skipped_slot(evidence: &SlotEvidence) -> Option<&u64> {
    if let SlotEvidence::Skipped { slot } = evidence { Some(slot) } else { None }
}

/// A slot that holds a finalized transaction was not skipped, whoever says so.
fn without_contradicted<'a>(
    session: &mut dyn Session,
    evidence: &'a [SlotEvidence],
) -> Result<Vec<&'a SlotEvidence>> {
    let finalized = Query::of::<RawRow>().equal(RawRow::commitment, &Commitment::Finalized).limit(1);
    let doubted = finalized.any_of(Column::SLOT, evidence.iter().filter_map(skipped_slot));
    let with_block: BTreeSet<u64> = session.column(doubted, Column::SLOT)?.into_iter().collect();
    Ok(evidence
        .iter()
        .filter(|one| !skipped_slot(one).is_some_and(|slot| with_block.contains(slot)))
        .collect())
}

/// Gives the slots that were skipped. A finalized block undoes an earlier claim that its slot was.
fn record_skipped(session: &mut dyn Session, evidence: &[&SlotEvidence]) -> Result<BTreeSet<u64>> {
    let (mut skipped, mut with_block) = (BTreeSet::new(), BTreeSet::new());
    for evidence in evidence {
        match evidence {
            SlotEvidence::Skipped { slot } => skipped.insert(*slot),
            SlotEvidence::Finalized { slot, .. } | SlotEvidence::Listed { slot, .. } => {
                with_block.insert(*slot)
            }
            SlotEvidence::Dead { .. } => false,
        };
    }
    skipped.retain(|slot| !with_block.contains(slot));
    session.remove(&Query::of::<SkippedSlot>().any_of(Column::SLOT, &with_block))?;
    session.put(&Vec::from_iter(skipped.iter().map(|&slot| SkippedSlot { slot })), OnConflict::Skip(1))?;
    Ok(skipped)
}

/// Locks the transactions that have a landing in the facts' slots, and works out what becomes of each.
fn plan(session: &mut dyn Session, facts: &Facts<'_>) -> Result<(Merge, Settled)> {
    let mut signatures = BTreeSet::<Signature>::new();
    for query in [provisional(), Query::of::<Landing>()] {
        signatures.extend(
            session.column::<Signature>(query.any_of(Column::SLOT, facts.slots()), Column::SIGNATURE)?,
        );
    }
    let states = state::load(session, &signatures, Load::Locked)?;
    let landings = Landings::load(session, &Query::of::<Landing>().any_of(Column::SIGNATURE, &signatures))?;
    let mut merge = Merge::new(states, landings, IngestOptions::default());

    // A status speaks for a confirmed landing only if the cluster confirmed it, which a file cannot say.
    let is_in_question =
        |one: &Candidate| one.commitment == Commitment::Confirmed && facts.has_status(one.slot);
    let in_question =
        signatures.iter().filter(|signature| merge.candidates(signature).iter().any(is_in_question));
    let confirmed = witnessed(session, &Vec::from_iter(in_question.copied()), Commitment::Confirmed)?;

    let verdicts = signatures.iter().map(|signature| {
        let mut candidates = merge.candidates(signature);
        facts.judge(signature, &mut candidates, &confirmed);
        (signature, candidates)
    });
    let verdicts = Vec::from_iter(verdicts);
    let keeps_place =
        |candidates: &[Candidate]| candidates.first().is_some_and(|best| best.is_stored && has_claim(best));
    let in_doubt = verdicts.iter().filter(|(_, candidates)| !keeps_place(candidates));
    merge.read_documents(session, &Vec::from_iter(in_doubt.map(|(signature, _)| **signature)))?;

    let mut settled = Settled::default();
    for (signature, candidates) in verdicts {
        carry_out(session, &mut merge, signature, &candidates, &mut settled)?;
    }
    Ok((merge, settled))
}

fn has_claim(candidate: &Candidate) -> bool {
    candidate.is_final() || candidate.state == LandingState::Rival
}

/// Puts the first of `candidates` that has a claim and a document into the tables, and sets the others aside.
fn carry_out(
    session: &mut dyn Session,
    merge: &mut Merge,
    signature: &Signature,
    candidates: &[Candidate],
    settled: &mut Settled,
) -> Result<()> {
    let (mut winner, mut recalled) = (None, None);
    for candidate in candidates.iter().filter(|candidate| has_claim(candidate)) {
        recalled = if candidate.is_stored { None } else { recall(session, merge, signature, candidate)? };
        if candidate.is_stored || recalled.is_some() {
            winner = Some(candidate);
            break;
        }
    }
    let is_decided = winner.is_some_and(Candidate::is_final);
    for loser in candidates.iter().filter(|one| winner.is_none_or(|winner| winner.hash != one.hash)) {
        let is_open = LandingState::OPEN.contains(&loser.state);
        let state = if is_decided && is_open { LandingState::NotInBlock } else { loser.state };
        if loser.is_stored {
            merge.retract(signature, state);
            settled.retracted.extend(winner.is_none().then_some((*signature, loser.slot)));
        } else if let Some(landing) = merge.landing(signature, loser.hash) {
            merge.landings.put(Landing { state, ..landing });
        }
    }

    let Some(winner) = winner else { return Ok(()) };
    let commitment = if is_decided { Commitment::Finalized } else { winner.commitment };
    settled.finalized += u64::from(commitment > winner.commitment);
    merge.landings.remove(signature, winner.hash);
    if let Some(sighting) = recalled {
        let context = winner.context(sighting.context);
        merge.take_over(&Offer::new(&Sighting { commitment, context, ..sighting }));
    } else if let Some(raw) = merge.jobs.get_mut(signature).map(|job| &mut job.state.raw) {
        (raw.commitment, raw.context) = (commitment, winner.context(raw.context));
    }
    Ok(())
}

/// Reads a landing back from quarantine, unless it has expired there.
fn recall(
    session: &mut dyn Session,
    merge: &Merge,
    signature: &Signature,
    candidate: &Candidate,
) -> Result<Option<Sighting>> {
    let Some(landing) = merge.landing(signature, candidate.hash) else { return Ok(None) };
    let kept = Query::of::<QuarantineRow>().equal(QuarantineRow::content_hash, &landing.content_hash);
    let payload = session.column::<Option<Vec<u8>>>(kept, QuarantineRow::payload)?.pop().flatten();
    Ok(payload.and_then(|line| read_export_line(&line, candidate.hash)))
}

impl Merge {
    fn landing(&self, signature: &Signature, hash: crate::Digest) -> Option<Landing> {
        self.landings.of(signature).iter().find(|landing| landing.canonical_hash.0 == hash).cloned()
    }

    fn candidates(&self, signature: &Signature) -> Vec<Candidate> {
        let stored = self.jobs.get(signature).map(|Job { state, .. }| Candidate {
            slot: state.raw.slot,
            hash: state.raw.canonical_hash,
            commitment: state.raw.commitment,
            state: LandingState::Rival,
            is_stored: true,
            final_context: None,
        });
        let set_aside = self.landings.of(signature).iter().map(|landing| Candidate {
            slot: landing.slot,
            hash: landing.canonical_hash.0,
            commitment: landing.commitment,
            state: landing.state,
            is_stored: false,
            final_context: None,
        });
        set_aside.filter(|one| stored.is_none_or(|stored| stored.hash != one.hash)).chain(stored).collect()
    }
}

/// A transaction that was deleted before its slot was settled still counts in candles. Gives the slots that had any.
fn drop_pruned_trades(session: &mut dyn Session, skipped: &BTreeSet<u64>) -> Result<Vec<u64>> {
    let in_skipped = Query::of::<Tick>().any_of(Column::SLOT, skipped);
    let ticks: Vec<Tick> = session.fetch(&in_skipped)?;
    if !ticks.is_empty() {
        session.remove(&in_skipped)?;
        markets::mark_ticks_stale(session, &ticks)?;
    }
    Ok(ticks.iter().map(|tick| tick.slot).collect())
}

/// Recomputes the aggregates once transactions have left `slots`, so that no reader finds one in a candle alone.
pub(super) fn refresh_now(session: &mut dyn Session, slots: &BTreeSet<u64>) -> Result<()> {
    if slots.is_empty() {
        return Ok(());
    }
    // Other writers go on marking, so this stops once it has done as many marks as there were.
    let marks = session.count(&Query::of::<markets::StaleMarket>().select(&[]), None)?;
    for _ in 0..=next::<u64>(&mut marks.into_iter().flatten())? / PAGE_ROWS {
        markets::refresh(session)?;
    }
    let registered = registry::processors(session)?;
    while session.exists(Query::of::<usage::StaleSlot>().any_of(Column::SLOT, slots))? {
        usage::refresh(session, &registered)?;
    }
    Ok(())
}
