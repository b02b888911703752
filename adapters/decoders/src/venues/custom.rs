//! The built-in venues' logic, for a venue that a user writes.

use kb_sol_engine::materialize::{Leg, Token, TokenAccount};
use kb_sol_engine::token::{Movement, MovementKind};
use kb_sol_engine::{Call, Diagnostic, Pubkey};

use super::context::SwapContext;
use super::error::SwapError;
use super::pools::Hop;
use super::programs;
use super::swap_kind::Direction;

/// A swap against a pool that keeps both tokens in vaults, as positions among the instruction's accounts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PoolSwap {
    /// The pool.
    pub pool: usize,
    /// The authority over the input.
    pub user: usize,
    /// The user's two token accounts, in either order.
    pub user_accounts: [usize; 2],
    /// The pool's two token accounts, in either order.
    pub vaults: [usize; 2],
}

impl PoolSwap {
    /// The leg that the transfers under `call` make. Its direction, amounts, fees, mints, trader and route are found
    /// as a built-in venue's are, and it fails with the same codes.
    pub fn leg(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Result<Leg, Diagnostic> {
        let context = SwapContext::new(call, &programs::ALL, token_accounts);
        let leg = self.locate(call).and_then(|hop| hop.leg(&context, &context.movements, None));
        leg.map_err(|error| error.into_diagnostic(&format!("a swap of {}", call.program_id())))
    }

    fn locate(&self, call: Call<'_>) -> Result<Hop, SwapError> {
        let index = |position: usize, name| {
            call.instruction().account_indexes.get(position).copied().ok_or(SwapError::MissingAccount(name))
        };
        let [source, destination] = self.user_accounts.map(|position| index(position, "user_accounts"));
        let [first_vault, second_vault] = self.vaults.map(|position| index(position, "vaults"));
        Ok(Hop {
            pool_and_user: [index(self.pool, "pool")?, index(self.user, "user")?],
            flow: [source?, first_vault?, second_vault?, destination?],
            direction: Direction::Any,
        })
    }
}

/// A transfer of the SPL Token or Token-2022 program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct TokenTransfer {
    /// The token account that it takes from.
    pub source: Pubkey,
    /// The token account that it pays.
    pub destination: Pubkey,
    /// The source's owner or delegate.
    pub authority: Pubkey,
    /// In base units, before any Token-2022 fee.
    pub amount: u64,
    /// What it moves, unless nothing in the transaction names the mint.
    pub token: Option<Token>,
}

/// The token transfers under `call` at any depth, in order, without those that a transfer hook makes.
pub fn token_transfers(call: Call<'_>, token_accounts: &[TokenAccount]) -> Vec<TokenTransfer> {
    let context = SwapContext::new(call, &[], token_accounts);
    let key = |index| Some(context.key(index).ok()?.pubkey);
    let transfer = |movement: &Movement<'_>| {
        Some(TokenTransfer {
            source: key(movement.from)?,
            destination: key(movement.to)?,
            authority: key(movement.authority)?,
            amount: movement.amount,
            token: context.token_of(movement),
        })
    };
    context
        .movements
        .iter()
        .filter(|movement| movement.kind == MovementKind::Transfer)
        .filter_map(transfer)
        .collect()
}

/// The token that `account` holds when `call` ends, even if the transaction opens and closes it.
pub fn token_held_by(call: Call<'_>, account: &Pubkey, token_accounts: &[TokenAccount]) -> Option<Token> {
    let key = call.bundle().account_keys.iter().find(|key| key.pubkey == *account)?;
    SwapContext::new(call, &[], token_accounts).tokens.held_by(key.account_index)
}
