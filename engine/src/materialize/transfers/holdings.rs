//! Each token account's mint and owner at each step of a transaction, which can open it, hand it over and close it.

use std::collections::BTreeMap;

use super::effects::Effect;
use crate::materialize::{Derived, WRAPPED_SOL};
use crate::token::{Movement, MovementKind, SOL_DECIMALS};
use crate::{Instruction, Pubkey};

#[derive(Clone, Copy, Default)]
pub(super) struct Holding {
    /// The first step at which it holds.
    since: usize,
    is_closed: bool,
    pub(super) mint: Option<Pubkey>,
    pub(super) owner: Option<Pubkey>,
}

pub(super) struct Holdings {
    accounts: BTreeMap<u8, Vec<Holding>>,
    decimals: BTreeMap<Pubkey, u8>,
}

impl Holdings {
    /// A step is a position in `effects`.
    pub(super) fn new(transaction: &Derived, effects: &[(&Instruction, Effect<'_>)]) -> Self {
        let mut holdings = Self::listed(transaction, effects);
        let key = |index: u8| transaction.bundle.account_keys.get(usize::from(index)).map(|key| key.pubkey);
        for (step, (_, effect)) in effects.iter().enumerate() {
            let (account, next) = match *effect {
                Effect::Open { account, mint, owner } => {
                    (account, Holding { mint: key(mint), owner: Some(owner), ..Holding::default() })
                }
                Effect::Reown { account, owner } => {
                    (account, Holding { owner: Some(owner), ..*holdings.current(account) })
                }
                Effect::Close { account, .. } => {
                    (account, Holding { is_closed: true, ..*holdings.current(account) })
                }
                Effect::Tokens(movement) => {
                    holdings.learn(&movement, key);
                    continue;
                }
                _ => continue,
            };
            holdings.accounts.entry(account).or_default().push(Holding { since: step + 1, ..next });
        }
        holdings
    }

    /// What the balances say. Without the document, only the accounts that changed are known.
    fn listed(transaction: &Derived, effects: &[(&Instruction, Effect<'_>)]) -> Self {
        let mut holdings = Self { accounts: BTreeMap::new(), decimals: BTreeMap::new() };
        let changed = transaction.bundle.balance_changes.iter().filter_map(|change| {
            let owner = change.pre_owner.or(change.post_owner).or(change.inferred_owner);
            Some((change.account_index, change.mint?, Some(change.decimals), owner, change.pre_amount))
        });
        let listed = transaction.token_accounts.iter().map(|account| {
            (
                account.account_index,
                account.token.mint,
                account.token.decimals,
                account.owner,
                account.pre_amount,
            )
        });
        for (account, mint, decimals, owner, pre_amount) in changed.chain(listed) {
            holdings.decimals.extend(decimals.map(|decimals| (mint, decimals)));
            let opens = |(_, effect): &(_, _)| matches!(*effect, Effect::Open { account: opened, .. } if opened == account);
            if pre_amount.is_some() || !effects.iter().any(opens) {
                let holding = Holding { mint: Some(mint), owner, ..Holding::default() };
                holdings.accounts.entry(account).or_insert_with(|| vec![holding]);
            }
        }
        holdings
    }

    fn current(&mut self, account: u8) -> &mut Holding {
        let history = self.accounts.entry(account).or_insert_with(|| vec![Holding::default()]);
        history.last_mut().expect("a history is never empty")
    }

    /// Both ends of a transfer hold one mint. Whoever spends from an account whose owner nothing names stands for it.
    fn learn(&mut self, movement: &Movement<'_>, key: impl Fn(u8) -> Option<Pubkey>) {
        let ends = [(movement.from, MovementKind::Mint), (movement.to, MovementKind::Burn)];
        let ends =
            ends.into_iter().filter(|(_, absent)| movement.kind != *absent).map(|(account, _)| account);
        let named = movement.mint.and_then(&key);
        let mint = named.or_else(|| ends.clone().find_map(|account| self.current(account).mint));
        for account in ends {
            let holding = self.current(account);
            holding.mint = holding.mint.or(mint);
            if account == movement.from && holding.owner.is_none() {
                holding.owner = key(movement.authority);
            }
        }
        self.decimals.extend(named.zip(movement.decimals));
    }

    /// The token account as it is before `step`, or else as it is opened next.
    pub(super) fn at(&self, account: u8, step: usize) -> Option<&Holding> {
        let history = self.accounts.get(&account)?;
        let now = history.partition_point(|holding| holding.since <= step).saturating_sub(1);
        history[now..].iter().find(|holding| !holding.is_closed)
    }

    /// The token account as it was last, with this mint if one is given.
    pub(super) fn last(&self, account: u8, mint: Option<Pubkey>) -> Option<&Holding> {
        self.accounts.get(&account)?.iter().rfind(|holding| mint.is_none() || holding.mint == mint)
    }

    /// `None` stands for SOL.
    pub(super) fn decimals(&self, mint: Option<Pubkey>) -> Option<u8> {
        match mint {
            None | Some(WRAPPED_SOL) => Some(SOL_DECIMALS),
            Some(mint) => self.decimals.get(&mint).copied(),
        }
    }

    /// The accounts that ever hold one of `mints`.
    pub(super) fn holding_any(&self, mints: &[Pubkey]) -> impl Iterator<Item = u8> {
        let holds = |holding: &Holding| holding.mint.is_some_and(|mint| mints.contains(&mint));
        self.accounts
            .iter()
            .filter(move |(_, history)| history.iter().any(holds))
            .map(|(account, _)| *account)
    }
}
