//! A wallet's stored transactions, in the order in which they happened.

use std::collections::{HashMap, VecDeque};

use crate::materialize::{Place, Swap, WRAPPED_SOL};
use crate::read::wallets::{each_transaction, held_by};
use crate::store::{Query, Result, Session};
use crate::{Pubkey, Signature, TransactionStatus};

/// What one transaction means for the wallet.
pub(super) struct Step {
    place: Place,
    has_position: bool,
    pub(super) block_time: Option<i64>,
    pub(super) changes: Vec<TokenChange>,
    pub(super) swaps: Vec<Swap>,
    pub(super) failed_fee: Option<u64>,
}

/// What the wallet had in one token account. Wrapped SOL is left out.
pub(super) struct TokenChange {
    pub(super) account: Pubkey,
    pub(super) mint: Pubkey,
    pub(super) decimals: u8,
    pub(super) before: u64,
    pub(super) after: u64,
}

pub(super) fn load(session: &mut dyn Session, wallet: &Pubkey) -> Result<Vec<Step>> {
    let mut swaps = HashMap::<Signature, Vec<Swap>>::new();
    for swap in session.fetch::<Swap>(&Query::of::<Swap>().equal(Swap::trader, wallet))? {
        swaps.entry(swap.signature).or_default().push(swap);
    }
    let mut steps = Vec::new();
    each_transaction(session, wallet, 0..=u64::MAX, |transaction, changes| {
        let own = changes.iter().filter_map(|change| {
            let (mint, [before, after]) =
                (change.mint.filter(|mint| *mint != WRAPPED_SOL)?, held_by(wallet, change));
            let (account, decimals) = (change.account, change.decimals);
            (before != after).then_some(TokenChange { account, mint, decimals, before, after })
        });
        let has_failed = transaction.status == TransactionStatus::Failed && transaction.fee_payer == *wallet;
        steps.push(Step {
            place: Place::new(transaction.slot, transaction.transaction_index, transaction.signature, (0, 0)),
            has_position: transaction.transaction_index.is_some(),
            block_time: transaction.block_time,
            changes: own.collect(),
            swaps: swaps.remove(&transaction.signature).unwrap_or_default(),
            failed_fee: transaction.fee.filter(|_| has_failed),
        });
    })?;
    // The owner of an order need not be named by the transaction that fills it.
    steps.extend(swaps.into_values().map(|swaps| Step {
        place: Place::new(swaps[0].slot, swaps[0].transaction_index, swaps[0].signature, (0, 0)),
        has_position: swaps[0].transaction_index.is_some(),
        block_time: swaps[0].block_time,
        changes: Vec::new(),
        swaps,
        failed_fee: None,
    }));
    steps.retain(|step| !step.changes.is_empty() || !step.swaps.is_empty() || step.failed_fee.is_some());
    steps.iter_mut().for_each(|step| step.swaps.sort_by_key(|swap| swap.swap_index));
    steps.sort_by_key(|step| step.place);
    Ok(by_balances(steps))
}

/// Where a source gives no position in the block, a transaction comes after the one whose balances it starts from.
fn by_balances(steps: Vec<Step>) -> Vec<Step> {
    let (mut left, mut ordered) = (VecDeque::from(steps), Vec::new());
    let mut balances = HashMap::new();
    while let Some(first) = left.front() {
        let in_slot = || left.iter().take_while(|step| step.place.slot == first.place.slot);
        let mut next = 0;
        if in_slot().any(|step| !step.has_position) {
            let is_ready = |change: &TokenChange| {
                let gives =
                    |other: &TokenChange| (other.account, other.after) == (change.account, change.before);
                balances.get(&change.account).map_or(change.before == 0, |last| *last == change.before)
                    || !in_slot().flat_map(|step| &step.changes).any(gives)
            };
            next = in_slot().position(|step| step.changes.iter().all(is_ready)).unwrap_or(0);
        }
        ordered.extend(left.remove(next));
        balances.extend(
            ordered
                .last()
                .into_iter()
                .flat_map(|step: &Step| &step.changes)
                .map(|change| (change.account, change.after)),
        );
    }
    ordered
}
