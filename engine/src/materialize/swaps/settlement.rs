//! What left and reached each trader: the pools' amounts, corrected by the trader's own payments.

use std::collections::BTreeMap;

use super::Attribution;
use super::chains::{self, Chain};
use super::groups::{self, Group};
use super::hops::End;
use super::parties::{self, Parties};
use super::payments::Form;
use super::shares::LARGEST_FEE;
use super::trails::Flows;
use crate::Pubkey;
use crate::materialize::{Token, WRAPPED_SOL};

pub(super) struct Draft {
    pub(super) hops: Vec<usize>,
    pub(super) trader: Option<Pubkey>,
    pub(super) attribution: Attribution,
    pub(super) recipient: Option<Pubkey>,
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

/// The swaps of a transaction, in order. Each marks the payments that it accounts for, so that no later one has them.
pub(super) fn drafts(flows: &mut Flows<'_>) -> Vec<Draft> {
    let (groups, mut drafts) = (groups::of(flows), Vec::<Draft>::new());
    for group in &groups {
        let tops = groups.iter().filter(|other| other.payer == group.payer).map(|other| other.top);
        let next_swap = tops.filter(|top| *top > group.top).min().unwrap_or(u32::MAX);
        let (settled, accounted) = settle(flows, group, &group.payments(flows, next_swap));
        accounted
            .into_iter()
            .filter(|_| !group.is_maker)
            .for_each(|position| flows.payments[position].is_counted = true);
        for draft in settled {
            match drafts.iter_mut().rfind(|earlier| earlier.goes_on_in(&draft)) {
                Some(earlier) => earlier.append(draft),
                None => drafts.push(draft),
            }
        }
    }
    drafts
}

/// Gives a group's swaps, and the payments that they account for. `own` are those of its payer.
fn settle(flows: &Flows<'_>, group: &Group, own: &[usize]) -> (Vec<Draft>, Vec<usize>) {
    let (payer, payments) = (group.payer, || own.iter().map(|position| &flows.payments[*position]));
    let mut gains = BTreeMap::<_, i128>::new();
    payments().for_each(|payment| *gains.entry(payment.token.mint).or_default() += payment.gain(payer));
    let closes_away =
        payments().any(|one| one.form == Form::Unwrapped && !one.is_in_hop && one.from == payer);

    // Each chain takes its pools' amounts out of `gains`. What is left there went to or came from others.
    let (mut drafts, mut accounted) = (Vec::new(), Vec::from_iter(group.funding.iter().chain(own).copied()));
    for chain in chains::of(&flows.hops, &group.hops, &gains, closes_away) {
        let parties = parties::of(flows, group, &chain);
        let (draft, onward) =
            (Draft::new(flows, &chain, &parties, payer), parties.output.map(|trail| trail.payments));
        let onward = onward.unwrap_or_default();
        let reached = match draft.recipient == Some(payer) {
            true => chain.output.amount,
            false => {
                let handed_on = onward.iter().filter(|position| own.contains(position));
                let direct = i128::from(chain.output.owner == payer) * chain.output.amount;
                direct + handed_on.map(|position| flows.payments[*position].gain(payer)).sum::<i128>()
            }
        };
        *gains.entry(chain.input.token.mint).or_default() += chain.input.amount;
        *gains.entry(chain.output.token.mint).or_default() -= reached;
        accounted.extend(onward.into_iter().chain(parties.funding));
        drafts.push(draft);
    }

    let has_fees = payments().all(|one| one.is_in_hop || one.is_fee_known || one.to != payer);
    let is_whole = has_fees && !has_failed_venue(flows, group.top);
    for draft in &mut drafts {
        if draft.trader == Some(payer) {
            draft.charge(&mut gains, payer);
        }
        let is_fee = |side: &Settled| side.fee <= LARGEST_FEE.of(side.amount.max(side.amount + side.fee));
        draft.is_exact &= is_whole
            && (draft.attribution == Attribution::Order || is_fee(&draft.input) && is_fee(&draft.output));
    }
    if let Some(first) = drafts.iter_mut().find(|draft| draft.trader == Some(payer)) {
        first.sol_fee = -gains.get(&WRAPPED_SOL).copied().unwrap_or(0).min(0);
    }
    (drafts, accounted)
}

fn has_failed_venue(flows: &Flows<'_>, top: u32) -> bool {
    let top = &flows.transaction.bundle.instructions[top as usize].path;
    let mut failed = flows.transaction.failures.iter().filter_map(|failure| failure.instruction.as_ref());
    failed.any(|(path, _)| path == top || path.is_under(top))
}

impl Draft {
    /// It has the pools' amounts on a side that is the payer's, and on any other what the trail shows.
    fn new(flows: &Flows<'_>, chain: &Chain, parties: &Parties, payer: Pubkey) -> Self {
        let of_pools = |end: End| Settled { token: end.token, amount: end.amount, fee: 0 };
        let (mut input, mut output) = (of_pools(chain.input), of_pools(chain.output));
        if let Some(trail) = parties.output.as_ref().filter(|trail| trail.end() != payer) {
            (output.amount, output.fee) = (trail.amount, output.amount - trail.amount);
        }
        if let Some(given) = parties.funding.map(|position| &flows.payments[position]) {
            let returned = flows.payments.iter().filter(|back| {
                (back.to, back.token.mint) == (given.from, given.token.mint) && back.at > given.at
            });
            let paid = given.sent - returned.map(|back| back.received).sum::<i128>();
            let paid = paid.max(input.amount.min(given.sent));
            (input.amount, input.fee) = (paid, paid - input.amount);
        }
        Self {
            hops: chain.hops.clone(),
            trader: parties.trader,
            attribution: parties.attribution,
            recipient: parties.output.as_ref().map(|trail| trail.end()),
            input,
            output,
            sol_fee: 0,
            is_exact: parties.output.is_some(),
        }
    }

    /// Takes on what the payer gained or lost of its two mints beyond the pools' amounts.
    fn charge(&mut self, unexplained: &mut BTreeMap<Pubkey, i128>, payer: Pubkey) {
        let has_output = self.recipient == Some(payer);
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
        self.trader.is_some()
            && (self.trader, self.recipient, self.attribution) == (next.trader, next.trader, next.attribution)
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
