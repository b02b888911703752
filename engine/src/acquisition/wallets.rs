//! A wallet's history is that of its address and of its token accounts, because a transaction that pays
//! tokens in does not name their owner.

use std::collections::BTreeSet;

use super::coverage::Span;
use super::error::Result;
use super::host::Requester;
use super::scope::Target;
use super::session::Acquisition;
use crate::programs::{SPL_TOKEN, TOKEN_2022};

impl<R: Requester> Acquisition<'_, R> {
    /// Calls `cover` on each part of `target`. A wallet's token accounts are those that it has now, and those
    /// that stored rows show from the slot `seen_since` on.
    pub(super) fn for_each_part(
        &mut self,
        target: Target,
        seen_since: u64,
        cover: impl Fn(&mut Self, Target) -> Result<Vec<Span>>,
    ) -> Result<Vec<Span>> {
        let Target::Wallet(wallet) = target else { return cover(self, target) };
        let mut gaps = cover(self, Target::Address(wallet))?;
        let (mut due, mut done) = (BTreeSet::new(), BTreeSet::from([wallet]));
        for program in [SPL_TOKEN, TOKEN_2022] {
            due.extend(self.require(|node| node.token_accounts(&wallet, &program))?);
        }
        // One account's history can show another.
        loop {
            due.extend(self.host.storage().token_accounts_seen(&wallet, seen_since)?);
            due.retain(|account| done.insert(*account));
            if due.is_empty() || self.host.is_cancelled() {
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
