//! Weighs the evidence about slots against the landings of one signature, and says which of them belongs in the tables.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::store::forks::LandingState;
use crate::{BlockContext, Commitment, Digest, Execution, Signature, SlotEvidence};

/// One landing of a signature: the stored one, or one that was set aside.
#[derive(Debug, Clone, Copy)]
pub(super) struct Candidate {
    pub(super) slot: u64,
    pub(super) hash: Digest,
    pub(super) commitment: Commitment,
    /// `Rival` if nothing speaks against it.
    pub(super) state: LandingState,
    pub(super) is_stored: bool,
    /// What the evidence that finalized it says of its place.
    pub(super) final_context: Option<BlockContext>,
}

impl Candidate {
    pub(super) fn is_final(&self) -> bool {
        self.commitment == Commitment::Finalized || self.final_context.is_some()
    }

    /// Its context, from the one that it was seen with. A processed landing may have that of another version.
    pub(super) fn context(&self, seen: BlockContext) -> BlockContext {
        let known = self.final_context.unwrap_or_default();
        match self.commitment {
            Commitment::Processed => seen.merged(known, true),
            _ => known.merged(seen, true),
        }
    }
}

/// Evidence by slot, each slot's in its order.
pub(super) struct Facts<'a>(BTreeMap<u64, Vec<Fact<'a>>>);

struct Fact<'a> {
    evidence: &'a SlotEvidence,
    executions: HashMap<Signature, &'a Execution>,
}

impl<'a> Facts<'a> {
    pub(super) fn new(evidence: impl IntoIterator<Item = &'a SlotEvidence>) -> Self {
        let mut facts = BTreeMap::<_, Vec<_>>::new();
        for evidence in evidence {
            let executions = match evidence {
                SlotEvidence::Finalized { executions, .. } => &executions[..],
                _ => &[],
            };
            let executions = executions.iter().map(|execution| (execution.signature, execution)).collect();
            facts.entry(evidence.slot()).or_default().push(Fact { evidence, executions });
        }
        Self(facts)
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = &u64> + Clone {
        self.0.keys()
    }

    /// Whether a status says that `slot` is finalized.
    pub(super) fn has_status(&self, slot: u64) -> bool {
        self.0
            .get(&slot)
            .into_iter()
            .flatten()
            .any(|fact| matches!(fact.evidence, SlotEvidence::Finalized { .. }))
    }

    /// Updates the candidates, and sorts them with the best claim to the tables first. Those that have no claim are
    /// neither final nor in the state `Rival`. `confirmed` has the landings that a node or a feed has confirmed.
    pub(super) fn judge(
        &self,
        signature: &Signature,
        candidates: &mut [Candidate],
        confirmed: &BTreeSet<(Signature, u64)>,
    ) {
        let slots: Vec<_> = candidates.iter().map(|candidate| candidate.slot).collect();
        for candidate in candidates.iter_mut() {
            let is_alone = slots.iter().filter(|slot| **slot == candidate.slot).count() == 1;
            let is_witnessed = confirmed.contains(&(*signature, candidate.slot));
            for fact in self.0.get(&candidate.slot).into_iter().flatten() {
                if !candidate.is_final() {
                    fact.apply(signature, candidate, is_alone, is_witnessed);
                }
            }
        }
        candidates.sort_by_key(|one| {
            std::cmp::Reverse((
                one.is_final(),
                one.state == LandingState::Rival,
                one.is_stored,
                one.commitment,
                one.slot,
            ))
        });
    }
}

impl Fact<'_> {
    /// `is_alone` says that the signature has no other landing in the slot, and `is_witnessed` that more than a file
    /// has shown it there as confirmed.
    fn apply(&self, signature: &Signature, candidate: &mut Candidate, is_alone: bool, is_witnessed: bool) {
        let is_confirmed = candidate.commitment == Commitment::Confirmed;
        let dated = |block_time: &Option<i64>| BlockContext::new(*block_time, None, None);
        match self.evidence {
            SlotEvidence::Skipped { .. } => candidate.state = LandingState::Skipped,
            SlotEvidence::Dead { commitment, signatures, is_whole, .. } => {
                let is_taken_back = candidate.commitment <= *commitment && signatures.contains(signature);
                if (is_taken_back || *is_whole && !is_confirmed) && candidate.state == LandingState::Rival {
                    candidate.state = LandingState::Dead;
                }
            }
            // A status says less than the block's own list did.
            SlotEvidence::Finalized { .. } if candidate.state == LandingState::NotInBlock => {}
            SlotEvidence::Finalized { block_time, .. } => {
                // A landing that is alone has another hash only if a richer sighting was merged into it.
                let execution = self
                    .executions
                    .get(signature)
                    .filter(|seen| is_alone || seen.canonical_hash == candidate.hash);
                let context = execution
                    .map(|seen| seen.context)
                    .or((is_confirmed && is_witnessed).then(BlockContext::default));
                candidate.final_context = context.map(|seen| seen.merged(dated(block_time), true));
            }
            SlotEvidence::Listed { block_time, signatures, is_whole, .. } => {
                if signatures.contains(signature) {
                    candidate.final_context = is_confirmed.then(|| dated(block_time));
                } else if *is_whole {
                    candidate.state = LandingState::NotInBlock;
                }
            }
        }
    }
}
