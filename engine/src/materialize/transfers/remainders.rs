//! The parts of balance changes that no instruction states.

use std::collections::BTreeMap;

use super::TransferKind;
use super::effects::Effect;
use super::ledger::Entry;
use crate::token::NATIVE_MINTS;
use crate::{ExtractionBundle, Instruction, Pubkey};

/// The entries with which those of the instructions add up to every balance change. It first fills in the fees it can.
pub(super) fn of(
    bundle: &ExtractionBundle,
    effects: &[(&Instruction, Effect<'_>)],
    stated: &mut [Entry],
) -> Vec<Entry> {
    let mut lamports = BTreeMap::from([(0, i128::from(bundle.transaction.fee.unwrap_or(0)))]);
    let mut tokens = BTreeMap::<(u8, Pubkey), i128>::new();
    for change in &bundle.balance_changes {
        match change.mint {
            Some(mint) => *tokens.entry((change.account_index, mint)).or_default() += change.delta,
            None => *lamports.entry(change.account_index).or_default() += change.delta,
        }
    }
    for entry in stated.iter() {
        for (account, change) in entry.changes() {
            if entry.moves_lamports() {
                *lamports.entry(account).or_default() -= change;
            }
            if let Some(mint) = entry.mint {
                *tokens.entry((account, mint)).or_default() -= change;
            }
        }
    }
    for ((account, mint), rest) in tokens.iter_mut().filter(|(_, rest)| **rest < 0) {
        let is_open =
            |entry: &&mut Entry| (entry.to, entry.mint, entry.fee) == (Some(*account), Some(*mint), None);
        *rest += share_fees(stated.iter_mut().filter(is_open).collect(), -*rest);
    }
    tokens.retain(|_, rest| *rest != 0 && bundle.transaction.token_changes_known != Some(false));

    let of_tokens = tokens.into_iter().map(|((account, mint), rest)| {
        let is_fee = match rest {
            ..0 => stated.iter().any(|entry| entry.to == Some(account) && entry.fee.is_none()),
            _ => effects
                .iter()
                .any(|(_, effect)| matches!(*effect, Effect::WithdrawFees { to } if to == account)),
        };
        let kind = match NATIVE_MINTS.contains(&mint) {
            true if rest > 0 => TransferKind::Wrap,
            true => TransferKind::Unwrap,
            false if is_fee => TransferKind::Fee,
            false => TransferKind::Direct,
        };
        Entry::new(kind, Some(mint), one_end(account, rest), rest.abs())
    });
    of_tokens.chain(direct(lamports)).collect()
}

/// A mint charges one rate, rounded up. If one gives `total` over `transfers`, they take their fees. Gives what they took.
fn share_fees(transfers: Vec<&mut Entry>, total: i128) -> i128 {
    const WHOLE: u16 = 10_000;
    let fee = |entry: &Entry, rate: u16| {
        (u128::from(entry.amount) * u128::from(rate)).div_ceil(WHOLE.into()) as u64
    };
    let at_rate = |rate: u16| transfers.iter().map(|entry| i128::from(fee(entry, rate))).sum::<i128>();
    if transfers.is_empty() {
        return 0;
    }
    let rate = Vec::from_iter(0..WHOLE).partition_point(|rate| at_rate(*rate) < total) as u16;
    if at_rate(rate) != total {
        return 0;
    }
    transfers.into_iter().for_each(|entry| entry.fee = Some(fee(entry, rate)));
    total
}

fn one_end(account: u8, change: i128) -> [Option<u8>; 2] {
    if change < 0 { [Some(account), None] } else { [None, Some(account)] }
}

/// Where several accounts paid and several received, nothing says who paid whom.
fn direct(mut rests: BTreeMap<u8, i128>) -> Vec<Entry> {
    rests.retain(|_, rest| *rest != 0);
    let (payers, payees): (Vec<_>, Vec<_>) = rests.iter().partition(|(_, rest)| **rest < 0);
    let hub = match (&payers[..], &payees[..]) {
        // Old history also lost rent to nobody.
        _ if rests.values().sum::<i128>() != 0 => None,
        ([(only, _)], _) | (_, [(only, _)]) => Some(**only),
        _ => None,
    };
    let spokes = rests.iter().filter(|(account, _)| Some(**account) != hub);
    let entry = |(&account, &rest): (&u8, &i128)| {
        Entry::new(TransferKind::Direct, None, one_end(account, rest).map(|end| end.or(hub)), rest.abs())
    };
    spokes.map(entry).collect()
}
