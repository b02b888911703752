//! The wallet port.

use std::ops::RangeInclusive;

use kb_sol_engine::internal::{Movement, Wallet, WalletStore};
use kb_sol_engine::{Pubkey, StoreError};

use crate::Store;
use crate::entities::parse;
use crate::entities::wallet::MovementRow;

impl WalletStore for Store<'_> {
    fn watch(&self, wallet: &Wallet) -> Result<(), StoreError> {
        on_backend!(self, |db| db.write(|conn| Ok(queries::wallets::watch(conn, wallet)?))).map(drop)
    }

    fn unwatch(&self, address: &Pubkey) -> Result<bool, StoreError> {
        on_backend!(self, |db| db.write(|conn| Ok(queries::wallets::unwatch(conn, address)? > 0)))
    }

    fn wallets(&self) -> Result<Vec<Wallet>, StoreError> {
        let rows = on_backend!(self, |db| db.read(|conn| Ok(queries::wallets::all(conn)?)))?;
        rows.into_iter().map(|(address, label)| Ok(Wallet { address: parse(address)?, label })).collect()
    }

    fn movements(&self, owner: &Pubkey, slots: RangeInclusive<u64>) -> Result<Vec<Movement>, StoreError> {
        let rows =
            on_backend!(self, |db| db.read(|conn| Ok(queries::wallets::movements(conn, owner, &slots)?)))?;
        rows.into_iter().map(MovementRow::load).collect()
    }
}
