//! Whose swap a chain of hops is, and what left and reached that trader.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Attribution;
use super::chains::{self, Chain};
use super::hops::End;
use super::payments::{Form, Payment, top_of};
use super::trails::{Flows, Trail};
use crate::materialize::{Token, WRAPPED_SOL};
use crate::{Call, Pubkey};

/// Jupiter's limit orders, in two versions, and its recurring orders. Whoever they pay is the order's owner.
const ORDER_PROGRAMS: [Pubkey; 3] = [
    Pubkey::constant("jupoNjAxXgZ4rjzxzPMP4oxduvQsQtZzyknqvzYNrNu"),
    Pubkey::constant("j1o2qRpjcyUwEvwtcfhEQefh773ZgjxcVRry7LDqg5X"),
    Pubkey::constant("DCA265Vj8a9CEuX1eb1LWRnDT7uK6q1xMipnNyatn23M"),
];

pub(super) struct Draft {
    pub(super) hops: Vec<usize>,
    pub(super) trader: Option<Pubkey>,
    pub(super) attribution: Attribution,
    pub(super) recipient: Pubkey,
    pub(super) input: Settled,
    pub(super) output: Settled,
    /// The SOL that the payer lost on the way, where that is on neither side.
    pub(super) sol_fee: i128,
    pub(super) is_exact: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Settled {
    pub(super) token: Token,
    pub(super) amount: i128,
    /// How much worse that is for the trader than the pools' amount.
    pub(super) fee: i128,
}

/// The hops of one top-level instruction that one payer's money went into.
struct Group {
    top: u32,
    payer: Pubkey,
    is_maker: bool,
    hops: Vec<usize>,
    /// The others through whose accounts the money passed.
    routers: BTreeSet<Pubkey>,
    /// The payments that brought it to the pools.
    funding: BTreeSet<usize>,
}

/// The swaps of a transaction, in order.
pub(super) fn drafts(flows: &mut Flows<'_>) -> Vec<Draft> {
    let groups = groups(flows);
    let mut drafts = Vec::<Draft>::new();
    for group in &groups {
        // Instructions between two swaps of a payer may belong to either. The first to count a payment has it.
        let tops = groups.iter().filter(|other| other.payer == group.payer).map(|other| other.top);
        let later = tops.filter(|top| *top > group.top).min().unwrap_or(u32::MAX);
        for draft in group.settle(flows, 0..later) {
            match drafts.iter_mut().rfind(|earlier| earlier.goes_on_in(&draft)) {
                Some(earlier) => earlier.append(draft),
                None => drafts.push(draft),
            }
        }
    }
    drafts
}

fn groups(flows: &Flows<'_>) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    for (position, hop) in flows.hops.iter().enumerate() {
        let mut trail = flows.back_from(hop);
        // What a program borrows for a circle is its own stake.
        let mut beside = flows.hops.iter().filter(|other| other.top == hop.top);
        let (first, last) = (beside.next().unwrap_or(hop), beside.next_back().unwrap_or(hop));
        if first.input.token.mint == last.output.token.mint && !flows.is_signer(trail.end()) {
            trail = Trail { holders: vec![first.input.owner], payments: Vec::new(), ..trail };
        }
        let key = (hop.top, trail.end(), hop.is_maker);
        let found = groups.iter().position(|group| (group.top, group.payer, group.is_maker) == key);
        let found = found.unwrap_or_else(|| {
            let (hops, routers, funding) = Default::default();
            groups.push(Group { top: key.0, payer: key.1, is_maker: key.2, hops, routers, funding });
            groups.len() - 1
        });
        let group = &mut groups[found];
        group.hops.push(position);
        let holders = trail.holders.into_iter().chain([hop.output.owner]);
        group.routers.extend(holders.filter(|holder| *holder != key.1 && !flows.is_signer(*holder)));
        group.funding.extend(trail.payments);
    }
    groups
}

impl Group {
    /// `calls` are the places in call order at which its fees may be paid.
    fn settle(&self, flows: &mut Flows<'_>, calls: Range<u32>) -> Vec<Draft> {
        let own = self.payments(flows, &calls);
        let mut gains = BTreeMap::<_, i128>::new();
        for payment in own.iter().map(|position| &flows.payments[*position]) {
            *gains.entry(payment.token.mint).or_default() += payment.gain(self.payer);
        }
        let chains = chains::of(&flows.hops, &self.hops, &gains);
        let mut accounted = Vec::from_iter(self.funding.iter().chain(&own).copied());
        let mut drafts = Vec::new();
        for chain in &chains {
            let (draft, used) = self.attribute(flows, chain);
            // What is left of `gains` is then what the pools' amounts do not explain.
            let is_kept = draft.recipient == self.payer;
            *gains.entry(chain.input.token.mint).or_default() += chain.input.amount;
            let handed_on = used.iter().filter(|position| own.contains(position) && !is_kept);
            let handed_on = handed_on.map(|position| &flows.payments[*position]);
            let reached = is_kept || chain.output.owner == self.payer;
            *gains.entry(chain.output.token.mint).or_default() -= i128::from(reached) * chain.output.amount
                + handed_on
                    .filter(|one| one.token.mint == chain.output.token.mint)
                    .map(|one| one.gain(self.payer))
                    .sum::<i128>();
            accounted.extend(used);
            drafts.push(draft);
        }
        let is_known = own.iter().all(|position| {
            let payment = &flows.payments[*position];
            payment.is_in_hop || payment.is_fee_known || payment.to != self.payer
        });
        let is_whole =
            !flows.transaction.failures.iter().filter_map(|failure| failure.instruction.as_ref()).any(
                |(path, _)| {
                    let top = &flows.transaction.bundle.instructions[self.top as usize].path;
                    path.as_str().split('.').next() == Some(top.as_str())
                },
            );
        for draft in &mut drafts {
            draft.is_exact &= is_known && is_whole;
            if draft.trader == Some(self.payer) {
                draft.charge(&mut gains, self.payer);
            }
        }
        if let Some(first) = drafts.iter_mut().find(|draft| draft.trader == Some(self.payer)) {
            first.sol_fee = -gains.get(&WRAPPED_SOL).copied().unwrap_or(0).min(0);
        }
        if !self.is_maker {
            accounted.into_iter().for_each(|position| flows.payments[position].is_counted = true);
        }
        drafts
    }

    /// The payments to and from the payer that are part of these swaps.
    fn payments(&self, flows: &Flows<'_>, calls: &Range<u32>) -> Vec<usize> {
        let hops = || self.hops.iter().map(|hop| &flows.hops[*hop]);
        let traded = |mint: Pubkey| {
            let ends = hops().flat_map(|hop| [hop.input, hop.output]);
            ends.filter(|end| end.token.mint == mint).map(|end| end.amount).max()
        };
        let other = |one: &Payment| if one.from == self.payer { one.to } else { one.from };
        let candidates = flows.payments.iter().enumerate().filter(|(_, one)| {
            [one.from, one.to].contains(&self.payer)
                && calls.contains(&one.at)
                && traded(one.token.mint).is_some()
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
                (gain < 0 || flows.top_of(one) == self.top) && Some(gain.abs() * 10) <= traded(one.token.mint)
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

    /// Gives the swap with the pools' amounts, or an order's own, and the payments that led there.
    fn attribute(&self, flows: &Flows<'_>, chain: &Chain) -> (Draft, Vec<usize>) {
        let place = |hop: Option<&usize>| hop.map_or(0, |hop| flows.hops[*hop].calls.start);
        let (start, last) = (place(chain.hops.first()), place(chain.hops.last()));
        let settled = |end: End| Settled { token: end.token, amount: end.amount, fee: 0 };
        let is_signer = flows.is_signer(self.payer);
        let mut draft = Draft {
            hops: chain.hops.clone(),
            trader: Some(self.payer),
            attribution: match is_signer {
                true if self.is_maker => Attribution::Maker,
                true => Attribution::Signer,
                false => Attribution::Owner,
            },
            recipient: self.payer,
            input: settled(chain.input),
            output: settled(chain.output),
            sol_fee: 0,
            is_exact: true,
        };
        if chain.is_circular() || self.is_maker {
            return (draft, Vec::new());
        }

        // A keeper signs, is handed the input by an escrow or by another signer, and hands the output on.
        let escrow = flows.funding(End { owner: self.payer, ..chain.input }, start).filter(|position| {
            let from = flows.payments[*position].from;
            is_signer && !self.routers.contains(&from)
        });
        let mut trail = flows.on_from(chain.output, last, Some(self.payer).filter(|_| escrow.is_none()));
        if trail.end() == self.payer {
            return (draft, trail.payments);
        }
        draft.recipient = trail.end();
        draft.output =
            Settled { amount: trail.amount, fee: chain.output.amount - trail.amount, ..draft.output };
        if is_signer && escrow.is_none() {
            return (draft, trail.payments);
        }

        let funding = escrow.or_else(|| {
            self.funding
                .iter()
                .copied()
                .find(|position| flows.payments[*position].token.mint == chain.input.token.mint)
        });
        let bundle = &flows.transaction.bundle;
        let is_by_order_program = |position: &usize| {
            let top = &bundle.instructions[top_of(bundle, flows.payments[*position].at) as usize];
            ORDER_PROGRAMS.contains(&top.program_id)
        };
        let is_order =
            draft.recipient.is_on_curve() || funding.iter().chain(&trail.payments).any(is_by_order_program);
        let sponsored =
            escrow.map(|position| flows.payments[position].from).filter(|from| flows.is_signer(*from));
        let was_funded = self.funding.iter().any(|position| flows.payments[*position].to == draft.recipient);
        (draft.trader, draft.attribution) = match is_signer {
            true if sponsored.is_some() => (sponsored, Attribution::Signer),
            // A wallet that does not sign has a delegate, and no escrow.
            false if self.payer.is_on_curve() && !funding.iter().any(is_by_order_program) => {
                (draft.trader, draft.attribution)
            }
            _ if is_order => (Some(draft.recipient), Attribution::Order),
            true => (None, Attribution::Unsettled),
            // A program drew the input from another, and kept the output.
            false if was_funded => (Some(draft.recipient), Attribution::Owner),
            false => (draft.trader, draft.attribution),
        };
        if let Some(payment) =
            funding.map(|position| &flows.payments[position]).filter(|_| draft.trader != Some(self.payer))
        {
            let returned = flows.payments.iter().filter(|back| {
                (back.to, back.token.mint) == (payment.from, payment.token.mint) && back.at > payment.at
            });
            let amount = (payment.sent - returned.map(|back| back.received).sum::<i128>())
                .max(chain.input.amount.min(payment.sent));
            draft.input = Settled { amount, fee: amount - chain.input.amount, ..draft.input };
        }
        trail.payments.extend(escrow);
        (draft, trail.payments)
    }
}

impl Draft {
    /// Takes on what the payer gained or lost of its two mints beyond the pools' amounts.
    fn charge(&mut self, unexplained: &mut BTreeMap<Pubkey, i128>, payer: Pubkey) {
        let has_output = self.recipient == payer;
        for (side, sign, is_own) in [(&mut self.output, 1, has_output), (&mut self.input, -1, true)] {
            let Some(gain) = unexplained.remove(&side.token.mint).filter(|_| is_own) else { continue };
            if side.amount + sign * gain > 0 || gain == 0 {
                side.amount += sign * gain;
                side.fee -= gain;
            } else {
                self.is_exact = false;
            }
        }
    }

    /// Whether `next` spends exactly what this got.
    fn goes_on_in(&self, next: &Self) -> bool {
        let is_circular = |draft: &Self| draft.input.token.mint == draft.output.token.mint;
        (self.trader, Some(self.recipient), self.attribution) == (next.trader, next.trader, next.attribution)
            && (self.output.token.mint, self.output.amount) == (next.input.token.mint, next.input.amount)
            && !is_circular(self)
            && !is_circular(next)
    }

    fn append(&mut self, next: Self) {
        self.hops.extend(next.hops);
        (self.output, self.recipient) = (next.output, next.recipient);
        self.sol_fee += next.sol_fee;
        self.is_exact &= next.is_exact;
    }
}
