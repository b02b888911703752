//! Follows money back from a hop to whoever gave it, and on to whoever got it.

use super::hops::{self, End, Hop};
use super::payments::{self, Form, Payment, top_of};
use crate::Pubkey;
use crate::materialize::{Derived, WRAPPED_SOL};

/// The payments and the hops of a transaction, each in order.
pub(super) struct Flows<'a> {
    pub(super) transaction: &'a Derived,
    pub(super) payments: Vec<Payment>,
    pub(super) hops: Vec<Hop>,
}

/// Who had some money, one after another, and the positions of the payments between them.
pub(super) struct Trail {
    pub(super) holders: Vec<Pubkey>,
    pub(super) payments: Vec<usize>,
    /// What was left of it for the last holder.
    pub(super) amount: i128,
}

impl Trail {
    fn new(start: End) -> Self {
        Self { holders: vec![start.owner], payments: Vec::new(), amount: start.amount }
    }

    pub(super) fn end(&self) -> Pubkey {
        self.holders[self.holders.len() - 1]
    }
}

/// Whether `part` is `whole` but for fees.
pub(super) fn is_most_of(part: i128, whole: i128) -> bool {
    part * 10 >= whole * 9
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
    fn steps(&self, mint: Pubkey) -> impl DoubleEndedIterator<Item = (usize, &Payment)> {
        self.payments.iter().enumerate().filter(move |(_, one)| {
            one.token.mint == mint
                && !one.is_in_hop
                && !one.is_counted
                && ![Form::Tip, Form::Supply].contains(&one.form)
        })
    }

    /// The last payment before `at` that gave `end`'s owner what it paid.
    pub(super) fn funding(&self, end: End, at: u32) -> Option<usize> {
        let funds =
            |one: &Payment| one.to == end.owner && one.at < at && is_most_of(one.received, end.amount);
        self.steps(end.token.mint).rfind(|(_, one)| funds(one)).map(|(position, _)| position)
    }

    /// Goes back from a hop through routers' accounts and earlier hops, up to a signer or to the first holder.
    pub(super) fn back_from(&self, hop: &Hop) -> Trail {
        let (mut trail, mut end, mut at) = (Trail::new(hop.input), hop.input, hop.calls.start);
        while !self.is_signer(end.owner) {
            let gives = |earlier: &&Hop| {
                earlier.calls.start < at
                    && (earlier.output.owner, earlier.output.token.mint) == (end.owner, end.token.mint)
                    && !earlier.is_maker
            };
            (end, at) = if let Some(earlier) =
                self.hops.iter().rfind(gives).filter(|earlier| earlier.top == hop.top)
            {
                (earlier.input, earlier.calls.start)
            } else if let Some(position) = self.funding(end, at) {
                let payment = &self.payments[position];
                trail.payments.push(position);
                trail.amount = payment.sent;
                (End { owner: payment.from, ..end }, payment.at)
            } else {
                break;
            };
            trail.holders.push(end.owner);
        }
        trail
    }

    /// Goes on from the hop at `at` for as long as most of `output` is handed on. What reaches `keeps` stays there,
    /// unless all of it leaves in the same top-level instruction or as its account is closed.
    pub(super) fn on_from(&self, output: End, at: u32, keeps: Option<Pubkey>) -> Trail {
        let (mut trail, top) = (Trail::new(output), top_of(&self.transaction.bundle, at));
        for (position, one) in self.steps(output.token.mint).filter(|(_, one)| one.at >= at) {
            let is_handed_on = match keeps {
                _ if one.from != trail.end() => false,
                Some(keeper) if keeper == one.from && one.form != Form::Unwrapped => {
                    self.top_of(one) == top && is_most_of(one.sent, trail.amount) && one.sent <= trail.amount
                }
                Some(keeper) if keeper == one.from => one.sent >= trail.amount,
                _ => one.sent * 2 >= trail.amount,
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
