//! Turns one connection's slot statuses into evidence about the transactions that it sent.
//!
//! A node can run a slot more than once: it drops a version that is dead, or that its leader has replaced, and replays
//! another. Each run has its own *bank*. Newer servers number them. For older ones a bank is what came between two
//! statuses.

use std::collections::{BTreeMap, BTreeSet};

use crate::sources::{SlotStatus, Update};
use crate::{Commitment, Execution, Sighting, Signature, SlotEvidence};

/// The newest slots that are remembered. Finality has trailed the tip by about 32.
const MAX_SLOTS: usize = 256;
/// A finalized slot is remembered for so many more, because old servers can send transactions after their status.
const SLOTS_AFTER_FINALITY: u64 = 32;
/// A longer run of skipped slots is left to a node, as one false number would explain it too.
const MAX_SKIPPED: u64 = 150;

/// What one connection of a feed below `finalized` has said of recent slots.
#[derive(Debug)]
pub struct FinalityTracker {
    commitment: Commitment,
    slots: BTreeMap<u64, Slot>,
}

#[derive(Debug, Default)]
struct Slot {
    /// The parent and the time in its last metadata.
    parent_slot: Option<u64>,
    block_time: Option<i64>,
    banks: Vec<Bank>,
    /// Whether a status has begun or ended a bank without its number, so that only the order tells banks apart.
    is_unnumbered: bool,
    is_finalized: bool,
}

#[derive(Debug, Default)]
struct Bank {
    id: Option<u64>,
    is_dead: bool,
    is_final: bool,
    signatures: BTreeSet<Signature>,
    /// Only at `processed`, because a confirmed transaction has just one.
    executions: Vec<Execution>,
}

impl FinalityTracker {
    /// For a new connection at `commitment`. It may lead to another node, so nothing carries over from the last.
    pub fn new(commitment: Commitment) -> Self {
        Self { commitment, slots: BTreeMap::new() }
    }

    /// The evidence to apply once `update` and all before it are stored.
    pub fn see(&mut self, update: &Update) -> Vec<SlotEvidence> {
        let evidence = match *update {
            Update::Input(Ok(ref seen)) => Vec::from_iter(self.see_transaction(seen)),
            Update::Block { slot, parent_slot, block_time } => {
                let known = self.slots.entry(slot).or_default();
                (known.parent_slot, known.block_time) = (Some(parent_slot), block_time);
                Vec::new()
            }
            Update::Slot { slot, status: SlotStatus::Started, bank, .. } => {
                let Slot { banks, is_unnumbered, .. } = self.slots.entry(slot).or_default();
                *is_unnumbered |= bank.is_none();
                if self.commitment == Commitment::Processed
                    && banks.iter().all(|old| bank.is_none() || old.id != bank)
                {
                    banks.push(Bank { id: bank, ..Bank::default() });
                }
                Vec::new()
            }
            Update::Slot { slot, status: SlotStatus::Dead, bank, .. } => {
                Vec::from_iter(self.see_death(slot, bank))
            }
            Update::Slot { slot, status: SlotStatus::Finalized, parent_slot, bank } => {
                self.see_root(slot, parent_slot, bank)
            }
            _ => Vec::new(),
        };
        if self.slots.len() > MAX_SLOTS {
            self.slots.pop_first();
        }
        evidence
    }

    fn see_transaction(&mut self, seen: &Sighting) -> Option<SlotEvidence> {
        let (slot, signature, commitment) =
            (seen.transaction.slot(), *seen.transaction.signature(), self.commitment);
        let known = self.slots.entry(slot).or_default();
        let is_processed = commitment == Commitment::Processed;
        let id = seen.bank.filter(|_| is_processed && !known.is_unnumbered);
        let position =
            known.banks.iter().rposition(|bank| id.is_none() || bank.id == id).unwrap_or_else(|| {
                let is_final = known.is_finalized && known.banks.is_empty() && id.is_none();
                let is_dead = known.banks.iter().any(|bank| bank.is_final && bank.id.is_some());
                known.banks.push(Bank { id, is_dead, is_final, ..Bank::default() });
                known.banks.len() - 1
            });
        let is_its_bank_known = id.is_some() || known.banks.len() == 1;
        let bank = &mut known.banks[position];
        let executions = Vec::from_iter(is_processed.then(|| Execution::of(seen)));
        if known.is_finalized && (!is_processed || bank.is_final && is_its_bank_known) {
            return Some(SlotEvidence::Finalized { slot, block_time: known.block_time, executions });
        }
        bank.signatures.insert(signature);
        bank.executions.extend(executions);
        (bank.is_dead && !bank.is_final).then(|| SlotEvidence::Dead {
            slot,
            commitment,
            signatures: [signature].into(),
            is_whole: false,
        })
    }

    fn see_death(&mut self, slot: u64, id: Option<u64>) -> Option<SlotEvidence> {
        let known = Some(self.slots.entry(slot).or_default()).filter(|known| !known.is_finalized)?;
        known.is_unnumbered |= id.is_none();
        let mut signatures = BTreeSet::new();
        for bank in known.banks.iter_mut().filter(|bank| id.is_none() || bank.id.is_none() || bank.id == id) {
            bank.is_dead = true;
            signatures.extend(&bank.signatures);
        }
        // Transactions trail statuses, so what follows is dead too, until another bank starts or the slot is finalized.
        if id.is_none() || known.banks.iter().all(|bank| bank.id != id) {
            known.banks.push(Bank { id, is_dead: true, ..Bank::default() });
        }
        let is_whole = known.banks.iter().all(|bank| bank.is_dead);
        Some(SlotEvidence::Dead { slot, commitment: self.commitment, signatures, is_whole })
    }

    /// A finalized block's ancestors are finalized, whether or not each gets a status. The slots between were skipped.
    fn see_root(&mut self, root: u64, parent_slot: Option<u64>, bank: Option<u64>) -> Vec<SlotEvidence> {
        let mut evidence =
            self.finalize(root, |banks| match banks.iter().any(|bank| bank.id.is_some()) && bank.is_some() {
                true => banks.iter().position(|known| known.id == bank),
                false => banks.len().checked_sub(1),
            });
        let announced = self.slots[&root].parent_slot;
        let agreed =
            parent_slot.or(announced).filter(|parent| announced.is_none_or(|other| other == *parent));
        let (mut slot, mut parent_slot) = (root, agreed);
        while let Some(parent) = parent_slot.filter(|parent| *parent < slot && slot - parent <= MAX_SKIPPED) {
            if self.slots.range(parent + 1..slot).any(|(_, between)| between.is_finalized) {
                break;
            }
            evidence.extend((parent + 1..slot).map(|slot| SlotEvidence::Skipped { slot }));
            if self.slots.get(&parent).is_some_and(|known| known.is_finalized) {
                break;
            }
            evidence.extend(self.finalize(parent, |banks| (banks.len() == 1).then_some(0)));
            (slot, parent_slot) = (parent, self.slots[&parent].parent_slot);
        }
        // A root that no block bears out may be false, and must not wipe out what is known.
        if announced.is_some() {
            self.slots = self.slots.split_off(&root.saturating_sub(SLOTS_AFTER_FINALITY));
        }
        evidence
    }

    /// `choose` gives the position of the bank that was finalized, if that can be told.
    fn finalize(&mut self, slot: u64, choose: impl Fn(&[Bank]) -> Option<usize>) -> Vec<SlotEvidence> {
        let known = self.slots.entry(slot).or_default();
        known.is_finalized = true;
        let (mut executions, mut dropped) = (Vec::new(), BTreeSet::new());
        if let Some(position) = choose(&known.banks).filter(|_| self.commitment == Commitment::Processed) {
            for (at, bank) in known.banks.iter_mut().enumerate() {
                (bank.is_final, bank.is_dead) = (at == position, at != position);
                dropped.extend(&bank.signatures);
            }
            let bank = &mut known.banks[position];
            (executions, dropped) = (std::mem::take(&mut bank.executions), &dropped - &bank.signatures);
        }
        let dead = (!dropped.is_empty()).then_some(SlotEvidence::Dead {
            slot,
            commitment: self.commitment,
            signatures: dropped,
            is_whole: false,
        });
        [SlotEvidence::Finalized { slot, block_time: known.block_time, executions }]
            .into_iter()
            .chain(dead)
            .collect()
    }
}
