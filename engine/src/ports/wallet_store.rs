//! The addresses that a user watches.

use std::ops::RangeInclusive;

use crate::dtos::wallet::{Movement, Wallet};
use crate::{Pubkey, StoreError};

/// Keeps the list of wallets, and reads what any address gained and lost.
pub trait WalletStore {
    /// Adds a wallet. One that is there takes the label, if there is one.
    fn watch(&self, wallet: &Wallet) -> Result<(), StoreError>;

    /// Takes a wallet off the list, and says whether it was there. Its transactions stay.
    fn unwatch(&self, address: &Pubkey) -> Result<bool, StoreError>;

    /// The wallets, in the order of their addresses.
    fn wallets(&self) -> Result<Vec<Wallet>, StoreError>;

    /// The parts that an [`Activity`](crate::internal::Activity) is made of.
    fn movements(&self, owner: &Pubkey, slots: RangeInclusive<u64>) -> Result<Vec<Movement>, StoreError>;
}
