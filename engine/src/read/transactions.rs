//! The transactions of a slot or of an address.

use std::collections::BTreeMap;

use super::bookmark::Bookmark;
use super::listing::{Page, next_window, rows_in};
use crate::Tables;
use crate::materialize::Place;
use crate::store::choice;
use crate::store::{self, Query, Result, Storage};
use crate::{AccountKey, Pubkey, Signature, TransactionStatus};

crate::row! {
    /// An extracted transaction, in brief.
    #[derive(Debug, Clone, PartialEq, Eq)]
    #[non_exhaustive]
    pub struct TransactionEntry in "kb_sol_core_transactions" standalone {
        /// The transaction.
        pub signature: Signature,
        /// The slot in which it landed.
        pub slot: u64,
        /// The block's time, in seconds since 1970.
        pub block_time: Option<i64>,
        /// Its position in the block.
        pub transaction_index: Option<u32>,
        /// How it ended.
        pub status: TransactionStatus,
        /// In lamports.
        pub fee: Option<u64> as Amount,
        /// Who paid that.
        pub fee_payer: Pubkey,
        /// The units that it used.
        pub compute_units: Option<u64>,
        /// Whether it is a validator's vote.
        pub is_vote: bool,
    }
}

impl TransactionEntry {
    /// Where it is in the chain.
    pub fn place(&self) -> Place {
        Place::new(self.slot, self.transaction_index, self.signature, (0, 0))
    }
}

/// Which transactions to list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Involving {
    /// All.
    Any,
    /// Those of this slot.
    Slot(u64),
    /// Those that have this key, be it a wallet, an account or a program.
    Key(Pubkey),
}

/// Transactions in the order in which they happened.
pub fn transactions(
    storage: &dyn Storage,
    involving: Involving,
    page: Page<'_, TransactionEntry>,
) -> Result<Vec<TransactionEntry>> {
    let all = Query::of::<TransactionEntry>();
    let (walks, slots) = match involving {
        Involving::Any => ([all], 0..=u64::MAX),
        Involving::Slot(slot) => ([all], slot..=slot),
        Involving::Key(key) => ([Query::of::<AccountKey>().equal(AccountKey::pubkey, &key)], 0..=u64::MAX),
    };
    let bounds = page.bounds(TransactionEntry::place, Bookmark::place)?;
    store::read(storage, |session| {
        if matches!(involving, Involving::Key(_)) {
            choice::require(session, Tables::ACCOUNT_KEYS)?;
        }
        let (mut left, mut found) = (Some(bounds.narrow(slots.clone())), BTreeMap::new());
        while let Some(slots) = left.take().filter(|slots| !slots.is_empty() && found.len() < bounds.wanted) {
            let window;
            (window, left) = next_window(session, &walks, slots, bounds.wanted as u64, bounds.is_descending)?;
            let rows = rows_in::<TransactionEntry>(session, &walks, &window)?;
            found.extend(
                rows.into_iter().map(|row| (row.place(), row)).filter(|(place, _)| bounds.contains(*place)),
            );
        }
        Ok(bounds.cut(found.into_values().collect()))
    })
}
