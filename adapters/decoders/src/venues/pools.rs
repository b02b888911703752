//! Swaps against pools that keep both tokens in vaults.
//!
//! A transfer belongs to a swap by the accounts that it joins, never by its position.

use kb_sol_engine::internal::{Evidence, Leg};

use super::events::{Report, reports};
use super::failure::Failure;
use super::movement::{Movement, net_flow};
use super::scope::{Scope, Side, difference};
use super::transfer_fee::{gain, withheld};

/// The names of the accounts of a swap in one pool.
pub(super) struct Crossing {
    pub(super) pool: &'static str,
    pub(super) user: &'static str,
    /// The input goes from the first to the second, and the output from the third to the fourth.
    pub(super) flow: [&'static str; 4],
    pub(super) direction: Direction,
}

/// How a [`Crossing::flow`] may differ from its declaration.
#[derive(Clone, Copy)]
pub(super) enum Direction {
    Fixed,
    /// The two vaults may be exchanged.
    EitherVault,
    /// All of it may run backwards.
    EitherWay,
}

/// A [`Crossing`], as positions among the transaction's keys.
pub(super) struct Hop {
    pub(super) pool_and_user: [u8; 2],
    pub(super) flow: [u8; 4],
    pub(super) direction: Direction,
}

pub(super) fn declared(scope: &Scope<'_>, crossings: &[Crossing]) -> Result<Vec<Leg>, Failure> {
    let locate = |&Crossing { pool, user, flow, direction }: &Crossing| {
        let [source, input_vault, output_vault, destination] = flow.map(|name| scope.account(name));
        let flow = [source?, input_vault?, output_vault?, destination?];
        Ok(Hop { pool_and_user: [scope.account(pool)?, scope.account(user)?], flow, direction })
    };
    cross_all(scope, &crossings.iter().map(locate).collect::<Result<Vec<_>, _>>()?)
}

/// Each hop lists its pool, the trader's output account and two vaults in a row. Any number of other accounts
/// follow.
pub(super) fn listed(scope: &Scope<'_>) -> Result<Vec<Leg>, Failure> {
    let user = scope.account("payer")?;
    let mut source = scope.account("input_token_account")?;
    let mut rows = scope.call.instruction().account_indexes.windows(4).skip(scope.form.accounts.len());
    let locate = |pair: &[Movement<'_>]| {
        let [input, output] = pair else { return None };
        let pool = rows.find(|row| row[1..] == [output.to, input.to, output.from])?[0];
        let flow = [std::mem::replace(&mut source, output.to), input.to, output.from, output.to];
        Some(Hop { pool_and_user: [pool, user], flow, direction: Direction::Fixed })
    };
    let hops: Option<Vec<_>> = scope.movements.chunks(2).map(locate).collect();
    cross_all(scope, &hops.filter(|hops| !hops.is_empty()).ok_or(Failure::UnresolvedSwap("pools"))?)
}

fn cross_all(scope: &Scope<'_>, hops: &[Hop]) -> Result<Vec<Leg>, Failure> {
    let mut reports = reports(scope.program, &scope.events).into_iter();
    let mut rest = scope.movements.as_slice();
    let mut trades = Vec::with_capacity(hops.len());
    for (position, hop) in hops.iter().enumerate() {
        let mut own = rest;
        // A hop before the last ends with its payout, which may go straight to the next pool.
        if let Some(next) = hops.get(position + 1) {
            let payout = rest.iter().position(|movement| hop.flow[1..3].contains(&movement.from));
            let payout = payout.ok_or(Failure::UnresolvedSwap("output of a hop"))?;
            own = &rest[..=payout];
            rest = &rest[payout + usize::from(!next.flow[1..3].contains(&rest[payout].to))..];
        }
        trades.push(hop.cross(scope, own, reports.next().flatten())?);
    }
    Ok(trades)
}

impl Hop {
    /// The flow that the transfers take, or else the event.
    fn oriented(&self, own: &[Movement<'_>], report: Option<Report>) -> Option<[u8; 4]> {
        let [a, b, c, d] = self.flow;
        let reversed = match self.direction {
            Direction::Fixed => return Some(self.flow),
            Direction::EitherVault => [a, c, b, d],
            Direction::EitherWay => [d, c, b, a],
        };
        let is_taken = |flow: &[u8; 4]| {
            let mut sides = flow.chunks(2);
            sides.any(|side| own.iter().any(|movement| side == [movement.from, movement.to]))
        };
        let reported = || Some(if report?.is_reversed? { reversed } else { self.flow });
        [self.flow, reversed].into_iter().find(is_taken).or_else(reported)
    }

    pub(super) fn cross(
        &self,
        scope: &Scope<'_>,
        own: &[Movement<'_>],
        report: Option<Report>,
    ) -> Result<Leg, Failure> {
        let bundle = scope.call.bundle();
        let [source, input_vault, output_vault, destination] =
            self.oriented(own, report).ok_or(Failure::UnresolvedSwap("direction"))?;
        let between =
            |from, to| own.iter().filter(move |movement| movement.from == from && movement.to == to);

        let inputs: Vec<_> = between(source, input_vault).copied().collect();
        let sent = if inputs.is_empty() { None } else { u64::try_from(net_flow(&inputs, input_vault)).ok() };
        // A trader who is their own referrer is paid twice from one vault.
        let mut payouts = between(output_vault, destination);
        let is_reported =
            |payout: &&Movement<'_>| report.is_some_and(|report| report.output == payout.amount);
        let payout = payouts.clone().find(is_reported).or(payouts.next());
        let paid_out = payout.map(|payout| payout.amount);

        let input = sent.or(report.map(|report| report.input)).ok_or(Failure::UnresolvedSwap("input"))?;
        let output =
            paid_out.or(report.map(|report| report.output)).ok_or(Failure::UnresolvedSwap("output"))?;
        let agreeing = report.filter(|report| report.input == input && report.output == output);
        let [input_fee, output_fee] =
            agreeing.and_then(|report| report.withheld).map_or([None; 2], |fees| fees.map(Some));
        let input_fee = if sent.is_some() {
            withheld(bundle, &inputs, input_vault, input_fee)
        } else {
            input_fee.or(Some(0))
        };
        let entered = input_fee.and_then(|fee| input.checked_sub(fee));

        let is_told = |moved: Option<u64>, amount| scope.is_exact && (moved.is_some() || amount == 0);
        let paid = u64::try_from(-net_flow(own, source)).ok().filter(|_| is_told(sent, input));
        let received = gain(bundle, own, destination, output_fee).and_then(|gain| u64::try_from(gain).ok());
        let received = received.filter(|_| is_told(paid_out, output));

        let mut differences = Vec::new();
        if entered.is_none() {
            differences
                .push("input: the amount is as sent, since its Token-2022 fee is not known".to_owned());
        }
        let evidence = match report {
            None => Evidence::Transfers,
            Some(_) if own.is_empty() => Evidence::Event,
            Some(report) => {
                // Some venues report an amount on the other side of a fee.
                if sent.is_none() || ![entered, paid].contains(&Some(report.input)) {
                    differences.extend(difference("input", report.input, sent));
                }
                if received != Some(report.output) {
                    differences.extend(difference("output", report.output, paid_out));
                }
                Evidence::Both
            }
        };

        let token = |movement, accounts, side| {
            scope.tokens.moved(movement, accounts).ok_or(Failure::UnknownMint(side))
        };
        let input = Side {
            token: token(inputs.first(), [input_vault, source], "input")?,
            amount: entered.unwrap_or(input),
            traded: paid,
        };
        let output = Side {
            token: token(payout, [output_vault, destination], "output")?,
            amount: output,
            traded: received,
        };
        scope.trade(self.pool_and_user, [input, output], evidence, &differences)
    }
}
