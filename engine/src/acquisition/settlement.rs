//! Settles provisional transactions by asking a node for the finalized blocks of their slots.
//!
//! Only a finalized block counts: its own list of signatures, or its parent slot. An error or a null result proves
//! nothing, because a node that lacks history gives the same.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::blocks::may_be_skipped;
use super::error::Result;
use super::host::Requester;
use super::recorder::{Batch, input_size};
use super::scope::{LAST_SLOT, Target};
use super::session::{Acquisition, TRANSACTIONS_AT_ONCE};
use crate::sources::{BlockSignatures, NodeApi, Reply, SourceError, SourceErrorKind};
use crate::store::Storage;
use crate::store::forks::Unsettled;
use crate::{Commitment, Signature, SlotEvidence};

const SLOTS_IN_A_ROUND: usize = 32;
const LISTS_AT_ONCE: usize = 8;
/// The slots this close to the finalized tip are asked for in every round, ahead of any backlog.
const RECENT_SLOTS: u64 = 150;
/// For more of a slot's documents than this, its whole block is asked for.
const MAX_SINGLE_TRANSACTIONS: usize = 16;
/// So many of the first transactions from files, and of the last, are asked for to see if a node is on their cluster.
const FILE_SAMPLE: u64 = 4;

/// Why a slot is looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// The user asked for its block.
    Requested,
    /// It only happens to have a provisional transaction.
    Incidental,
}

/// How far a stream or a follower has got with settling. It finds its work in the store, so it also does what
/// earlier runs left. A new one tries every slot again.
#[derive(Debug, Default)]
pub struct Settler {
    /// The finalized tip, as last seen.
    tip: Option<u64>,
    /// The slots of the backlog below this one have been tried.
    tried: u64,
    forked: BTreeSet<u64>,
}

impl Settler {
    /// The code of the error that a node gives if it cannot be asked at `finalized`.
    pub const UNABLE: &str = "not_finalized";

    /// Whether a stream or a follower has left any slot unsettled.
    pub fn has_work(storage: &dyn Storage) -> Result<bool> {
        let Some(first) = storage.first_live_slot()? else { return Ok(false) };
        Ok(!storage.unsettled_slots(first..=LAST_SLOT, 1)?.is_empty())
    }

    /// Asks for the finalized tip, if anything waits for it. Rounds go no further than that.
    pub fn look(&mut self, run: &Acquisition<'_, impl Requester>) -> Result<()> {
        let tip = || run.require(|node| finalized(node, |node| node.tip()));
        self.tip = Self::has_work(run.host.storage())?.then(tip).transpose()?.map(|tip| tip.min(LAST_SLOT));
        Ok(())
    }

    /// Does a little of the work, and says whether there may be more.
    pub fn round(&mut self, run: &mut Acquisition<'_, impl Requester>) -> Result<bool> {
        let (Some(tip), storage) = (self.tip, run.host.storage()) else { return Ok(false) };
        let first = storage.first_live_slot()?.unwrap_or(tip);
        let first_recent = tip.saturating_sub(RECENT_SLOTS).max(first);
        let recent = storage.unsettled_slots(first_recent..=tip, SLOTS_IN_A_ROUND)?;
        run.settle(&recent, tip, Occasion::Incidental, &mut self.forked)?;
        let has_more_recent = recent.len() == SLOTS_IN_A_ROUND
            && storage.unsettled_slots(first_recent..=tip, SLOTS_IN_A_ROUND)? != recent;

        let mut backlog = match first_recent.checked_sub(1) {
            Some(last) => storage.unsettled_slots(self.tried.max(first)..=last, SLOTS_IN_A_ROUND)?,
            None => Vec::new(),
        };
        let Some(&last) = backlog.last() else { return Ok(has_more_recent) };
        let oldest = run.oldest_slot()?.unwrap_or(0);
        backlog.retain(|slot| *slot >= oldest);
        run.settle(&backlog, tip, Occasion::Incidental, &mut self.forked)?;
        self.tried = oldest.max(last + 1);
        Ok(true)
    }

    /// The slots that have lost transactions since the last call.
    pub fn take_forked_slots(&mut self) -> BTreeSet<u64> {
        std::mem::take(&mut self.forked)
    }
}

/// Makes a request at `finalized`, whatever the node's own commitment.
fn finalized<T>(node: &dyn NodeApi, request: impl Fn(&dyn NodeApi) -> Reply<T>) -> Reply<T> {
    if node.commitment() == Commitment::Finalized {
        return request(node);
    }
    let cause = "it cannot be asked at `finalized`, so provisional transactions are not settled";
    let unable = || SourceError::new("the node", SourceErrorKind::Gone, Settler::UNABLE, cause);
    request(&*node.finalized().ok_or_else(unable)?)
}

impl<R: Requester> Acquisition<'_, R> {
    /// Settles what a finalized run over `slots` has left provisional: what it did not ask for, and what it did not find.
    pub(super) fn settle_range(
        &mut self,
        target: Target,
        slots: RangeInclusive<u64>,
        tip: u64,
    ) -> Result<()> {
        let (storage, mut rest) = (self.host.storage(), *slots.start()..=tip.min(*slots.end()));
        if self.options.commitment < Commitment::Finalized
            || storage.unsettled_slots(rest.clone(), 1)?.is_empty()
        {
            return Ok(());
        }
        rest = self.oldest_slot()?.unwrap_or(0).max(*rest.start())..=*rest.end();
        if let Some(address) = target.address() {
            let slots = storage.unsettled_slots_of(address, rest)?;
            return self.settle(&slots, tip, Occasion::Incidental, &mut BTreeSet::new());
        }
        while let page = storage.unsettled_slots(rest.clone(), SLOTS_IN_A_ROUND)?
            && let Some(last) = page.last().filter(|_| !self.host.is_cancelled())
        {
            self.settle(&page, tip, Occasion::Requested, &mut BTreeSet::new())?;
            rest = last + 1..=*rest.end();
        }
        Ok(())
    }

    /// Settles those of `slots` that the node can answer for, and adds to `forked` the ones that lose transactions.
    fn settle(
        &mut self,
        slots: &[u64],
        tip: u64,
        occasion: Occasion,
        forked: &mut BTreeSet<u64>,
    ) -> Result<()> {
        let request = |node: &dyn NodeApi, slot| finalized(node, |node| node.block_signatures(slot));
        let size = |list: &BlockSignatures| std::mem::size_of_val(&list.signatures[..]) as u64;
        for replies in self.node.ask_each(slots.iter().copied(), LISTS_AT_ONCE, request, size) {
            let mut batch = Batch::default();
            let is_down =
                replies.iter().all(|(_, reply)| reply.as_ref().is_err_and(|error| error.kind.is_outage()));
            for (slot, reply) in replies {
                let waiting = self.host.storage().unsettled_in(slot)?;
                let evidence = match reply {
                    Ok(list) => self.weigh_list(slot, list, &waiting, &mut batch),
                    Err(error) if error.kind == SourceErrorKind::Fatal => return self.fail(error),
                    Err(error) if may_be_skipped(&error) => {
                        let parent = self.next_parent_by(slot + 1, tip, |node, slot| {
                            finalized(node, |node| node.parent_slot(slot))
                        });
                        parent.filter(|parent| *parent < slot).map(|_| SlotEvidence::Skipped { slot })
                    }
                    Err(_) => None,
                };
                let is_lost = |signature: &Signature| match &evidence {
                    Some(SlotEvidence::Listed { signatures, is_whole, .. }) => {
                        *is_whole && !signatures.contains(signature)
                    }
                    other => other.is_some(),
                };
                let signatures = Vec::from_iter(waiting.stored.iter().map(|row| row.signature));
                let is_shared = matches!(&evidence, Some(SlotEvidence::Listed { signatures: listed, .. })
                    if signatures.iter().any(|one| listed.contains(one)));
                if is_shared {
                    self.adopt_cluster()?;
                }
                if signatures.iter().any(is_lost) {
                    // A node of another cluster lacks all that files gave, and that is no fork.
                    let is_believed = is_shared
                        || occasion == Occasion::Requested
                        || self.host.storage().is_any_witnessed(&signatures)?
                        || self.is_on_cluster_of_files()?;
                    if !is_believed {
                        continue;
                    }
                    forked.insert(slot);
                }
                batch.evidence.extend(evidence);
            }
            self.commit_unfiltered(batch, 0)?;
            // If it is only these slots that fail, the node answers this, and the others get their turn.
            if is_down {
                self.require(|node| node.tip())?;
            }
        }
        Ok(())
    }

    /// Whether the node has one of a few transactions that came from files. It is asked once in a run.
    fn is_on_cluster_of_files(&mut self) -> Result<bool> {
        if self.knows_files.is_none() {
            let sample = self.host.storage().sample_of_files(FILE_SAMPLE)?;
            let is_known = |signature: &Signature| self.node.ask(|node| node.transaction(signature)).is_ok();
            // With no record of a file, what is stored is taken to be from this cluster.
            self.knows_files = Some(sample.is_empty() || sample.iter().any(is_known));
        }
        Ok(self.knows_files == Some(true))
    }

    /// Adds the finalized documents that the list leaves in doubt to `batch`, and gives what the list then proves.
    fn weigh_list(
        &self,
        slot: u64,
        list: BlockSignatures,
        waiting: &Unsettled,
        batch: &mut Batch,
    ) -> Option<SlotEvidence> {
        let (signatures, mut is_whole) = (BTreeSet::from_iter(list.signatures), list.is_whole);
        let stored = waiting.stored.iter().map(|row| (row.signature, row.commitment));
        let landings = stored.chain(waiting.set_aside.iter().map(|row| (row.signature, row.commitment)));
        // A processed transaction may have had another result in another version of the slot.
        let mut doubted: BTreeSet<_> = landings
            .filter(|(signature, commitment)| {
                *commitment == Commitment::Processed && signatures.contains(signature)
            })
            .map(|(signature, _)| signature)
            .collect();
        if doubted.len() > MAX_SINGLE_TRANSACTIONS {
            let block = self.node.ask(|node| finalized(node, |node| node.block(slot))).ok()?;
            let is_doubted = |input: &crate::Input| {
                input.as_ref().is_ok_and(|seen| doubted.contains(seen.transaction.signature()))
            };
            batch.inputs.extend(block.inputs.into_iter().filter(is_doubted));
            doubted.clear();
        }
        // Some providers leave transactions out of blocks. One that has landed elsewhere is found this way too.
        doubted
            .extend(waiting.stored.iter().map(|row| row.signature).filter(|one| !signatures.contains(one)));

        let request = |node: &dyn NodeApi, signature| finalized(node, |node| node.transaction(&signature));
        let mut unanswered = doubted.len();
        for (_, reply) in
            self.node.ask_each(doubted.into_iter(), TRANSACTIONS_AT_ONCE, request, input_size).flatten()
        {
            match reply {
                Ok(Ok(seen)) => batch.inputs.push(Ok(seen)),
                Err(error) if error.kind == SourceErrorKind::Null => {}
                _ => continue,
            }
            unanswered -= 1;
        }
        is_whole &= unanswered == 0;
        Some(SlotEvidence::Listed { slot, block_time: list.block_time, signatures, is_whole })
    }
}
