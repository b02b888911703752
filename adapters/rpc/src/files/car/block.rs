//! Holds nodes until their block comes, which has their time and says whether they are all there.

use std::collections::{BTreeSet, HashMap, VecDeque};

use kb_sol_engine::canonical::UNSAFE_INTEGER;
use kb_sol_engine::sources::Update;

use super::nodes::{Block, Frame, Node, Transaction};
use super::sections::Cid;
use crate::fault::Fault;

/// What a node takes in memory beside its bytes, with the spare room of its table.
const NODE_OVERHEAD: usize = 1024;

#[derive(Default)]
pub(super) struct Held {
    /// Each with its offset in the archive.
    transactions: HashMap<Cid, (u64, Transaction)>,
    entries: HashMap<Cid, Vec<Cid>>,
    frames: HashMap<Cid, Frame>,
    pub(super) bytes: usize,
}

/// What is to be given, in this order.
#[derive(Default)]
pub(super) struct Ready {
    /// Each with its offset and its block's time.
    pub(super) transactions: VecDeque<(u64, Transaction, Option<i64>)>,
    pub(super) faults: VecDeque<Fault>,
    /// The block, unless some of it is missing.
    pub(super) whole: Option<Update>,
    pub(super) frames: HashMap<Cid, Frame>,
}

impl Held {
    pub(super) fn add(&mut self, offset: u64, cid: Cid, node: Node, size: usize) {
        match node {
            Node::Transaction(transaction) => drop(self.transactions.insert(cid, (offset, transaction))),
            Node::Entry(transactions) => drop(self.entries.insert(cid, transactions)),
            Node::Frame(frame) => drop(self.frames.insert(cid, frame)),
            Node::Block(_) | Node::Other => return,
        }
        self.bytes += size + NODE_OVERHEAD;
    }

    pub(super) fn has_block_parts(&self) -> bool {
        !self.transactions.is_empty() || !self.entries.is_empty()
    }

    /// Gives up every transaction: those of `block`, and any whose own block never came.
    pub(super) fn release(mut self, block: Option<Block>) -> Ready {
        let mut ready = Ready { frames: std::mem::take(&mut self.frames), ..Ready::default() };
        if let Some(block) = &block {
            self.take_linked(block, &mut ready);
        }
        let mut unlinked = Vec::from_iter(self.transactions.into_values());
        unlinked.sort_by_key(|(offset, _)| *offset);
        let mut without_block = BTreeSet::new();
        for (offset, node) in unlinked {
            let own = block.as_ref().filter(|block| block.slot == node.slot);
            without_block.extend(own.is_none().then_some(node.slot));
            ready.transactions.push_back((offset, node, own.and_then(|block| block.time)));
        }
        ready.faults.extend(without_block.iter().map(|slot| {
            Fault::damaged_archive(format_args!(
                "slot {slot} lacks its block's node, and with it its time and maybe some transactions"
            ))
        }));
        if block.is_none() && without_block.is_empty() && !self.entries.is_empty() {
            ready.faults.push_back(Fault::damaged_archive("some entries lack their block's node"));
        }
        ready
    }

    fn take_linked(&mut self, block: &Block, ready: &mut Ready) {
        let (mut lost_entries, mut lost_transactions, mut position) = (0, 0, 0);
        for entry in &block.entries {
            let Some(links) = self.entries.remove(entry) else {
                lost_entries += 1;
                continue;
            };
            for link in &links {
                match self.transactions.remove(link) {
                    Some((offset, mut node)) => {
                        // After a lost entry, nothing says how many transactions came before.
                        node.index = node.index.or((lost_entries == 0).then_some(position));
                        ready.transactions.push_back((offset, node, block.time));
                    }
                    None => lost_transactions += 1,
                }
                position += 1;
            }
        }
        let Block { slot, parent_slot, time, .. } = *block;
        if lost_entries + lost_transactions > 0 {
            ready.faults.push_back(Fault::damaged_archive(format_args!(
                "slot {slot} lacks {lost_transactions} of its transactions and {lost_entries} of its entries"
            )));
        } else if slot < UNSAFE_INTEGER {
            ready.whole = Some(Update::Block { slot, parent_slot, block_time: time });
        }
    }
}
