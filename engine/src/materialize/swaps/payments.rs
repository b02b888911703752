//! Transfers between owners, in which native and wrapped SOL are one asset and rent is left out.

use std::collections::BTreeMap;

use super::tips::is_tip_account;
use crate::materialize::{Derived, Token, Transfer, TransferKind};
use crate::{ExtractionBundle, Pubkey};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Tokens,
    /// A mint or a burn, whose other end is the mint.
    Supply,
    /// A plain transfer of SOL.
    Lamports,
    /// SOL that goes into or out of an account of wrapped SOL as it is created or closed, or that moves with no instruction.
    Unwrapped,
    Tip,
}

#[derive(Clone, Copy)]
pub(super) struct Payment {
    /// Its instruction's place in call order.
    pub(super) at: u32,
    pub(super) form: Form,
    pub(super) from: Pubkey,
    pub(super) to: Pubkey,
    pub(super) token: Token,
    pub(super) sent: i128,
    /// What is left after the Token-2022 fee, or all of it if that is unknown.
    pub(super) received: i128,
    pub(super) is_fee_known: bool,
    /// Whether the transaction names the owners. Otherwise a token account stands for its owner.
    pub(super) has_owners: bool,
    /// Whether it is a pool's own business, and not a step on the way to or from one.
    pub(super) is_in_hop: bool,
    /// Whether a swap has accounted for it.
    pub(super) is_counted: bool,
}

impl Payment {
    /// One of SOL that no instruction states.
    pub(super) fn unstated(at: u32, [from, to]: [Pubkey; 2], amount: i128) -> Self {
        Self {
            at,
            form: Form::Unwrapped,
            from,
            to,
            token: crate::token::SOL,
            sent: amount,
            received: amount,
            is_fee_known: true,
            has_owners: true,
            is_in_hop: false,
            is_counted: false,
        }
    }

    /// What it adds to what `owner` has.
    pub(super) fn gain(&self, owner: Pubkey) -> i128 {
        i128::from(self.to == owner) * self.received - i128::from(self.from == owner) * self.sent
    }
}

pub(super) fn of(transaction: &Derived) -> Vec<Payment> {
    let ledger = transaction.ledger();
    let is_native =
        |account: Option<Pubkey>| account.is_some_and(|key| ledger.native_accounts.contains(&key));
    // Lamports that open an account for someone else are a payment if they leave that owner again when it is closed.
    let is_passed_on = |create: &Transfer| {
        ledger.transfers.iter().any(|close| {
            close.kind == TransferKind::Close
                && close.source == create.destination
                && close.source_owner != close.destination_owner
        })
    };
    let payment = |transfer: &Transfer| {
        let form = match transfer.kind {
            TransferKind::Transfer if transfer.mint.is_some() => Form::Tokens,
            TransferKind::Transfer if transfer.destination.as_ref().is_some_and(is_tip_account) => Form::Tip,
            TransferKind::Transfer if !is_rent(transaction, transfer) => Form::Lamports,
            TransferKind::Mint | TransferKind::Burn => Form::Supply,
            TransferKind::Create if is_native(transfer.destination) && is_passed_on(transfer) => {
                Form::Unwrapped
            }
            TransferKind::Close if is_native(transfer.source) => Form::Unwrapped,
            _ => return None,
        };
        let ends =
            [(transfer.source_owner, transfer.source), (transfer.destination_owner, transfer.destination)];
        let (mint, [from, to]) = (transfer.asset()?, ends.map(|(owner, account)| owner.or(account)));
        Some(Payment {
            form,
            token: Token { mint, decimals: transfer.decimals, program: None },
            received: (transfer.amount - transfer.fee.unwrap_or(0)).into(),
            is_fee_known: transfer.fee.is_some(),
            has_owners: ends.iter().all(|(owner, account)| owner.is_some() == account.is_some()),
            ..Payment::unstated(
                transfer.execution_index?,
                [from.unwrap_or(mint), to.unwrap_or(mint)],
                transfer.amount.into(),
            )
        })
    };
    let payments = ledger.transfers.iter().filter_map(payment);
    payments.filter(|payment| payment.from != payment.to && payment.sent > 0).collect()
}

/// Whether it pays for an account that the transaction opens, other than one of wrapped SOL. A new pool is paid for
/// its tokens too, and its hop tells the two apart.
pub(super) fn is_rent(transaction: &Derived, transfer: &Transfer) -> bool {
    let ledger = transaction.ledger();
    let is_new = |to: Pubkey| ledger.new_accounts.contains(&to) && !ledger.native_accounts.contains(&to);
    let is_in_hop = || {
        let hops = transaction.calls_with_swaps().filter(|(_, found)| !found.swaps.legs.is_empty());
        let mut under = hops.flat_map(|(call, _)| call.descendants());
        under.any(|call| Some(call.path()) == transfer.instruction_path.as_ref())
    };
    transfer.mint.is_none()
        && transfer.destination.is_some_and(is_new)
        && (transfer.kind == TransferKind::Create || transfer.kind == TransferKind::Transfer && !is_in_hop())
}

/// What each owner gained in lamports with no instruction.
pub(super) fn direct_gains(transaction: &Derived) -> BTreeMap<Pubkey, i128> {
    let mut gains = BTreeMap::<_, i128>::new();
    let transfers = transaction.ledger().transfers.iter();
    for transfer in transfers.filter(|one| one.kind == TransferKind::Direct && one.mint.is_none()) {
        for (owner, sign) in [(transfer.source_owner, -1), (transfer.destination_owner, 1)] {
            owner
                .into_iter()
                .for_each(|owner| *gains.entry(owner).or_default() += sign * i128::from(transfer.amount));
        }
    }
    gains
}

/// The top-level instruction that the call at `at` is, or is under.
pub(super) fn top_of(bundle: &ExtractionBundle, at: u32) -> u32 {
    let earlier = bundle.instructions.iter().take(at as usize + 1);
    earlier.rev().find(|call| call.stack_height == Some(1)).map_or(0, |call| call.execution_index)
}
