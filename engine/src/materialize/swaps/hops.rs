//! Calls that exchange one asset for another, with who paid them and whom they paid.

use std::collections::BTreeMap;
use std::ops::Range;

use super::payments::{Form, Payment, top_of};
use super::shares::{NEARLY_ALL, VENUE_FEES};
use crate::materialize::{Derived, Leg, Token, VenueSwaps, WRAPPED_SOL};
use crate::{Call, Pubkey};

#[derive(Clone)]
pub(super) struct Hop {
    /// The places in call order of its call and of those under it.
    pub(super) calls: Range<u32>,
    /// The place of the top-level instruction.
    pub(super) top: u32,
    /// The place of the call of each of its legs.
    pub(super) legs: Vec<u32>,
    pub(super) input: End,
    pub(super) output: End,
    /// What its payer sent in lamports beyond the price.
    pub(super) rent: i128,
    /// Whether it is an aggregator's report of a route whose legs are not all known.
    pub(super) is_route: bool,
    /// Whether it is the counterparty's view of another hop.
    pub(super) is_maker: bool,
    pub(super) is_exact: bool,
}

/// What a hop took or gave, and from or to whom.
#[derive(Clone, Copy)]
pub(super) struct End {
    pub(super) owner: Pubkey,
    pub(super) token: Token,
    pub(super) amount: i128,
}

/// Finds the hops in call order, and marks their payments. It adds those that venues make with no instruction, and
/// takes them out of `direct`, which is what each owner gained that way.
pub(super) fn find(
    transaction: &Derived,
    payments: &mut Vec<Payment>,
    direct: &mut BTreeMap<Pubkey, i128>,
) -> Vec<Hop> {
    let mut hops = Vec::<Hop>::new();
    for (call, found) in transaction.calls_with_swaps() {
        if hops.last().is_some_and(|outer| outer.calls.contains(&found.execution_index)) {
            continue;
        }
        let Some(mut hop) = reported(transaction, call, found) else { continue };
        hop.observe(payments, direct, *call.program_id());
        let maker = hop.makers_view(transaction, payments);
        hops.extend([hop].into_iter().chain(maker));
    }
    add_unknown_hops(transaction, &mut hops, payments);
    hops.sort_by_key(|hop| hop.calls.start);
    hops
}

fn span(call: Call<'_>) -> Range<u32> {
    let first = call.instruction().execution_index;
    first..first + 1 + call.descendants().count() as u32
}

impl Hop {
    fn new(call: Call<'_>, input: End, output: End) -> Self {
        let calls = span(call);
        let top = top_of(call.bundle(), calls.start);
        Self {
            calls,
            top,
            legs: Vec::new(),
            input,
            output,
            rent: 0,
            is_route: false,
            is_maker: false,
            is_exact: true,
        }
    }

    /// Replaces what the venue reported with what its token transfers show. An end that has none becomes one payment of
    /// the reported amount, in place of the lamports that moved under the call.
    fn observe(&mut self, payments: &mut Vec<Payment>, direct: &mut BTreeMap<Pubkey, i128>, venue: Pubkey) {
        payments.iter_mut().filter(|one| self.calls.contains(&one.at)).for_each(|one| one.is_in_hop = true);
        // The payments of a route, or of a circle, are those of its legs and not of its ends.
        let is_summary = self.is_route || self.input.token.mint == self.output.token.mint;
        let is_replaced = |one: &mut Payment| {
            self.calls.contains(&one.at)
                && one.form != Form::Tip
                && (is_summary || matches!(one.form, Form::Lamports | Form::Unwrapped))
        };
        let replaced = Vec::from_iter(payments.extract_if(.., is_replaced));
        let [input, output] = [(self.input, true), (self.output, false)]
            .map(|(end, is_input)| if is_summary { None } else { self.paid_side(payments, end, is_input) });

        let is_native = |end: End| end.token.mint == WRAPPED_SOL && !is_summary;
        if input.is_none() && is_native(self.input) {
            let sent =
                replaced.iter().filter(|one| one.form == Form::Lamports && one.from == self.input.owner);
            self.rent = (sent.map(|one| one.sent).sum::<i128>() - self.input.amount).max(0);
        }
        if output.is_none() && is_native(self.output) {
            // Old events give no fee, but the seller's own lamports do.
            let (gained, reported) = (direct.entry(self.output.owner).or_default(), self.output.amount);
            if !self.is_exact && (NEARLY_ALL.of(reported)..=reported).contains(gained) {
                (self.output.amount, self.is_exact) = (*gained, true);
            }
            *gained -= self.output.amount.min(*gained).max(0);
        }
        let mut as_reported = |end: End, between: [Pubkey; 2]| {
            let payment = Payment::unstated(self.calls.start, between, end.amount);
            payments.push(Payment { token: end.token, is_in_hop: true, ..payment });
            (end, self.is_exact && (is_summary || is_native(end)))
        };
        let input = input.unwrap_or_else(|| as_reported(self.input, [self.input.owner, venue]));
        let output = output.unwrap_or_else(|| as_reported(self.output, [venue, self.output.owner]));
        (self.input, self.output, self.is_exact) = (input.0, output.0, input.1 && output.1);
    }

    /// One end as its token transfers show it, and whether they show it exactly.
    fn paid_side(&self, payments: &mut [Payment], reported: End, is_input: bool) -> Option<(End, bool)> {
        let is_own = |one: &Payment| one.token.mint == reported.token.mint && one.form != Form::Tip;
        let party = |one: &Payment| if is_input { one.from } else { one.to };
        let under = payments.iter().filter(|one| is_own(one) && self.calls.contains(&one.at));
        let Some(main) =
            under.min_by_key(|one| (party(one) != reported.owner, (one.sent - reported.amount).abs()))
        else {
            // Its transfers are not its children, or old history does not say whose they are.
            let beside = payments.iter_mut().filter(|one| {
                is_own(one)
                    && one.form == Form::Tokens
                    && !one.is_in_hop
                    && one.at > self.top
                    && party(one) == reported.owner
            });
            let main = beside
                .filter(|one| (one.sent - reported.amount).abs() <= VENUE_FEES.of(reported.amount))
                .min_by_key(|one| one.at.abs_diff(self.calls.start))?;
            main.is_in_hop = true;
            let amount = if is_input { main.sent } else { main.received };
            return Some((End { amount, ..reported }, main.is_fee_known));
        };
        let (has_owners, named) = (main.has_owners, party(main));
        let owner = if has_owners { named } else { reported.owner };
        let (mut gain, mut is_exact) = (0, has_owners);
        for one in payments.iter_mut().filter(|one| is_own(one) && self.calls.contains(&one.at)) {
            [&mut one.from, &mut one.to]
                .into_iter()
                .filter(|end| **end == named)
                .for_each(|end| *end = owner);
            if one.to == owner && !one.is_fee_known {
                one.received = one.received.min(reported.amount);
                is_exact &= self.is_exact;
            }
            gain += one.gain(owner);
        }
        let amount = if is_input { -gain } else { gain };
        Some((
            End { owner, amount: if amount > 0 { amount } else { reported.amount }, ..reported },
            is_exact && amount > 0,
        ))
    }

    /// A counterparty that signs, as a market maker does for a quote, makes a swap of its own.
    fn makers_view(&self, transaction: &Derived, payments: &[Payment]) -> Option<Self> {
        let under = || payments.iter().filter(|one| self.calls.contains(&one.at));
        let others = transaction.bundle.account_keys.iter().filter(|key| key.is_signer).map(|key| key.pubkey);
        others.filter(|owner| ![self.input.owner, self.output.owner].contains(owner)).find_map(|owner| {
            let gain = |end: End| -> i128 {
                under().filter(|one| one.token.mint == end.token.mint).map(|one| one.gain(owner)).sum()
            };
            let input = End { owner, amount: -gain(self.output), ..self.output };
            let output = End { owner, amount: gain(self.input), ..self.input };
            let view = Self { input, output, legs: Vec::new(), rent: 0, is_maker: true, ..self.clone() };
            (input.amount > 0 && output.amount > 0).then_some(view)
        })
    }
}

/// The hop of a call as its venue reports it, with all legs under the call. A route whose legs are all known gives none.
fn reported(transaction: &Derived, call: Call<'_>, found: &VenueSwaps) -> Option<Hop> {
    let calls = span(call);
    let under = transaction.swaps.iter().filter(|other| calls.contains(&other.execution_index));
    let legs =
        Vec::from_iter(under.flat_map(|one| one.swaps.legs.iter().map(|leg| (one.execution_index, leg))));
    let mut hop = match &found.swaps.route {
        Some(route) if found.swaps.legs.is_empty() => {
            let owner = route.trader.filter(|_| !route.is_fully_covered)?;
            let input = End { owner, token: route.input, amount: route.input_amount.into() };
            let output = End { owner, token: route.output, amount: route.output_amount.into() };
            Hop { is_route: true, ..Hop::new(call, input, output) }
        }
        _ => {
            let (first, last) = (legs.first()?.1, legs.last()?.1);
            let total = |amount: &dyn Fn(&Leg) -> Option<u64>| -> i128 {
                legs.iter().filter_map(|(_, leg)| amount(leg)).map(i128::from).sum()
            };
            let paid = total(&|leg| {
                (leg.input.mint == first.input.mint).then(|| leg.paid_amount.unwrap_or(leg.input_amount))
            });
            let got = total(&|leg| {
                (leg.output.mint == last.output.mint)
                    .then(|| leg.received_amount.unwrap_or(leg.output_amount))
            });
            let input = End { owner: first.user_account, token: first.input, amount: paid };
            let output = End { owner: first.user_account, token: last.output, amount: got };
            let is_exact = first.paid_amount.and(last.received_amount).is_some();
            Hop { is_exact, ..Hop::new(call, input, output) }
        }
    };
    hop.legs = legs.into_iter().map(|(call, _)| call).collect();
    Some(hop)
}

/// Adds the calls beside a hop that exchange what it gives, or give what it takes, and have no legs: a stake pool's
/// deposit, say, or a venue that is not known.
fn add_unknown_hops(transaction: &Derived, hops: &mut Vec<Hop>, payments: &mut [Payment]) {
    let mut next = 0;
    while let Some(known) = hops.get(next).cloned() {
        next += 1;
        let router = transaction.bundle.call(known.calls.start).and_then(Call::parent);
        for sibling in router.into_iter().flat_map(Call::children) {
            let calls = span(sibling);
            if calls.len() < 3 || hops.iter().any(|hop| calls.contains(&hop.calls.start)) {
                continue;
            }
            let links = |[input, output]: &[End; 2]| {
                let meets = |a: &End, b: &End| (a.owner, a.token.mint) == (b.owner, b.token.mint);
                if calls.start < known.calls.start {
                    meets(output, &known.input)
                } else {
                    meets(input, &known.output)
                }
            };
            let under = Vec::from_iter(payments.iter().filter(|one| calls.contains(&one.at)));
            let mut exchanges = [known.input.owner, known.output.owner]
                .into_iter()
                .filter_map(|owner| exchange(&under, owner));
            if let Some([input, output]) = exchanges.find(links) {
                payments
                    .iter_mut()
                    .filter(|one| calls.contains(&one.at))
                    .for_each(|one| one.is_in_hop = true);
                hops.push(Hop::new(sibling, input, output));
            }
        }
    }
}

/// What `owner` gave and got in `payments`, if that is one asset each.
fn exchange(payments: &[&Payment], owner: Pubkey) -> Option<[End; 2]> {
    let mut gains = BTreeMap::<Pubkey, End>::new();
    for one in payments {
        gains.entry(one.token.mint).or_insert(End { owner, token: one.token, amount: 0 }).amount +=
            one.gain(owner);
    }
    let mut ends = Vec::from_iter(gains.into_values().filter(|end| end.amount != 0));
    ends.sort_by_key(|end| end.amount);
    let [given, got] = ends[..] else { return None };
    (given.amount < 0 && got.amount > 0).then_some([End { amount: -given.amount, ..given }, got])
}
