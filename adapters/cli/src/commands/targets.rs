//! What `--address`, `--wallet` and `--wallets` name.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Pubkey;
use kb_sol_runtime::Target;

use super::wallet;
use crate::args::{Global, Wallets};

pub(super) fn targets(global: &Global, address: Option<Pubkey>, wallets: &Wallets) -> Result<Vec<Target>> {
    if wallets.wallet.is_empty() && !wallets.wallets {
        return Ok(vec![address.map_or(Target::Blocks, Target::Address)]);
    }
    Ok(wallet::chosen(&Store::open(&global.database)?, wallets)?.into_iter().map(Target::Wallet).collect())
}
