//! A wallet's history is that of its address and of its token accounts, because a transaction that pays
//! tokens in does not name their owner.

use std::collections::BTreeSet;

use super::coverage::Span;
use super::{Acquisition, Result, Target};
use crate::ports::{AcquisitionStore, NodeApi};
use crate::programs::{SPL_TOKEN, TOKEN_2022};

impl<S: AcquisitionStore, C: NodeApi> Acquisition<'_, S, C> {
    /// Calls `cover` on each part of `target`. A wallet's token accounts are those that it has now, and those
    /// that stored rows show from the slot `seen_since` on.
    pub(super) fn cover_whole(
        &mut self,
        target: Target,
        seen_since: u64,
        cover: impl Fn(&mut Self, Target) -> Result<Vec<Span>>,
    ) -> Result<Vec<Span>> {
        let Target::Wallet(wallet) = target else { return cover(self, target) };
        let mut gaps = cover(self, Target::Address(wallet))?;
        let (mut due, mut done) = (BTreeSet::new(), BTreeSet::from([wallet]));
        for program in [SPL_TOKEN, TOKEN_2022] {
            due.extend(self.required(self.source.token_accounts(&wallet, &program))?);
        }
        // One account's history can show another.
        loop {
            due.extend(self.store.token_accounts_seen(&wallet, seen_since)?);
            due.retain(|account| done.insert(*account));
            if due.is_empty() || self.source.is_stopping() {
                break;
            }
            for account in std::mem::take(&mut due) {
                gaps.extend(cover(self, Target::Address(account))?);
            }
        }
        gaps.sort_by_key(|gap| gap.slots.clone().into_inner());
        gaps.dedup();
        Ok(gaps)
    }
}
