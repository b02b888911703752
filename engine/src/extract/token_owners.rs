//! Finds the owners of token accounts in a transaction's instructions, for old history whose balances name none.

use std::collections::{BTreeMap, BTreeSet};

use super::bundle::{AccountKey, BalanceChange, Instruction};
use crate::programs::{ASSOCIATED_TOKEN, SPL_TOKEN, TOKEN_2022};
use crate::token::opcodes::*;
use crate::{Digest, Pubkey};

/// An address takes the highest bump that puts it off the curve. Each does so with an even chance.
const LIKELY_BUMPS: std::ops::RangeInclusive<u8> = 224..=255;

/// What the instructions say of one token account.
#[derive(Default)]
struct Clues {
    /// Those that the program requires to be its owner.
    owners: BTreeSet<Pubkey>,
    /// Those that spent from it or closed it, which a delegate can do too.
    authorities: BTreeSet<Pubkey>,
    changes_hands: bool,
}

/// Fills in `inferred_owner` where the clues of a successful transaction point to one address.
pub(super) fn infer(changes: &mut [BalanceChange], calls: &[Instruction], keys: &[AccountKey]) {
    let lacks_owner = |change: &&mut BalanceChange| {
        change.mint.is_some() && change.pre_owner.or(change.post_owner).is_none()
    };
    let mut unowned = changes.iter_mut().filter(lacks_owner).peekable();
    let clues = if unowned.peek().is_some() { gather(calls, keys) } else { return };
    let no_clues = Clues::default();
    for change in unowned {
        let clues = clues.get(&change.account).unwrap_or(&no_clues);
        let mut signers = keys.iter().filter(|key| key.is_signer).map(|key| key.pubkey);
        let only =
            |candidates: &BTreeSet<Pubkey>| candidates.first().copied().filter(|_| candidates.len() == 1);
        change.inferred_owner = match clues {
            Clues { changes_hands: true, .. } => None,
            Clues { owners, .. } if !owners.is_empty() => only(owners),
            Clues { authorities, .. } => {
                signers.find(|signer| is_associated(change, signer)).or(only(authorities))
            }
        };
    }
}

fn gather(calls: &[Instruction], keys: &[AccountKey]) -> BTreeMap<Pubkey, Clues> {
    let mut clues = BTreeMap::<_, Clues>::new();
    for call in calls.iter().filter(|call| [SPL_TOKEN, TOKEN_2022].contains(&call.program_id)) {
        let key = |position: usize| Some(keys.get(usize::from(*call.account_indexes.get(position)?))?.pubkey);
        let (Some(account), Some((&tag, arguments))) = (key(0), call.data.split_first()) else { continue };
        let clues = clues.entry(account).or_default();
        match tag {
            INITIALIZE_ACCOUNT | APPROVE => clues.owners.extend(key(2)),
            INITIALIZE_ACCOUNT_2 | INITIALIZE_ACCOUNT_3 => {
                clues.owners.extend(arguments.first_chunk().copied().map(Pubkey::from))
            }
            REVOKE => clues.owners.extend(key(1)),
            APPROVE_CHECKED => clues.owners.extend(key(3)),
            TRANSFER | BURN | BURN_CHECKED | CLOSE_ACCOUNT => clues.authorities.extend(key(2)),
            TRANSFER_CHECKED => clues.authorities.extend(key(3)),
            SET_AUTHORITY => clues.changes_hands |= arguments.first() == Some(&ACCOUNT_OWNER),
            _ => {}
        }
    }
    clues
}

/// Whether the account is `wallet`'s associated token account, whose address is derived from the wallet and the mint.
fn is_associated(change: &BalanceChange, wallet: &Pubkey) -> bool {
    let Some(mint) = change.mint else { return false };
    let seeds = [*wallet, SPL_TOKEN, mint].map(<[u8; 32]>::from);
    LIKELY_BUMPS.rev().any(|bump| {
        let input =
            [seeds.as_flattened(), &[bump], ASSOCIATED_TOKEN.as_bytes(), b"ProgramDerivedAddress"].concat();
        Digest::of(input).as_bytes() == change.account.as_bytes()
    })
}
