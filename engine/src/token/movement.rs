//! The tokens and lamports that calls to the token and System programs move.

use super::opcodes::*;
use crate::programs::{SPL_TOKEN, SYSTEM, TOKEN_2022};
use crate::{Instruction, Pubkey};

const SYSTEM_TRANSFER: [u8; 4] = 2_u32.to_le_bytes();

#[derive(Clone, Copy, PartialEq)]
pub enum MovementKind {
    Transfer,
    /// `from` is the mint.
    Mint,
    /// `to` is the mint.
    Burn,
}

/// Accounts are positions among the transaction's keys.
#[derive(Clone, Copy)]
pub struct Movement<'a> {
    pub call: &'a Instruction,
    pub kind: MovementKind,
    pub from: u8,
    pub to: u8,
    pub authority: u8,
    pub amount: u64,
    pub mint: Option<u8>,
    pub decimals: Option<u8>,
    /// The Token-2022 fee, if the call itself gives it.
    pub withheld: Option<u64>,
}

pub fn is_token_program(program: &Pubkey) -> bool {
    *program == SPL_TOKEN || *program == TOKEN_2022
}

/// The accounts and data of each token instruction that `call` holds: none, one, or those of a batch.
pub fn token_instructions(call: &Instruction) -> impl Iterator<Item = (&[u8], &[u8])> {
    let (mut accounts, mut data) = (call.account_indexes.as_slice(), call.data.as_slice());
    if !is_token_program(&call.program_id) {
        data = &[];
    }
    let is_batch = data.first() == Some(&BATCH);
    data = &data[usize::from(is_batch)..];
    std::iter::from_fn(move || {
        let (account_count, size) = match *data {
            [] => return None,
            _ if !is_batch => (accounts.len(), data.len()),
            _ => (usize::from(*data.split_off_first()?), usize::from(*data.split_off_first()?)),
        };
        Some((accounts.split_off(..account_count)?, data.split_off(..size)?))
    })
}

/// The token movements of `calls`, in order, without those that a transfer hook makes.
pub fn movements(calls: &[Instruction]) -> Vec<Movement<'_>> {
    let mut found = Vec::new();
    let mut last_token_call = None;
    for call in calls.iter().filter(|call| is_token_program(&call.program_id)) {
        if last_token_call.is_some_and(|caller| is_under(call, caller)) {
            continue;
        }
        last_token_call = Some(call);
        found.extend(token_instructions(call).filter_map(|(accounts, data)| movement(call, accounts, data)));
    }
    found
}

pub fn is_under(call: &Instruction, caller: &Instruction) -> bool {
    call.path.is_under(&caller.path)
}

/// What one token instruction of `call` moves, if anything.
pub fn movement<'a>(call: &'a Instruction, accounts: &[u8], data: &[u8]) -> Option<Movement<'a>> {
    let is_2022 = call.program_id == TOKEN_2022;
    // The fee extension's instructions have a second byte of discriminator.
    let (tag, fields) = match data {
        [TRANSFER_FEE_EXTENSION, TRANSFER_CHECKED_WITH_FEE, fields @ ..] if is_2022 => {
            (TRANSFER_FEE_EXTENSION, fields)
        }
        [PERMISSIONED_BURN_EXTENSION, PERMISSIONED_BURN, fields @ ..] if is_2022 => (BURN, fields),
        [PERMISSIONED_BURN_EXTENSION, PERMISSIONED_BURN_CHECKED, fields @ ..] if is_2022 => {
            (BURN_CHECKED, fields)
        }
        [TRANSFER_FEE_EXTENSION, ..] | [] => return None,
        [tag, fields @ ..] => (*tag, fields),
    };
    let (kind, from, to, mint, authority) = match (tag, accounts) {
        (TRANSFER, &[from, to, authority, ..]) => (MovementKind::Transfer, from, to, None, authority),
        (TRANSFER_CHECKED | TRANSFER_FEE_EXTENSION, &[from, mint, to, authority, ..]) => {
            (MovementKind::Transfer, from, to, Some(mint), authority)
        }
        (MINT_TO | MINT_TO_CHECKED, &[mint, to, authority, ..]) => {
            (MovementKind::Mint, mint, to, Some(mint), authority)
        }
        (BURN | BURN_CHECKED, &[from, mint, _, authority, ..]) if data[0] == PERMISSIONED_BURN_EXTENSION => {
            (MovementKind::Burn, from, mint, Some(mint), authority)
        }
        (BURN | BURN_CHECKED, &[from, mint, authority, ..]) => {
            (MovementKind::Burn, from, mint, Some(mint), authority)
        }
        _ => return None,
    };
    let (amount, rest) = fields.split_first_chunk()?;
    let amount = u64::from_le_bytes(*amount);
    let decimals = if matches!(tag, TRANSFER | MINT_TO | BURN) { None } else { Some(*rest.first()?) };
    // A mint that has fees refuses the unchecked transfer, and a transfer to oneself moves nothing.
    let withheld = match tag {
        TRANSFER_FEE_EXTENSION => Some(u64::from_le_bytes(*rest[1..].first_chunk()?)),
        TRANSFER_CHECKED if is_2022 && amount > 0 && from != to => None,
        _ => Some(0),
    };
    Some(Movement { call, kind, from, to, authority, amount, mint, decimals, withheld })
}

/// The recipient and the lamports of each System transfer from `payer` among `calls`.
pub fn payments(calls: &[Instruction], payer: u8) -> impl Iterator<Item = (u8, u64)> {
    calls.iter().filter(|call| call.program_id == SYSTEM).filter_map(move |call| {
        let &[from, to, ..] = call.account_indexes.as_slice() else { return None };
        let lamports = u64::from_le_bytes(*call.data.strip_prefix(&SYSTEM_TRANSFER)?.first_chunk()?);
        (from == payer).then_some((to, lamports))
    })
}

impl Movement<'_> {
    /// What it adds to `account`, before any Token-2022 fee.
    pub fn effect_on(&self, account: u8) -> i128 {
        let is_in = self.to == account && self.kind != MovementKind::Burn;
        i128::from(self.amount) * (i128::from(is_in) - i128::from(self.from == account))
    }
}

/// What `movements` add to `account` in all, before any Token-2022 fee.
pub fn net_flow(movements: &[Movement<'_>], account: u8) -> i128 {
    movements.iter().map(|movement| movement.effect_on(account)).sum()
}
