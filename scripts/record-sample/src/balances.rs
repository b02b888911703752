//! The balances that a validator notes before and after a transaction. LiteSVM notes none.

use litesvm::LiteSVM;
use solana_address::Address;
use spl_token_2022_interface::{
    extension::StateWithExtensions,
    state::{Account, Mint},
};

use crate::token::{TOKEN, TOKEN_2022};

pub struct Balances {
    pub lamports: Vec<u64>,
    pub tokens: Vec<TokenBalance>,
}

pub struct TokenBalance {
    pub account_index: usize,
    pub mint: Address,
    pub owner: Address,
    pub program: Address,
    pub amount: u64,
    pub decimals: u8,
}

impl Balances {
    pub fn read(svm: &LiteSVM, keys: &[Address]) -> Self {
        let lamports = keys.iter().map(|key| svm.get_balance(key).unwrap_or(0)).collect();
        // A validator looks for token accounts only when a token program is among the keys.
        let tokens = if keys.iter().any(is_token_program) {
            keys.iter().enumerate().filter_map(|(index, key)| token_balance(svm, index, key)).collect()
        } else {
            Vec::new()
        };
        Self { lamports, tokens }
    }

    pub fn total_lamports(&self) -> u64 {
        self.lamports.iter().sum()
    }
}

fn is_token_program(key: &Address) -> bool {
    [TOKEN, TOKEN_2022].contains(key)
}

fn token_balance(svm: &LiteSVM, account_index: usize, key: &Address) -> Option<TokenBalance> {
    let account = svm.get_account(key).filter(|account| is_token_program(&account.owner))?;
    let Account { mint, owner, amount, .. } = StateWithExtensions::unpack(&account.data).ok()?.base;
    let Mint { decimals, .. } = StateWithExtensions::unpack(&svm.get_account(&mint)?.data).ok()?.base;
    Some(TokenBalance { account_index, mint, owner, program: account.owner, amount, decimals })
}
