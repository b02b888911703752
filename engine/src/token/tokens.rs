//! Which token an account holds.

use super::movement::{Movement, token_instructions};
use super::opcodes::{INITIALIZE_ACCOUNT, INITIALIZE_ACCOUNT_2, INITIALIZE_ACCOUNT_3};
use crate::materialize::{Token, TokenAccount, WRAPPED_SOL};
use crate::programs::{SPL_TOKEN, TOKEN_2022};
use crate::{BalanceChange, BalanceKind, ExtractionBundle, Instruction, Pubkey};

pub const SOL_DECIMALS: u8 = 9;
/// The mints whose tokens are lamports in their account: SPL Token's, and Token-2022's.
pub const NATIVE_MINTS: [Pubkey; 2] =
    [WRAPPED_SOL, Pubkey::constant("9pan9bMn5HatX4EJdBwg9VgCa7Uz5HL8N1m5D3NdXejP")];
pub const SOL: Token = Token { mint: WRAPPED_SOL, decimals: Some(SOL_DECIMALS), program: Some(SPL_TOKEN) };

/// What a transaction says of its tokens at one point of its execution.
pub struct Tokens<'a> {
    bundle: &'a ExtractionBundle,
    so_far: &'a [Instruction],
    listed: &'a [TokenAccount],
}

impl<'a> Tokens<'a> {
    pub fn as_of(bundle: &'a ExtractionBundle, last: &Instruction, listed: &'a [TokenAccount]) -> Self {
        let so_far = bundle.instructions.get(..=last.execution_index as usize).unwrap_or_default();
        Self { bundle, so_far, listed }
    }

    /// The token that `movement` moves, or else that one of `accounts` holds.
    pub fn moved(&self, movement: Option<&Movement<'_>>, accounts: [u8; 2]) -> Option<Token> {
        let program = movement.map(|movement| movement.call.program_id);
        let token = match movement.and_then(|movement| Some((self.key(movement.mint?)?, movement.decimals))) {
            Some((mint, decimals @ Some(_))) => Token { mint: *mint, decimals, program },
            Some((mint, None)) => self.of_mint(mint),
            None => accounts.into_iter().find_map(|account| self.held_by(account))?,
        };
        Some(Token { program: program.or(token.program), ..token })
    }

    /// An account can be opened and closed within the transaction, even twice for two mints.
    pub fn held_by(&self, account: u8) -> Option<Token> {
        let mut latest_first = self.so_far.iter().rev();
        let opened = latest_first.find_map(|call| {
            token_instructions(call).find_map(|instruction| match instruction {
                (
                    &[opened, mint, ..],
                    [INITIALIZE_ACCOUNT | INITIALIZE_ACCOUNT_2 | INITIALIZE_ACCOUNT_3, ..],
                ) if opened == account => Some((mint, call.program_id)),
                _ => None,
            })
        });
        if let Some((mint, program)) = opened {
            return Some(Token { program: Some(program), ..self.of_mint(self.key(mint)?) });
        }
        let mut changes = self.bundle.balance_changes.iter().filter(|change| change.account_index == account);
        let listed = || self.listed.iter().find(|listed| listed.account_index == account);
        changes.find_map(token_of).or_else(|| Some(listed()?.token))
    }

    /// `mint`, with the decimals and the program that any of its accounts gives.
    pub fn of_mint(&self, mint: &Pubkey) -> Token {
        if *mint == WRAPPED_SOL {
            return SOL;
        }
        let changed = self.bundle.balance_changes.iter().find(|change| change.mint.as_ref() == Some(mint));
        let listed = || Some(self.listed.iter().find(|listed| listed.token.mint == *mint)?.token);
        changed.and_then(token_of).or_else(listed).unwrap_or(Token {
            mint: *mint,
            decimals: None,
            program: None,
        })
    }

    fn key(&self, index: u8) -> Option<&'a Pubkey> {
        self.bundle.account_keys.get(usize::from(index)).map(|key| &key.pubkey)
    }
}

fn token_of(change: &BalanceChange) -> Option<Token> {
    let program = match change.kind {
        BalanceKind::SplToken => Some(SPL_TOKEN),
        BalanceKind::Token2022 => Some(TOKEN_2022),
        _ => None,
    };
    Some(Token { mint: change.mint?, decimals: Some(change.decimals), program })
}
