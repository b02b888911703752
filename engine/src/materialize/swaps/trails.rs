//! Follows money back from a hop to whoever gave it, and on to whoever got it.

use std::collections::BTreeMap;

use super::hops::{self, End, Hop};
use super::payments::{self, Form, Payment, top_of};
use super::shares::{HALF, NEARLY_ALL};
use crate::Pubkey;
use crate::materialize::{Derived, WRAPPED_SOL};

/// The payments and the hops of a transaction, each in order.
pub(super) struct Flows<'a> {
    pub(super) transaction: &'a Derived,
    pub(super) payments: Vec<Payment>,
    pub(super) hops: Vec<Hop>,
}

/// Who had some money, one after another, and the positions of the payments between them.
#[derive(Clone)]
pub(super) struct Trail {
    pub(super) holders: Vec<Pubkey>,
    pub(super) payments: Vec<usize>,
    /// What was left of it for the last holder.
    pub(super) amount: i128,
}

impl Trail {
    pub(super) fn new(start: End) -> Self {
        Self { holders: vec![start.owner], payments: Vec::new(), amount: start.amount }
    }

    pub(super) fn end(&self) -> Pubkey {
        self.holders[self.holders.len() - 1]
    }
}

impl<'a> Flows<'a> {
    pub(super) fn new(transaction: &'a Derived) -> Self {
        let (mut payments, mut direct) = (payments::of(transaction), payments::direct_gains(transaction));
        let hops = hops::find(transaction, &mut payments, &mut direct);
        payments.sort_by_key(|payment| payment.at);
        let mut flows = Self { transaction, payments, hops };

        // A router's own account can hand on the SOL that it was given with no instruction.
        let signers = Vec::from_iter(direct.keys().copied().filter(|owner| flows.is_signer(*owner)));
        for (router, lost) in direct.clone().into_iter().filter(|(_, gain)| *gain < 0) {
            let is_given = |one: &Payment| {
                one.to == router
                    && one.token.mint == WRAPPED_SOL
                    && (!one.is_in_hop || flows.is_payee(router))
            };
            let Some(given) = flows.payments.iter().rposition(is_given) else { continue };
            let Some(signer) = signers.iter().max_by_key(|signer| direct[*signer]) else { continue };
            let amount = direct[signer].min(-lost);
            if amount > 0 {
                let at = flows.payments[given].at;
                flows.payments.insert(given + 1, Payment::unstated(at, [router, *signer], amount));
                direct.insert(*signer, direct[signer] - amount);
            }
        }
        flows
    }

    pub(super) fn is_signer(&self, owner: Pubkey) -> bool {
        let keys = self.transaction.bundle.account_keys.iter();
        keys.take_while(|key| key.is_signer).any(|key| key.pubkey == owner)
    }

    fn is_payee(&self, owner: Pubkey) -> bool {
        self.hops.iter().any(|hop| hop.output.owner == owner)
    }

    pub(super) fn top_of(&self, payment: &Payment) -> u32 {
        top_of(&self.transaction.bundle, payment.at)
    }

    /// The payments of `mint` on the way to or from pools that no swap has accounted for.
    pub(super) fn steps(&self, mint: Pubkey) -> impl DoubleEndedIterator<Item = (usize, &Payment)> {
        self.payments.iter().enumerate().filter(move |(_, one)| {
            one.token.mint == mint
                && !one.is_in_hop
                && !one.is_counted
                && ![Form::Tip, Form::Supply].contains(&one.form)
        })
    }

    /// Goes back from a hop through routers' accounts and earlier hops, up to a signer or to the first holder. Says too
    /// whether it stopped at a router that several had paid. `spent` is how much of each payment hops have used.
    pub(super) fn back_from(&self, hop: &Hop, spent: &mut BTreeMap<usize, i128>) -> (Trail, bool) {
        let (mut trail, mut end, mut at) = (Trail::new(hop.input), hop.input, hop.calls.start);
        // Only the hop's own input uses a payment up. Further back, an earlier hop has.
        let mut is_own_input = true;
        while !self.is_signer(end.owner) {
            let gives = |earlier: &&Hop| {
                (earlier.top, earlier.output.owner, earlier.output.token.mint)
                    == (hop.top, end.owner, end.token.mint)
                    && earlier.calls.start < at
                    && !earlier.is_maker
            };
            if let Some(earlier) = self.hops.iter().rfind(gives) {
                (end, at, is_own_input) = (earlier.input, earlier.calls.start, false);
            } else {
                let funds = |(position, one): &(usize, &Payment)| {
                    let used = spent.get(position).filter(|_| is_own_input).unwrap_or(&0);
                    one.to == end.owner
                        && one.at < at
                        && one.received - used >= NEARLY_ALL.of(end.amount).max(1)
                };
                let candidates = Vec::from_iter(self.steps(end.token.mint).filter(funds));
                let Some(&(position, payment)) = candidates.last() else { break };
                if is_own_input {
                    if candidates.iter().any(|(_, other)| other.from != payment.from) {
                        return (trail, true);
                    }
                    *spent.entry(position).or_default() += end.amount;
                }
                trail.payments.push(position);
                (end, at) = (End { owner: payment.from, ..end }, payment.at);
            }
            trail.holders.push(end.owner);
        }
        (trail, false)
    }

    /// Goes on from the hop at `at` for as long as most of `output` is handed on. What reaches `keeps` stays there,
    /// unless all of it leaves in the same top-level instruction or as its account is closed.
    pub(super) fn on_from(&self, output: End, at: u32, keeps: Option<Pubkey>) -> Trail {
        let (mut trail, top) = (Trail::new(output), top_of(&self.transaction.bundle, at));
        for (position, one) in self.steps(output.token.mint).filter(|(_, one)| one.at >= at) {
            let is_handed_on = match keeps {
                _ if one.from != trail.end() => false,
                Some(keeper) if keeper == one.from && one.form != Form::Unwrapped => {
                    self.top_of(one) == top
                        && (NEARLY_ALL.of(trail.amount)..=trail.amount).contains(&one.sent)
                }
                Some(keeper) if keeper == one.from => one.sent >= trail.amount,
                _ => one.sent >= HALF.of(trail.amount),
            };
            if is_handed_on {
                trail.holders.push(one.to);
                trail.payments.push(position);
                trail.amount = trail.amount.min(one.received);
            }
        }
        trail
    }
}
