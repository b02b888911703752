//! Watched addresses, and what an address gained and lost.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use serde::Serialize;

use crate::Tables;
use crate::codec::decimal;
use crate::dtos::selection::Subset;
use crate::materialize::Place;
use crate::store::choice;
use crate::store::graph::TransactionRow;
use crate::store::{
    self, Column, OnConflict, PAGE_ROWS, Query, Result, Row, Session, Storage, next, selection,
};
use crate::token::{NATIVE_MINTS, SOL_DECIMALS};
use crate::{BalanceChange, CoreExtractionSelectionFilter, Pubkey, Signature};

crate::row! {
    /// A watched address.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    pub struct Wallet in "kb_sol_wallet_accounts" standalone {
        /// The public address.
        pub address: Pubkey,
        /// A name that stands for it.
        pub label: Option<String>,
    }
}

/// A gain or a loss.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// `None` for the lamports of the address itself, fees included. Wrapped SOL is a token.
    pub mint: Option<Pubkey>,
    /// How many digits of `delta` are fractional.
    pub decimals: u8,
    /// In base units.
    #[serde(serialize_with = "decimal")]
    pub delta: i128,
}

/// What one transaction changed for an address.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Movement {
    /// The transaction.
    pub signature: Signature,
    /// The slot in which it landed.
    pub slot: u64,
    /// The block's time, in seconds since 1970.
    pub block_time: Option<i64>,
    /// Its position in the block.
    pub transaction_index: Option<u32>,
    /// One for each mint that moved.
    pub changes: Vec<Change>,
    /// The change in the lamports that the address's token accounts hold as rent, whoever paid them.
    #[serde(serialize_with = "decimal")]
    pub rent: i128,
    /// Whether it changed token accounts whose owner is unknown, or its source recorded no token balances.
    pub has_unknown_tokens: bool,
}

/// What an address gained and lost.
#[derive(Debug, Clone, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// How many transactions changed something, or may have.
    pub transactions: u64,
    /// Over all of them, for each mint that moved.
    pub net: Vec<Change>,
    /// The sum of their `rent`.
    #[serde(serialize_with = "decimal")]
    pub rent: i128,
    /// How many of them have token changes that may be this address's, and are not counted.
    pub with_unknown_tokens: u64,
    /// The newest first.
    pub latest: Vec<Movement>,
}

/// Adds a wallet. One that is there takes the label, if there is one.
pub fn watch_wallet(storage: &dyn Storage, wallet: &Wallet) -> Result<()> {
    let on_conflict = if wallet.label.is_some() { OnConflict::Update(1) } else { OnConflict::Skip(1) };
    store::write(storage, |session| session.put([wallet], on_conflict))
}

/// Takes a wallet off the list, and says whether it was there. Its transactions stay.
pub fn unwatch_wallet(storage: &dyn Storage, address: &Pubkey) -> Result<bool> {
    store::write(storage, |session| {
        Ok(session.remove(&Query::of::<Wallet>().equal(Wallet::address, address))? > 0)
    })
}

/// The watched wallets, in the order of their addresses.
pub fn wallets(storage: &dyn Storage) -> Result<Vec<Wallet>> {
    store::read(storage, |session| session.fetch(&Query::of::<Wallet>().order(&[Wallet::address])))
}

/// What any address gained and lost in the stored transactions of `slots`, with the latest `limit` of them.
pub fn activity(
    storage: &dyn Storage,
    address: &Pubkey,
    slots: RangeInclusive<u64>,
    limit: usize,
) -> Result<Activity> {
    let mut activity = store::read(storage, |session| {
        let mut activity = Activity::default();
        each_transaction(session, address, slots.clone(), |transaction, changes| {
            activity.add(movement(address, transaction, changes));
            if activity.latest.len() > limit.saturating_mul(2) {
                activity.keep_latest(limit);
            }
        })?;
        Ok(activity)
    })?;
    activity.keep_latest(limit);
    Ok(activity)
}

/// Visits the transactions of `slots` that have `address` as a key or as an owner, each with its balance changes.
pub(super) fn each_transaction(
    session: &mut dyn Session,
    address: &Pubkey,
    slots: RangeInclusive<u64>,
    mut visit: impl FnMut(&TransactionRow, &[BalanceChange]),
) -> Result<()> {
    choice::require(session, Tables::ACCOUNT_KEYS | Tables::BALANCE_CHANGES)?;
    let (subset, slots, limit) = (Some(Subset::Involving(*address)), Some(slots), Some(PAGE_ROWS));
    let (filter, mut after) =
        (CoreExtractionSelectionFilter { subset, slots, limit, ..Default::default() }, None);
    loop {
        let page = selection::cursors(session, &filter, after)?;
        let Some(last) = page.last() else { return Ok(()) };
        after = Some(last.clone());
        let of_page = |query: Query| query.any_of(Column::SIGNATURE, page.iter().map(|place| &place.1));
        let columns = [&[Column::SIGNATURE], BalanceChange::TABLE.columns].concat();
        let mut changes = HashMap::<Signature, Vec<_>>::new();
        for row in session.values(&of_page(Query::of::<BalanceChange>()).select(&columns))? {
            let row = &mut row.into_iter();
            changes.entry(next(row)?).or_default().push(BalanceChange::from_values(row)?);
        }
        for transaction in session.fetch::<TransactionRow>(&of_page(Query::of::<TransactionRow>()))? {
            visit(&transaction, changes.get(&transaction.signature).map_or(&[], Vec::as_slice));
        }
    }
}

fn owners(change: &BalanceChange) -> [Option<Pubkey>; 2] {
    [change.pre_owner, change.post_owner].map(|owner| owner.or(change.inferred_owner))
}

/// What `address` had in a token account before and after `change`.
pub(super) fn held_by(address: &Pubkey, change: &BalanceChange) -> [u64; 2] {
    let [before, after] = owners(change);
    let sides = [(before.or(after), change.pre_amount), (after.or(before), change.post_amount)];
    sides.map(|(owner, amount)| amount.filter(|_| owner == Some(*address)).unwrap_or(0))
}

impl Activity {
    fn keep_latest(&mut self, limit: usize) {
        self.latest
            .sort_by_key(|one| Reverse(Place::new(one.slot, one.transaction_index, one.signature, (0, 0))));
        self.latest.truncate(limit);
    }

    fn add(&mut self, movement: Movement) {
        if movement.changes.is_empty() && movement.rent == 0 && !movement.has_unknown_tokens {
            return;
        }
        self.transactions += 1;
        self.rent += movement.rent;
        self.with_unknown_tokens += u64::from(movement.has_unknown_tokens);
        for change in &movement.changes {
            match self
                .net
                .binary_search_by_key(&(change.mint, change.decimals), |sum| (sum.mint, sum.decimals))
            {
                Ok(position) => self.net[position].delta += change.delta,
                Err(position) => self.net.insert(position, *change),
            }
        }
        self.latest.push(movement);
    }
}

/// The view `kb_sol_core_owner_activity` says the same in SQL, and a test compares the two.
fn movement(address: &Pubkey, transaction: &TransactionRow, changes: &[BalanceChange]) -> Movement {
    let (lamports, tokens): (Vec<_>, Vec<_>) = changes.iter().partition(|change| change.mint.is_none());
    let lamports_of = |account: &Pubkey| {
        lamports.iter().find(|change| change.account == *account).map_or(0, |change| change.delta)
    };
    let (mut sums, mut rent) = (BTreeMap::<_, i128>::new(), 0);
    // A token account's lamports are its owner's rent.
    let own_lamports = match tokens.iter().any(|change| change.account == *address) {
        true => -i128::from(transaction.fee.filter(|_| transaction.fee_payer == *address).unwrap_or(0)),
        false => lamports_of(address),
    };
    sums.insert((None, SOL_DECIMALS), own_lamports);
    for change in &tokens {
        let [before, after] = held_by(address, change).map(i128::from);
        *sums.entry((change.mint, change.decimals)).or_default() += after - before;
    }
    // An account that is closed and opened again for another mint has two rows, and the later one has its owner.
    let accounts: BTreeMap<_, _> = tokens.iter().map(|change| (change.account, owners(change))).collect();
    for (account, _) in
        accounts.into_iter().filter(|(_, [before, after])| after.or(*before) == Some(*address))
    {
        let wrapped = tokens.iter().filter(|change| {
            change.account == account && change.mint.is_some_and(|mint| NATIVE_MINTS.contains(&mint))
        });
        rent += lamports_of(&account) - wrapped.map(|change| change.delta).sum::<i128>();
    }
    let moved = sums.into_iter().filter(|(_, delta)| *delta != 0);
    Movement {
        signature: transaction.signature,
        slot: transaction.slot,
        block_time: transaction.block_time,
        transaction_index: transaction.transaction_index,
        changes: moved.map(|((mint, decimals), delta)| Change { mint, decimals, delta }).collect(),
        rent,
        has_unknown_tokens: transaction.token_changes_known == Some(false)
            || tokens.iter().any(|change| owners(change) == [None; 2]),
    }
}
