//! What a trader paid in SOL beside its swaps.

use super::Swap;
use super::payments::{Form, is_rent};
use super::shares::{FLAT_FEE_LAMPORTS, SIDE_FEE};
use super::trails::Flows;
use crate::materialize::{Derived, Transfer, TransferKind, WRAPPED_SOL};
use crate::{BalanceChange, Pubkey};

/// Gives `swap` the costs of `trader` in the whole transaction.
pub(super) fn fill_in(swap: &mut Swap, flows: &Flows<'_>, trader: Pubkey) {
    let summary = &flows.transaction.bundle.transaction;
    if summary.fee_payer == trader {
        let fee = summary.fee.unwrap_or(0);
        swap.priority_fee = summary.priority_fee.unwrap_or(0).min(fee);
        swap.network_fee = fee - swap.priority_fee;
    }

    let ends = flows.hops.iter().flat_map(|hop| [hop.input, hop.output]);
    let swapped = ends.filter(|end| end.token.mint == WRAPPED_SOL).map(|end| end.amount).max().unwrap_or(0);
    let paid = |form: Form, limit: i128| {
        let own =
            flows.payments.iter().filter(|one| one.form == form && one.from == trader && one.sent <= limit);
        let beside = own.filter(|one| form == Form::Tip || !one.is_in_hop && !one.is_counted);
        u64::try_from(beside.map(|one| one.sent).sum::<i128>()).unwrap_or(u64::MAX)
    };
    swap.tip = paid(Form::Tip, i128::MAX);
    let beside = paid(Form::Lamports, SIDE_FEE.of(swapped).max(FLAT_FEE_LAMPORTS));
    swap.platform_fee = swap.platform_fee.saturating_add(beside);

    let in_hops: i128 = flows.hops.iter().filter(|hop| hop.input.owner == trader).map(|hop| hop.rent).sum();
    let limit = i128::from(u64::MAX);
    swap.rent = (rent(flows.transaction, trader) + in_hops).clamp(-limit, limit);
}

fn rent(transaction: &Derived, wallet: Pubkey) -> i128 {
    let (ledger, mut rent) = (transaction.ledger(), 0);
    let is_native =
        |account: Option<Pubkey>| account.is_some_and(|key| ledger.native_accounts.contains(&key));
    for transfer in &ledger.transfers {
        if transfer.source == Some(wallet) && is_rent(transaction, transfer) {
            rent += i128::from(transfer.amount);
        }
        if transfer.destination != Some(wallet) {
            continue;
        }
        let is_creation =
            |one: &&Transfer| one.kind == TransferKind::Create && one.destination == transfer.source;
        let mut creations = ledger.transfers.iter().filter(is_creation);
        let refund = match transfer.kind {
            TransferKind::Close if !is_native(transfer.source) => Some(transfer),
            // A sponsor opened it.
            TransferKind::Close => {
                creations.find(|one| one.source != Some(wallet) && one.destination_owner == Some(wallet))
            }
            // A program closed what it had opened.
            TransferKind::Direct => creations.find(|one| one.amount == transfer.amount),
            _ => None,
        };
        rent -= refund.map_or(0, |one| i128::from(one.amount));
    }
    // The lamports of an account of wrapped SOL are its tokens and its rent.
    let is_opened_or_closed = |change: &&BalanceChange| {
        let account = Some(change.account);
        is_native(account)
            && ledger.transfers.iter().any(|one| match one.kind {
                TransferKind::Create => (one.source, one.destination) == (Some(wallet), account),
                TransferKind::Close => (one.source, one.destination) == (account, Some(wallet)),
                _ => false,
            })
    };
    let changes = transaction.bundle.balance_changes.iter().filter(is_opened_or_closed);
    rent + changes
        .map(|change| if change.mint.is_none() { change.delta } else { -change.delta })
        .sum::<i128>()
}
