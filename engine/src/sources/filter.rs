//! Which transactions a user wants.

use std::collections::BTreeSet;

use crate::{CanonicalTransaction, Pubkey};

/// Conditions that must all hold. An empty set is no condition, so the default matches all but votes.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TransactionFilter {
    /// Whether validators' votes are wanted.
    pub votes: bool,
    /// It calls one of these, at any depth.
    pub programs: BTreeSet<Pubkey>,
    /// It has one of these keys.
    pub accounts: BTreeSet<Pubkey>,
}

impl TransactionFilter {
    /// Sets whether votes are wanted.
    #[must_use]
    pub fn with_votes(self, votes: bool) -> Self {
        Self { votes, ..self }
    }

    /// Adds to [`programs`](Self::programs).
    #[must_use]
    pub fn with_programs(mut self, programs: impl IntoIterator<Item = Pubkey>) -> Self {
        self.programs.extend(programs);
        self
    }

    /// Adds to [`accounts`](Self::accounts).
    #[must_use]
    pub fn with_accounts(mut self, accounts: impl IntoIterator<Item = Pubkey>) -> Self {
        self.accounts.extend(accounts);
        self
    }

    /// Whether `transaction` is wanted.
    pub fn matches(&self, transaction: &CanonicalTransaction) -> bool {
        (self.votes || !transaction.is_vote())
            && (self.programs.is_empty()
                || self.programs.iter().any(|program| transaction.calls_program(program)))
            && (self.accounts.is_empty()
                || self.accounts.iter().any(|account| transaction.has_account(account)))
    }

    /// Keys of which every wanted transaction has one, for a server to filter by. With none, it must send all.
    pub fn any_of_keys(&self) -> &BTreeSet<Pubkey> {
        // A program that is called is among the keys too.
        if self.accounts.is_empty() { &self.programs } else { &self.accounts }
    }

    /// The name under which the finalized blocks that were read with it are recorded, such as `blocks votes`.
    pub fn scope(&self) -> String {
        format!("blocks{}", self.describe())
    }

    /// Its scope, and those of the same filter with fewer conditions, whose slots hold all that it wants.
    pub fn covering_scopes(&self) -> BTreeSet<String> {
        let kept =
            |keys: &BTreeSet<Pubkey>, is_dropped| if is_dropped { BTreeSet::new() } else { keys.clone() };
        let wider = |dropped: u8| Self {
            votes: self.votes || dropped & 1 != 0,
            programs: kept(&self.programs, dropped & 2 != 0),
            accounts: kept(&self.accounts, dropped & 4 != 0),
        };
        (0..8).map(|dropped| wider(dropped).scope()).collect()
    }

    /// The conditions in one spelling, each after a space. A slot is covered only for the conditions it was read with.
    pub(crate) fn describe(&self) -> String {
        let list = |name: &str, keys: &BTreeSet<Pubkey>| {
            let joined = keys.iter().map(Pubkey::as_str).collect::<Vec<_>>().join(",");
            match keys.len() {
                0 => String::new(),
                1..=4 => format!(" {name}={joined}"),
                // The scope is an index key, whose size is limited.
                count => format!(" {name}={count}:{}", crate::Digest::of(joined)),
            }
        };
        format!(
            "{}{}{}",
            if self.votes { " votes" } else { "" },
            list("program", &self.programs),
            list("account", &self.accounts)
        )
    }
}
