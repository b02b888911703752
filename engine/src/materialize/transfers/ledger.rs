//! Plays a transaction's instructions, and writes down what each moves.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::{self, Effect};
use super::holdings::Holdings;
use super::{Transfer, TransferKind, remainders};
use crate::materialize::Derived;
use crate::programs::ASSOCIATED_TOKEN;
use crate::token::{Movement, MovementKind, NATIVE_MINTS, withheld};
use crate::{Instruction, Pubkey, TransactionStatus};

/// A transaction's transfers, and what tells rent from payments among them.
#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) transfers: Vec<Transfer>,
    /// The accounts of wrapped SOL.
    pub(crate) native_accounts: BTreeSet<Pubkey>,
    /// The accounts that are created or given space.
    pub(crate) new_accounts: BTreeSet<Pubkey>,
}

/// A transfer whose accounts are positions among the transaction's keys.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Its position among the effects.
    pub(super) step: Option<usize>,
    pub(super) kind: TransferKind,
    pub(super) mint: Option<Pubkey>,
    pub(super) from: Option<u8>,
    pub(super) to: Option<u8>,
    pub(super) amount: u64,
    pub(super) fee: Option<u64>,
}

impl Entry {
    pub(super) fn new(
        kind: TransferKind,
        mint: Option<Pubkey>,
        [from, to]: [Option<u8>; 2],
        amount: i128,
    ) -> Self {
        // Only a document that no chain can have written comes near the limit.
        let amount = amount.clamp(0, u64::MAX.into()) as u64;
        Self { step: None, kind, mint, from, to, amount, fee: Some(0) }
    }

    /// What it adds to each of its accounts.
    pub(super) fn changes(&self) -> impl Iterator<Item = (u8, i128)> + use<> {
        let (amount, fee) = (i128::from(self.amount), i128::from(self.fee.unwrap_or(0)));
        [(self.from, -amount), (self.to, amount - fee)]
            .into_iter()
            .filter_map(|(at, change)| Some((at?, change)))
    }

    pub(super) fn moves_lamports(&self) -> bool {
        match self.mint {
            None => self.kind != TransferKind::UnknownMint,
            Some(mint) => self.kind == TransferKind::Transfer && NATIVE_MINTS.contains(&mint),
        }
    }
}

impl Ledger {
    pub(crate) fn of(transaction: &Derived) -> Self {
        let Derived { bundle, context, .. } = transaction;
        if bundle.transaction.status != TransactionStatus::Succeeded {
            return Self::default();
        }
        let effects = effects::of(bundle);
        let holdings = Holdings::new(transaction, &effects);
        let mut entries = Player::new(transaction, &holdings).play(&effects);
        let remainders = remainders::of(bundle, &effects, &mut entries);
        entries.extend(remainders);

        let key = |account: u8| bundle.account_keys.get(usize::from(account)).map(|key| key.pubkey);
        let transfer = |(entry, transfer_index): (&Entry, u32)| {
            let owner = |account: Option<u8>| {
                let holding = match entry.step {
                    Some(step) => holdings.at(account?, step),
                    None => holdings.last(account?, entry.mint),
                };
                holding
                    .map_or_else(|| key(account?).filter(|_| entry.moves_lamports()), |holding| holding.owner)
            };
            let call = entry.step.map(|step| effects[step].0);
            Transfer {
                signature: bundle.signature,
                slot: bundle.slot,
                block_time: context.block_time,
                transaction_index: context.transaction_index,
                transfer_index,
                execution_index: call.map(|call| call.execution_index),
                instruction_path: call.map(|call| call.path.clone()),
                kind: entry.kind,
                mint: entry.mint,
                source: entry.from.and_then(key),
                destination: entry.to.and_then(key),
                source_owner: owner(entry.from),
                destination_owner: owner(entry.to),
                amount: entry.amount,
                decimals: holdings.decimals(entry.mint).filter(|_| entry.kind != TransferKind::UnknownMint),
                fee: entry.fee,
            }
        };
        let new_accounts = effects.iter().filter_map(|(_, effect)| match *effect {
            Effect::Allocate { account }
            | Effect::Lamports { kind: TransferKind::Create, to: account, .. } => key(account),
            _ => None,
        });
        Self {
            transfers: entries.iter().zip(0..).map(transfer).collect(),
            native_accounts: holdings.holding_any(&NATIVE_MINTS).filter_map(key).collect(),
            new_accounts: new_accounts.collect(),
        }
    }
}

/// A close or an unwrap does not state its amount, so lamports are followed from the start.
struct Player<'a> {
    transaction: &'a Derived,
    holdings: &'a Holdings,
    /// An account whose lamports end as they began starts at 0 here, because core rows do not have them.
    lamports: BTreeMap<u8, i128>,
    /// The part of a token account's lamports that is rent, where that is known.
    rent: BTreeMap<u8, i128>,
}

impl<'a> Player<'a> {
    fn new(transaction: &'a Derived, holdings: &'a Holdings) -> Self {
        let (mut lamports, mut rent) = (BTreeMap::new(), BTreeMap::new());
        // Changes of lamports come before those of tokens.
        for change in &transaction.bundle.balance_changes {
            let (account, Some(before)) = (change.account_index, change.pre_amount.map(i128::from)) else {
                continue;
            };
            match change.mint {
                None => drop(lamports.insert(account, before)),
                Some(mint) if NATIVE_MINTS.contains(&mint) => {
                    rent.extend(lamports.get(&account).map(|all| (account, all - before)));
                }
                Some(_) => {}
            }
        }
        Self { transaction, holdings, lamports, rent }
    }

    fn play(mut self, effects: &[(&Instruction, Effect<'_>)]) -> Vec<Entry> {
        let (changed, mut entries) = (BTreeSet::from_iter(self.lamports.keys().copied()), Vec::new());
        let mut first_closes = BTreeMap::new();
        for (step, (call, effect)) in effects.iter().enumerate() {
            let Some(entry) = self.entry(step, call, effect) else { continue };
            for (account, change) in entry.changes().filter(|_| entry.moves_lamports()) {
                *self.lamports.entry(account).or_default() += change;
            }
            if let Effect::Close { account, .. } = *effect {
                let uncounted = self.lamports.insert(account, 0).unwrap_or(0);
                first_closes.entry(account).or_insert((entries.len(), uncounted));
                self.rent.remove(&account);
            }
            entries.push(Entry { step: Some(step), ..entry });
        }
        // An account that is closed, created again and unchanged began with what it has now.
        for (account, (position, uncounted)) in first_closes {
            if !changed.contains(&account) && self.lamports[&account] > 0 {
                let close = &mut entries[position];
                let amount = i128::from(close.amount) + uncounted + self.lamports[&account];
                close.amount = u64::try_from(amount).unwrap_or(close.amount);
            }
        }
        entries
    }

    fn entry(&mut self, step: usize, call: &Instruction, effect: &Effect<'_>) -> Option<Entry> {
        let in_sol = |kind, from, to, amount| Entry::new(kind, None, [Some(from), Some(to)], amount);
        let held = |account| self.lamports.get(&account).copied().unwrap_or(0);
        Some(match *effect {
            Effect::Tokens(movement) => self.of_tokens(step, movement),
            Effect::Lamports { kind, from, to, amount } => {
                let caller =
                    self.transaction.bundle.call(call.execution_index).and_then(|call| call.parent());
                if kind == TransferKind::Create
                    && caller.is_some_and(|by| *by.program_id() == ASSOCIATED_TOKEN)
                {
                    self.rent.insert(to, amount.into());
                }
                in_sol(kind, from, to, amount.into())
            }
            // It holds more than the instructions put there if a program credited it directly.
            Effect::Close { account, to } => {
                let rent = self.rent.get(&account).copied().unwrap_or(0);
                in_sol(TransferKind::Close, account, to, held(account).max(rent))
            }
            Effect::Unwrap { account, to, amount } => {
                let all = || Some(held(account) - self.rent.get(&account)?);
                in_sol(TransferKind::Transfer, account, to, amount.map(i128::from).or_else(all)?)
            }
            Effect::Confidential { account, amount, is_deposit } => {
                let ends = [is_deposit.then_some(account), (!is_deposit).then_some(account)];
                let mint = self.holdings.at(account, step)?.mint?;
                Entry::new(TransferKind::Confidential, Some(mint), ends, amount.into())
            }
            _ => return None,
        })
    }

    fn of_tokens(&self, step: usize, movement: Movement<'_>) -> Entry {
        let bundle = &self.transaction.bundle;
        let (kind, ends) = match movement.kind {
            MovementKind::Transfer => (TransferKind::Transfer, [Some(movement.from), Some(movement.to)]),
            MovementKind::Mint => (TransferKind::Mint, [None, Some(movement.to)]),
            MovementKind::Burn => (TransferKind::Burn, [Some(movement.from), None]),
        };
        let named = movement.mint.and_then(|mint| Some(bundle.account_keys.get(usize::from(mint))?.pubkey));
        let mint = named.or_else(|| ends.into_iter().find_map(|end| self.holdings.at(end?, step)?.mint));
        let kind = if mint.is_some() { kind } else { TransferKind::UnknownMint };
        let fee = movement.withheld.or_else(|| withheld(bundle, &[movement], movement.to, None));
        Entry {
            fee: fee.filter(|fee| *fee <= movement.amount),
            ..Entry::new(kind, mint, ends, movement.amount.into())
        }
    }
}
