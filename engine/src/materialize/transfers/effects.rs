//! What the instructions of the System, Stake, Vote and token programs do to balances.

use super::TransferKind;
use crate::programs::{STAKE, SYSTEM, TOKEN_2022, VOTE};
use crate::token::opcodes::*;
use crate::token::{Movement, movement, token_instructions};
use crate::{ExtractionBundle, Instruction, Pubkey};

/// Accounts are positions among the transaction's keys.
pub(super) enum Effect<'a> {
    Tokens(Movement<'a>),
    Lamports {
        kind: TransferKind,
        from: u8,
        to: u8,
        amount: u64,
    },
    /// An account is given space or an owner, so what was sent to it is its rent.
    Allocate {
        account: u8,
    },
    Open {
        account: u8,
        mint: u8,
        owner: Pubkey,
    },
    Reown {
        account: u8,
        owner: Pubkey,
    },
    Close {
        account: u8,
        to: u8,
    },
    /// Without an amount, it is all of the account's wrapped SOL.
    Unwrap {
        account: u8,
        to: u8,
        amount: Option<u64>,
    },
    Confidential {
        account: u8,
        amount: u64,
        is_deposit: bool,
    },
    WithdrawFees {
        to: u8,
    },
}

/// The effects in order, each with its instruction.
pub(super) fn of(bundle: &ExtractionBundle) -> Vec<(&Instruction, Effect<'_>)> {
    let mut effects = Vec::new();
    for call in &bundle.instructions {
        let of_tokens =
            token_instructions(call).filter_map(|(accounts, data)| on_tokens(bundle, call, accounts, data));
        effects.extend(of_tokens.chain(on_lamports(call)).map(|effect| (call, effect)));
    }
    effects
}

fn number(bytes: &[u8]) -> Option<u64> {
    bytes.first_chunk().copied().map(u64::from_le_bytes)
}

fn on_tokens<'a>(
    bundle: &ExtractionBundle,
    call: &'a Instruction,
    accounts: &[u8],
    data: &[u8],
) -> Option<Effect<'a>> {
    let key = |bytes: &[u8]| bytes.first_chunk().copied().map(Pubkey::from);
    let is_2022 = call.program_id == TOKEN_2022;
    Some(match (data, accounts) {
        ([INITIALIZE_ACCOUNT, ..], &[account, mint, owner, ..]) => {
            Effect::Open { account, mint, owner: bundle.account_keys.get(usize::from(owner))?.pubkey }
        }
        ([INITIALIZE_ACCOUNT_2 | INITIALIZE_ACCOUNT_3, owner @ ..], &[account, mint, ..]) => {
            Effect::Open { account, mint, owner: key(owner)? }
        }
        ([SET_AUTHORITY, ACCOUNT_OWNER, 1, owner @ ..], &[account, ..]) => {
            Effect::Reown { account, owner: key(owner)? }
        }
        ([CLOSE_ACCOUNT, ..], &[account, to, ..]) => Effect::Close { account, to },
        ([UNWRAP_LAMPORTS, has_amount, amount @ ..], &[account, to, ..]) => {
            Effect::Unwrap { account, to, amount: number(amount).filter(|_| *has_amount == 1) }
        }
        (
            [CONFIDENTIAL_EXTENSION, tag @ (CONFIDENTIAL_DEPOSIT | CONFIDENTIAL_WITHDRAW), amount @ ..],
            &[account, ..],
        ) if is_2022 => Effect::Confidential {
            account,
            amount: number(amount)?,
            is_deposit: *tag == CONFIDENTIAL_DEPOSIT,
        },
        ([TRANSFER_FEE_EXTENSION, WITHDRAW_FROM_MINT | WITHDRAW_FROM_ACCOUNTS, ..], &[_, to, ..])
            if is_2022 =>
        {
            Effect::WithdrawFees { to }
        }
        _ => Effect::Tokens(movement(call, accounts, data)?),
    })
}

fn on_lamports(call: &Instruction) -> Option<Effect<'_>> {
    use TransferKind::{Create, Transfer};

    let (tag, fields) = call.data.split_first_chunk()?;
    let (kind, from, to, fields) =
        match (call.program_id, u32::from_le_bytes(*tag), &call.account_indexes[..]) {
            (SYSTEM, 0, &[from, to, ..]) => (Create, from, to, fields),
            // CreateAccountWithSeed has a base key and a seed before the lamports.
            (SYSTEM, 3, &[from, to, ..]) => {
                let seed_length = usize::try_from(number(fields.get(32..)?)?).ok()?;
                (Create, from, to, fields.get(40..)?.get(seed_length..)?)
            }
            // CreateAccountAllowPrefund.
            (SYSTEM, 13, &[to, from, ..]) => (Create, from, to, fields),
            // Assign and Allocate, each also with a seed, and the former with no payer.
            (SYSTEM, 1 | 8 | 9 | 10 | 13, &[account, ..]) => return Some(Effect::Allocate { account }),
            // Transfer, WithdrawNonceAccount and TransferWithSeed; Split, Withdraw, MoveStake and MoveLamports; Withdraw.
            (SYSTEM, 2 | 5, &[from, to, ..])
            | (SYSTEM, 11, &[from, _, to, ..])
            | (STAKE, 3 | 4 | 16 | 17, &[from, to, ..])
            | (VOTE, 3, &[from, to, ..]) => (Transfer, from, to, fields),
            _ => return None,
        };
    Some(Effect::Lamports { kind, from, to, amount: number(fields)? })
}
