//! Hops by who paid for them, and the payments that belong to them.

use std::collections::{BTreeMap, BTreeSet};

use super::payments::{Form, Payment};
use super::shares::{SEPARATE_FEE, SIDE_FEE};
use super::trails::{Flows, Trail};
use crate::{Call, Pubkey};

/// The hops of one top-level instruction that one payer's money went into.
pub(super) struct Group {
    pub(super) top: u32,
    pub(super) payer: Pubkey,
    pub(super) is_maker: bool,
    /// Whether the payer is a router that has the money of several, any of whom may be the one.
    pub(super) is_shared: bool,
    pub(super) hops: Vec<usize>,
    /// The others through whose accounts the money passed.
    pub(super) routers: BTreeSet<Pubkey>,
    /// The payments that brought it to the pools.
    pub(super) funding: BTreeSet<usize>,
}

pub(super) fn of(flows: &Flows<'_>) -> Vec<Group> {
    let (mut groups, mut spent) = (Vec::<Group>::new(), BTreeMap::new());
    for (position, hop) in flows.hops.iter().enumerate() {
        let (mut trail, is_shared) = flows.back_from(hop, &mut spent);
        // What a program borrows for a circle is its own stake.
        let mut beside = flows.hops.iter().filter(|other| other.top == hop.top);
        let (first, last) = (beside.next().unwrap_or(hop), beside.next_back().unwrap_or(hop));
        if first.input.token.mint == last.output.token.mint && !flows.is_signer(trail.end()) {
            trail = Trail::new(first.input);
        }
        let (top, payer, is_maker) = (hop.top, trail.end(), hop.is_maker);
        let found = groups
            .iter()
            .position(|group| (group.top, group.payer, group.is_maker) == (top, payer, is_maker));
        let found = found.unwrap_or_else(|| {
            let (hops, routers, funding) = Default::default();
            groups.push(Group { top, payer, is_maker, is_shared, hops, routers, funding });
            groups.len() - 1
        });
        let group = &mut groups[found];
        group.hops.push(position);
        let holders = trail.holders.into_iter().chain([hop.output.owner]);
        group.routers.extend(holders.filter(|holder| *holder != payer && !flows.is_signer(*holder)));
        group.funding.extend(trail.payments);
    }
    groups
}

impl Group {
    /// The payments to and from the payer that are part of these swaps, of those before a place in call order.
    pub(super) fn payments(&self, flows: &Flows<'_>, before: u32) -> Vec<usize> {
        let hops = || self.hops.iter().map(|hop| &flows.hops[*hop]);
        let traded = |mint: Pubkey| {
            let ends = hops().flat_map(|hop| [hop.input, hop.output]);
            ends.filter(|end| end.token.mint == mint).map(|end| end.amount).max()
        };
        let other = |one: &Payment| if one.from == self.payer { one.to } else { one.from };
        let candidates = flows.payments.iter().enumerate().filter(|(_, one)| {
            [one.from, one.to].contains(&self.payer) && one.at < before && traded(one.token.mint).is_some()
        });
        let beside = candidates.clone().map(|(_, one)| one).filter(|one| !one.is_in_hop && !one.is_counted);
        let is_by_router = |one: &Payment| {
            let caller = flows.transaction.bundle.call(one.at).and_then(Call::parent);
            let has_hop =
                |call: Call<'_>| hops().any(|hop| hop.calls.start == call.instruction().execution_index);
            caller.is_some_and(|caller| caller.descendants().any(has_hop))
        };
        let is_own = |(position, one): &(usize, &Payment)| match one.form {
            _ if one.is_in_hop => flows.top_of(one) == self.top && (self.is_maker || self.owns(flows, one)),
            _ if one.is_counted || self.is_maker => false,
            Form::Tip | Form::Supply => false,
            Form::Unwrapped => true,
            _ if self.funding.contains(position) || self.routers.contains(&other(one)) => true,
            Form::Lamports => false,
            Form::Tokens if one.from == self.payer && is_by_router(one) => true,
            // Anything else is a fee if it comes to little, as a loan that is paid back does.
            Form::Tokens => {
                let same =
                    beside.clone().filter(|two| (other(two), two.token.mint) == (other(one), one.token.mint));
                let gain: i128 = same.map(|two| two.gain(self.payer)).sum();
                let (is_inside, sponsor) =
                    (flows.top_of(one) == self.top, flows.transaction.bundle.transaction.fee_payer);
                let limit = if is_inside || sponsor != self.payer { SIDE_FEE } else { SEPARATE_FEE };
                (gain < 0 || is_inside) && gain.abs() <= limit.of(traded(one.token.mint).unwrap_or(0))
            }
        };
        candidates.clone().filter(is_own).map(|(position, _)| position).collect()
    }

    /// A payer can get a fee from another's hop, or be its counterparty.
    fn owns(&self, flows: &Flows<'_>, payment: &Payment) -> bool {
        let mut around =
            flows.hops.iter().enumerate().filter(|(_, hop)| hop.calls.contains(&payment.at)).peekable();
        around.peek().is_none() || around.any(|(position, _)| self.hops.contains(&position))
    }
}
