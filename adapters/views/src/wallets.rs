//! How wallets are named, and the reports on them.

use std::ops::RangeInclusive;

use kb_sol_engine::read::{self, Activity, History, Pnl, Wallet};
use kb_sol_engine::{Pubkey, Signature, StoreError};
use serde::Serialize;

use crate::{ReadStore, Tokens};

/// The address that has the label `name`, or that `name` is.
pub fn resolve(watched: &[Wallet], name: &str) -> Result<Pubkey, String> {
    match watched.iter().find(|wallet| wallet.label.as_deref() == Some(name.trim())) {
        Some(wallet) => Ok(wallet.address),
        None => public_address(name).map_err(|error| format!("no wallet has that label, and {error}")),
    }
}

/// No message repeats the text, which may be a secret.
pub fn public_address(text: &str) -> Result<Pubkey, &'static str> {
    if text.trim().parse::<Signature>().is_ok() || text.trim().starts_with('[') {
        return Err("that looks like a secret key, and was not stored; give the public address");
    }
    text.trim().parse().map_err(|_| "that is not an address, which is 32 bytes in base58")
}

/// What an address gained and lost.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ActivityReport {
    /// The address.
    pub address: Pubkey,
    /// Its changes.
    #[serde(flatten)]
    pub activity: Activity,
    /// The tokens among them.
    pub tokens: Tokens,
    /// Whether the store has all of its transactions.
    pub history: History,
}

/// In `slots`, with the latest `limit` transactions.
pub fn activity(
    storage: &dyn ReadStore,
    address: Pubkey,
    slots: RangeInclusive<u64>,
    limit: usize,
) -> Result<ActivityReport, StoreError> {
    let activity = read::activity(storage, &address, slots.clone(), limit)?;
    let tokens = Tokens::read(storage, activity.net.iter().filter_map(|change| change.mint))?;
    let mut history = read::history(storage, &address, slots.clone())?;
    // A store of an earlier release does not say what was pruned.
    if !storage.schema_health()?.pending_migrations.is_empty() {
        history.add_gap([*slots.start(), history.last_slot], "not_migrated");
    }
    Ok(ActivityReport { address, activity, tokens, history })
}

/// What an address made on its swaps.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct PnlReport {
    /// The address.
    pub address: Pubkey,
    /// Its results.
    #[serde(flatten)]
    pub pnl: Pnl,
}

/// Over all of its stored transactions.
pub fn pnl(store: &dyn ReadStore, address: Pubkey) -> Result<PnlReport, StoreError> {
    Ok(PnlReport { address, pnl: read::pnl(store, &address)? })
}
