//! Whose swap a chain of hops is, and who got its output.

use std::collections::BTreeSet;

use super::Attribution;
use super::chains::Chain;
use super::groups::Group;
use super::hops::End;
use super::payments::Payment;
use super::shares::{HALF, LARGEST_FEE, NEARLY_ALL};
use super::trails::{Flows, Trail};
use crate::Pubkey;
use crate::programs::SYSTEM;
use crate::token::is_token_program;

/// Jupiter's limit orders, in two versions, and its recurring orders. Whoever they pay is the order's owner.
const ORDER_PROGRAMS: [Pubkey; 3] = [
    Pubkey::constant("jupoNjAxXgZ4rjzxzPMP4oxduvQsQtZzyknqvzYNrNu"),
    Pubkey::constant("j1o2qRpjcyUwEvwtcfhEQefh773ZgjxcVRry7LDqg5X"),
    Pubkey::constant("DCA265Vj8a9CEuX1eb1LWRnDT7uK6q1xMipnNyatn23M"),
];

pub(super) struct Parties {
    pub(super) trader: Option<Pubkey>,
    pub(super) attribution: Attribution,
    /// Where the output went. There is none if it was shared out.
    pub(super) output: Option<Trail>,
    /// The payment by which the trader gave the input, if the trader is not the group's payer.
    pub(super) funding: Option<usize>,
}

/// One chain of a group, with the places in call order of its first and its last hop.
struct Case<'a> {
    flows: &'a Flows<'a>,
    group: &'a Group,
    chain: &'a Chain,
    first: u32,
    last: u32,
}

pub(super) fn of(flows: &Flows<'_>, group: &Group, chain: &Chain) -> Parties {
    let place = |hop: Option<&usize>| hop.map_or(0, |hop| flows.hops[*hop].calls.start);
    let case = Case { flows, group, chain, first: place(chain.hops.first()), last: place(chain.hops.last()) };
    let is_signer = flows.is_signer(group.payer);
    let own = |attribution, output| Parties { trader: Some(group.payer), attribution, output, funding: None };
    let usual = if is_signer { Attribution::Signer } else { Attribution::Owner };
    let kept = || Some(Trail::new(End { owner: group.payer, ..chain.output }));
    if group.is_maker {
        own(Attribution::Maker, kept())
    } else if group.is_shared {
        unsettled(None)
    } else if chain.is_circular() {
        own(usual, kept())
    } else {
        let output = case.own_output();
        let other = if is_signer {
            case.for_another()
        } else {
            output.as_ref().and_then(|trail| case.out_of_escrow(trail))
        };
        other.unwrap_or_else(|| own(usual, output))
    }
}

fn unsettled(output: Option<Trail>) -> Parties {
    Parties { trader: None, attribution: Attribution::Unsettled, output, funding: None }
}

impl Case<'_> {
    /// The program of the top-level instruction that made `payment`, unless that is a plain transfer.
    fn program_of(&self, payment: &Payment) -> Option<Pubkey> {
        let program =
            self.flows.transaction.bundle.instructions[self.flows.top_of(payment) as usize].program_id;
        (program != SYSTEM && !is_token_program(&program)).then_some(program)
    }

    fn is_by_order_program(&self, position: &usize) -> bool {
        self.program_of(&self.flows.payments[*position])
            .is_some_and(|program| ORDER_PROGRAMS.contains(&program))
    }

    /// The output's way if the swap is the payer's own.
    fn own_output(&self) -> Option<Trail> {
        let Self { flows, group, chain, last, .. } = *self;
        let (trail, got) = (flows.on_from(chain.output, last, Some(group.payer)), chain.output.amount);
        let later = flows.steps(chain.output.token.mint).map(|(_, one)| one).filter(|one| one.at >= last);
        let passed_on: i128 = later.filter(|one| one.from == trail.end()).map(|one| one.sent).sum();
        let is_shared_out = got - trail.amount > LARGEST_FEE.of(got) || passed_on > HALF.of(got);
        (trail.end() == group.payer || !is_shared_out).then_some(trail)
    }

    /// A signer may swap for someone else: it is handed the input, and hands the output on.
    fn for_another(&self) -> Option<Parties> {
        let Self { flows, group, chain, first, last } = *self;
        let is_given =
            |one: &Payment| one.to == group.payer && one.at < first && !group.routers.contains(&one.from);
        let given = Vec::from_iter(flows.steps(chain.input.token.mint).filter(|(_, one)| is_given(one)));
        let is_enough = |amount: i128| amount >= NEARLY_ALL.of(chain.input.amount);
        let Some(&(funding, payment)) = given.iter().rfind(|(_, one)| is_enough(one.received)) else {
            // One swap may fill several orders.
            let programs = BTreeSet::from_iter(given.iter().filter_map(|(_, one)| self.program_of(one)));
            let paid_out = flows.steps(chain.output.token.mint).map(|(_, one)| one).filter(|one| {
                one.from == group.payer
                    && one.at >= last
                    && self.program_of(one).is_some_and(|by| programs.contains(&by))
            });
            let is_batch = is_enough(given.iter().map(|(_, one)| one.received).sum())
                && paid_out.map(|one| one.sent).sum::<i128>() >= NEARLY_ALL.of(chain.output.amount);
            return is_batch.then(|| unsettled(None));
        };

        let trail = flows.on_from(chain.output, last, None);
        let payout = &flows.payments[*trail.payments.last().filter(|_| trail.end() != group.payer)?];
        let is_whole = trail.amount >= NEARLY_ALL.of(chain.output.amount);
        let is_one_program =
            self.program_of(payment).is_some_and(|program| Some(program) == self.program_of(payout));
        let (trader, attribution) = if self.is_by_order_program(&funding) {
            (trail.end(), Attribution::Order)
        } else if !is_whole {
            return None;
        } else if flows.is_signer(payment.from) {
            (payment.from, Attribution::Signer)
        } else if !trail.end().is_on_curve() {
            return Some(unsettled(Some(trail)));
        } else if is_one_program {
            (trail.end(), Attribution::Order)
        } else {
            return None;
        };
        Some(Parties { trader: Some(trader), attribution, output: Some(trail), funding: Some(funding) })
    }

    /// A payer that does not sign, and does not keep the output, may only have held the input for another.
    fn out_of_escrow(&self, trail: &Trail) -> Option<Parties> {
        let Self { flows, group, chain, .. } = *self;
        let recipient = Some(trail.end()).filter(|recipient| *recipient != group.payer)?;
        let of_input = |position: &usize| flows.payments[*position].token.mint == chain.input.token.mint;
        let funding = group.funding.iter().copied().find(of_input);
        let attribution =
            if funding.iter().chain(&trail.payments).any(|position| self.is_by_order_program(position)) {
                Attribution::Order
            } else if group.payer.is_on_curve() {
                // A wallet that does not sign has a delegate, and is no escrow.
                return None;
            } else if recipient.is_on_curve() {
                Attribution::Order
            } else if group.funding.iter().any(|position| flows.payments[*position].to == recipient) {
                // A program drew the input from another, and kept the output.
                Attribution::Owner
            } else {
                return None;
            };
        Some(Parties { trader: Some(recipient), attribution, output: Some(trail.clone()), funding })
    }
}
