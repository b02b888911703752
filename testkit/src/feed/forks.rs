//! A chain with forks, made from a seed, and what the feeds of a node that lives through it send.

use serde_json::Value;
use sha2::{Digest, Sha256};
use yellowstone_grpc_proto::prelude::SubscribeUpdateTransaction;
use yellowstone_grpc_proto::prelude::subscribe_update::UpdateOneof;

use super::{Kind, SlotStatus, Step};
use crate::protobuf;
use crate::script::Mint;
use crate::swaps::Swap;

/// The first slot with forks. The one before it has a block, and is finalized when the history begins.
pub const FIRST_SLOT: u64 = 1001;
/// The last slot with transactions, which is on the finalized chain.
pub const LAST_SLOT: u64 = 1030;
/// Enough empty blocks follow for a client of either feed to cover that slot.
const END_SLOT: u64 = LAST_SLOT + 40;
/// The gRPC code of a server that is going away.
const UNAVAILABLE: i64 = 14;

/// One run of a slot by the node.
struct Bank {
    slot: u64,
    parent: u64,
    results: Vec<Value>,
    fate: Fate,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Finalized,
    /// It was complete, and its fork or its version of the slot lost.
    Abandoned,
    /// The node could not finish it.
    Dead,
}

/// Something that the node tells its subscribers. Each names a bank by its position.
#[derive(Clone, Copy, PartialEq)]
enum Event {
    Started(usize),
    Transaction(usize, usize),
    Ended(usize),
    Finalized(usize),
}

struct Dice(u64, u64);

impl Dice {
    fn below(&mut self, end: usize) -> usize {
        self.1 += 1;
        let hash =
            Sha256::new().chain_update(self.0.to_le_bytes()).chain_update(self.1.to_le_bytes()).finalize();
        usize::from(u16::from_le_bytes([hash[0], hash[1]])) % end
    }
}

/// What a node went through, in order.
pub struct History {
    banks: Vec<Bank>,
    events: Vec<Event>,
    /// Places in the events at which a connection may break, in order.
    pub breaks: Vec<usize>,
}

/// Swap `n` has one message wherever it lands, and its result depends on the bank. Those from 1000 up land only on
/// forks, and in a pool and a mint of their own.
fn swap(n: u32, slot: u64, bank: usize, index: usize) -> Value {
    let (pool, mint) =
        if n < 1000 { (format!("pool_{}", n % 2), "coin") } else { ("fork_pool".into(), "fork_coin") };
    let (input, output) =
        ((Mint::new("usdc", 6), 1_000_000 + u64::from(n)), (Mint::new(mint, 6), 5_000_000 + bank as u64));
    let tx = Swap { pool: &pool, trader: "alice", input, output }.direct(n);
    tx.with("/slot", slot).with("/blockTime", time_of(slot)).with("/transactionIndex", index).0
}

fn time_of(slot: u64) -> i64 {
    1_700_000_000 + 10 * slot.cast_signed()
}

impl History {
    /// About a third of the slots are skipped, after a fork or a dead block. With `reruns`, some slots of the
    /// finalized chain first run in another version. Transactions of abandoned banks come again at random.
    pub fn generate(seed: u64, reruns: bool) -> Self {
        let (dice, mut banks) = (&mut Dice(seed, 0), Vec::<Bank>::new());
        let (mut head, mut fork_head, mut landed) = (FIRST_SLOT - 2, None, 0);
        for slot in FIRST_SLOT - 1..=END_SLOT {
            let is_open = (FIRST_SLOT..LAST_SLOT).contains(&slot);
            let mut fates = match dice.below(9) {
                0 | 1 if is_open => vec![Fate::Abandoned],
                2 if is_open => vec![Fate::Dead],
                3 if is_open && reruns => vec![Fate::Dead, Fate::Finalized],
                4 if is_open && reruns => vec![Fate::Abandoned, Fate::Finalized],
                _ => vec![Fate::Finalized],
            };
            let is_skipped = fates.last() != Some(&Fate::Finalized);
            for fate in fates.drain(..) {
                let count =
                    if (FIRST_SLOT..=LAST_SLOT).contains(&slot) { 1 + dice.below(3) as u32 } else { 0 };
                // A fork takes transactions that the chain has just had or is about to have, and one that it never will.
                let (numbers, parent): (Vec<_>, _) = match fate {
                    Fate::Finalized => ((landed..landed + count).collect(), head),
                    _ => {
                        let first = (landed + dice.below(4) as u32).saturating_sub(2);
                        let own = 1000 + dice.below(4) as u32;
                        (
                            [own].into_iter().chain(first..first + count).collect(),
                            fork_head.filter(|_| is_skipped).unwrap_or(head),
                        )
                    }
                };
                let results =
                    numbers.iter().enumerate().map(|(index, n)| swap(*n, slot, banks.len(), index)).collect();
                banks.push(Bank { slot, parent, results, fate });
                match fate {
                    Fate::Finalized => (head, landed) = (slot, landed + count),
                    Fate::Abandoned if is_skipped => fork_head = Some(slot).filter(|_| dice.below(3) > 0),
                    _ => {}
                }
            }
        }
        let events = events_of(&banks, dice);
        let busy = events.iter().rposition(|event| matches!(event, Event::Transaction(..))).unwrap_or(0);
        let mut breaks: Vec<_> = (0..3).map(|_| 3 + dice.below(busy)).collect();
        breaks.sort_unstable();
        Self { banks, events, breaks }
    }

    /// The `getTransaction` results of the finalized chain.
    pub fn finalized(&self) -> Vec<Value> {
        self.banks
            .iter()
            .filter(|bank| bank.fate == Fate::Finalized)
            .flat_map(|bank| bank.results.clone())
            .collect()
    }

    /// The place of the first event from `place` on that starts a bank.
    pub fn next_bank(&self, place: usize) -> usize {
        place + self.events[place..].iter().take_while(|event| !matches!(event, Event::Started(_))).count()
    }

    /// What a connection at `processed` sends from the place `start`, and then how it breaks at `end`, if it does.
    /// With `from_slot`, it first replays the blocks that were complete by then.
    pub fn connection(
        &self,
        kind: Kind,
        from_slot: Option<u64>,
        start: usize,
        end: Option<usize>,
    ) -> Vec<Step> {
        let (past, mut events) = (&self.events[..start], Vec::new());
        for (at, bank) in
            self.banks.iter().enumerate().filter(|(_, bank)| from_slot.is_some_and(|from| bank.slot >= from))
        {
            let is_rerun = past.contains(&Event::Started(at + 1)) && self.banks[at + 1].slot == bank.slot;
            if past.contains(&Event::Ended(at)) && bank.fate != Fate::Dead && !is_rerun {
                events.extend((0..bank.results.len()).map(|index| Event::Transaction(at, index)));
                events.extend(
                    [Event::Ended(at), Event::Finalized(at)].into_iter().filter(|event| past.contains(event)),
                );
            }
        }
        events.extend(&self.events[start..end.unwrap_or(self.events.len()).max(start)]);
        let last = end.map(|_| if kind == Kind::Helius { Step::Drop } else { Step::Fail(UNAVAILABLE) });
        events.into_iter().filter_map(|event| self.step(kind, event)).chain(last).collect()
    }

    fn step(&self, kind: Kind, event: Event) -> Option<Step> {
        let (Event::Started(at) | Event::Transaction(at, _) | Event::Ended(at) | Event::Finalized(at)) =
            event;
        let (&Bank { slot, parent, ref results, fate }, bank_id) = (&self.banks[at], at as u64 + 1);
        let status = |status| Step::status(slot, status, Some(parent), Some(bank_id));
        Some(match (kind, event) {
            (Kind::Helius, Event::Started(_)) => {
                let behind =
                    self.banks.iter().rfind(|bank| bank.fate == Fate::Finalized && bank.slot + 4 < slot);
                Step::tip(slot, parent, behind.map_or(FIRST_SLOT - 2, |bank| bank.slot))
            }
            (Kind::Helius, Event::Transaction(_, index)) => kind.transaction(&results[index]),
            (Kind::Helius, _) => return None,
            (_, Event::Started(_)) => status(SlotStatus::SlotCreatedBank),
            (_, Event::Transaction(_, index)) => {
                let update = SubscribeUpdateTransaction { bank_id, ..protobuf::transaction(&results[index]) };
                Step::Send(protobuf::update(UpdateOneof::Transaction(update)))
            }
            (_, Event::Ended(_)) if fate == Fate::Dead => status(SlotStatus::SlotDead),
            (_, Event::Ended(_)) => kind.announcement(slot, parent, Some(time_of(slot))),
            (_, Event::Finalized(_)) => status(SlotStatus::SlotFinalized),
        })
    }
}

fn events_of(banks: &[Bank], dice: &mut Dice) -> Vec<Event> {
    let (mut events, mut unfinalized, mut repeatable) = (Vec::new(), Vec::new(), Vec::new());
    for (at, bank) in banks.iter().enumerate() {
        let transactions = (0..bank.results.len()).map(|index| Event::Transaction(at, index));
        events.extend([Event::Started(at)].into_iter().chain(transactions.clone()).chain([Event::Ended(at)]));
        if bank.fate == Fate::Finalized {
            unfinalized.push(at);
        } else {
            repeatable.extend(transactions);
        }
        let lag = if bank.slot < FIRST_SLOT { 0 } else { dice.below(5) };
        events.extend(unfinalized.drain(..unfinalized.len().saturating_sub(lag)).map(Event::Finalized));
        if !repeatable.is_empty() && bank.slot <= LAST_SLOT + 2 && dice.below(2) == 0 {
            events.push(repeatable[dice.below(repeatable.len())]);
        }
    }
    events
}
