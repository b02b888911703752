//! A wallet's stored transactions, in the order in which they happened.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::order::BalanceOrder;
use crate::Tables;
use crate::materialize::{Place, Swap, WRAPPED_SOL, is_tip_account};
use crate::read::listing::next_window;
use crate::read::wallets::{each_transaction, held_by};
use crate::store::{PAGE_ROWS, Query, Result, Session, choice, selection};
use crate::{BalanceChange, Pubkey, Signature, TransactionStatus};

/// What one transaction means for the wallet.
pub(super) struct Step {
    pub(super) place: Place,
    pub(super) has_position: bool,
    pub(super) block_time: Option<i64>,
    pub(super) changes: Vec<TokenChange>,
    pub(super) swaps: Vec<Swap>,
    pub(super) failed_fee: Option<u64>,
    /// The tip and the fee of a transaction that does nothing else, as the last of a bundle may.
    pub(super) tip: i128,
}

/// What the wallet had in one token account. Wrapped SOL is left out.
pub(super) struct TokenChange {
    pub(super) account: Pubkey,
    pub(super) mint: Pubkey,
    pub(super) decimals: u8,
    pub(super) before: u64,
    pub(super) after: u64,
}

/// Reads a wallet's steps some whole slots at a time.
pub(super) struct Pages<'a> {
    wallet: &'a Pubkey,
    left: Option<RangeInclusive<u64>>,
    order: BalanceOrder,
}

impl<'a> Pages<'a> {
    pub(super) fn of(wallet: &'a Pubkey) -> Self {
        Self { wallet, left: Some(0..=u64::MAX), order: BalanceOrder::default() }
    }

    pub(super) fn next(&mut self, session: &mut dyn Session) -> Result<Option<Vec<Step>>> {
        let Some(left) = self.left.take() else { return Ok(None) };
        choice::require(
            session,
            Tables::ACCOUNT_KEYS | Tables::BALANCE_CHANGES | Tables::TRADES | Tables::SWAPS,
        )?;
        let walks = [selection::involving(self.wallet), vec![swaps_of(self.wallet)]].concat();
        let slots;
        (slots, self.left) = next_window(session, &walks, left, PAGE_ROWS, false)?;
        let mut steps = load(session, self.wallet, slots)?;
        for slot in steps.chunk_by_mut(|a, b| a.place.slot == b.place.slot) {
            self.order.arrange(slot);
        }
        Ok(Some(steps))
    }
}

fn swaps_of(wallet: &Pubkey) -> Query {
    Query::of::<Swap>().equal(Swap::trader, wallet)
}

fn load(session: &mut dyn Session, wallet: &Pubkey, slots: RangeInclusive<u64>) -> Result<Vec<Step>> {
    let mut swaps = HashMap::<Signature, Vec<Swap>>::new();
    for swap in session.fetch::<Swap>(&swaps_of(wallet).in_slots(&slots))? {
        swaps.entry(swap.signature).or_default().push(swap);
    }
    let mut steps = Vec::new();
    each_transaction(session, wallet, slots, |transaction, changes| {
        let own = changes.iter().filter_map(|change| {
            let (mint, [before, after]) =
                (change.mint.filter(|mint| *mint != WRAPPED_SOL)?, held_by(wallet, change));
            let (account, decimals) = (change.account, change.decimals);
            (before != after).then_some(TokenChange { account, mint, decimals, before, after })
        });
        let has_failed = transaction.status == TransactionStatus::Failed && transaction.fee_payer == *wallet;
        let tips = changes.iter().filter(|change| is_tip_account(&change.account)).map(|change| change.delta);
        let (tip, fee) = (tips.sum::<i128>(), i128::from(transaction.fee.unwrap_or(0)));
        let pays_only_that =
            |change: &BalanceChange| change.account == *wallet && change.delta == -(tip + fee);
        let is_tip = tip > 0
            && changes.iter().all(|change| change.mint.is_none())
            && changes.iter().any(pays_only_that);
        steps.push(Step {
            tip: if is_tip { tip + fee } else { 0 },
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
        tip: 0,
    }));
    steps.retain(|step| {
        !step.changes.is_empty() || !step.swaps.is_empty() || step.failed_fee.is_some() || step.tip > 0
    });
    steps.iter_mut().for_each(|step| step.swaps.sort_by_key(|swap| swap.swap_index));
    steps.sort_by_key(|step| step.place);
    Ok(steps)
}
