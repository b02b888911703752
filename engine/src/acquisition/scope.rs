//! What a run asks for, and the name under which its coverage is kept.

use crate::sources::TransactionFilter;
use crate::{Commitment, Pubkey};

/// The end of a range that is open: no slot comes near it, and it fits a table.
pub(super) const LAST_SLOT: u64 = (1 << 53) - 1;

/// What to acquire in a range of slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// Every block.
    Blocks,
    /// The transactions that have this key.
    Address(Pubkey),
    /// Those that have this key or one of its token accounts.
    Wallet(Pubkey),
}

impl Target {
    pub(super) fn address(self) -> Option<Pubkey> {
        match self {
            Self::Blocks => None,
            Self::Address(address) | Self::Wallet(address) => Some(address),
        }
    }
}

/// The settings of a run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct AcquisitionOptions {
    /// The transactions to store.
    pub filter: TransactionFilter,
    /// The commitment at which the sources are asked.
    pub commitment: Commitment,
}

impl AcquisitionOptions {
    /// Slots are covered only for this filter and commitment.
    pub fn new(filter: TransactionFilter, commitment: Commitment) -> Self {
        Self { filter, commitment }
    }

    pub(crate) fn scope(&self, target: Target) -> String {
        let what = match target {
            Target::Blocks => "blocks".into(),
            Target::Address(address) => format!("address={address}"),
            Target::Wallet(address) => format!("wallet={address}"),
        };
        with_commitment(&format!("{what}{}", self.filter.describe()), self.commitment)
    }
}

/// The name of a scope at `commitment`, given its name when finalized.
pub(crate) fn with_commitment(scope: &str, commitment: Commitment) -> String {
    // A feed at `processed` covers only blocks of the chain that won, and a node fills its gaps at `confirmed`.
    format!("{scope}{}", if commitment == Commitment::Finalized { "" } else { " confirmed" })
}

/// The scopes whose covered slots hold every transaction that has `address` among its keys, or else every transaction.
pub(crate) fn scopes_with_all_of(address: Option<&Pubkey>) -> Vec<String> {
    let whole = TransactionFilter::default();
    let ways = match address {
        None => vec![(Target::Blocks, whole)],
        Some(&key) => {
            vec![(Target::Address(key), whole.clone()), (Target::Blocks, whole.with_accounts([key]))]
        }
    };
    let mut scopes = Vec::new();
    for (target, filter) in ways {
        for commitment in [Commitment::Processed, Commitment::Confirmed, Commitment::Finalized] {
            let scope =
                |votes| AcquisitionOptions::new(filter.clone().with_votes(votes), commitment).scope(target);
            scopes.extend([false, true].map(scope));
        }
    }
    scopes
}
