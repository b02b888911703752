//! Swaps against pools that keep both tokens in vaults.
//!
//! A transfer belongs to a swap by the accounts that it joins, never by its position.

use kb_sol_engine::materialize::{Evidence, Leg};
use kb_sol_engine::token::{Movement, gain, net_flow, withheld};

use super::context::{SwapContext, TradeSide, difference};
use super::error::SwapError;
use super::events::{ReportedAmounts, reports};
use super::reserves;
use super::swap_kind::{Direction, PoolAccounts};

/// [`PoolAccounts`], as positions among the transaction's keys.
pub(super) struct Hop {
    pub(super) pool_and_user: [u8; 2],
    pub(super) flow: [u8; 4],
    pub(super) direction: Direction,
}

pub(super) fn declared(context: &SwapContext<'_>, pools: &[PoolAccounts]) -> Result<Vec<Leg>, SwapError> {
    let locate = |&PoolAccounts { pool, user, flow, direction }: &PoolAccounts| {
        let [source, input_vault, output_vault, destination] = flow.map(|name| context.account(name));
        let flow = [source?, input_vault?, output_vault?, destination?];
        Ok(Hop { pool_and_user: [context.account(pool)?, context.account(user)?], flow, direction })
    };
    legs(context, &pools.iter().map(locate).collect::<Result<Vec<_>, _>>()?)
}

/// Each hop lists its pool, the trader's output account and two vaults in a row. Any number of other accounts
/// follow.
pub(super) fn listed(context: &SwapContext<'_>) -> Result<Vec<Leg>, SwapError> {
    let user = context.account("payer")?;
    let mut source = context.account("input_token_account")?;
    let mut rows = context.call.instruction().account_indexes.windows(4).skip(context.account_names.len());
    let locate = |pair: &[Movement<'_>]| {
        let [input, output] = pair else { return None };
        let pool = rows.find(|row| row[1..] == [output.to, input.to, output.from])?[0];
        let flow = [std::mem::replace(&mut source, output.to), input.to, output.from, output.to];
        Some(Hop { pool_and_user: [pool, user], flow, direction: Direction::Fixed })
    };
    let hops: Option<Vec<_>> = context.movements.chunks(2).map(locate).collect();
    legs(context, &hops.filter(|hops| !hops.is_empty()).ok_or(SwapError::UnresolvedSwap("pools"))?)
}

fn legs(context: &SwapContext<'_>, hops: &[Hop]) -> Result<Vec<Leg>, SwapError> {
    let mut reports = reports(&context.events).into_iter();
    let mut rest = context.movements.as_slice();
    let mut legs = Vec::with_capacity(hops.len());
    for (position, hop) in hops.iter().enumerate() {
        let mut own = rest;
        // A hop before the last ends with its payout, which may go straight to the next pool.
        if let Some(next) = hops.get(position + 1) {
            let payout = rest.iter().position(|movement| hop.flow[1..3].contains(&movement.from));
            let payout = payout.ok_or(SwapError::UnresolvedSwap("output of a hop"))?;
            own = &rest[..=payout];
            rest = &rest[payout + usize::from(!next.flow[1..3].contains(&rest[payout].to))..];
        }
        legs.push(hop.leg(context, own, reports.next().flatten())?);
    }
    Ok(legs)
}

impl Hop {
    /// The flow that the transfers take, or else the event.
    fn oriented(&self, own: &[Movement<'_>], report: Option<ReportedAmounts>) -> Option<[u8; 4]> {
        let [a, b, c, d] = self.flow;
        let candidates: &[_] = match self.direction {
            Direction::Fixed | Direction::Buy | Direction::Sell => return Some(self.flow),
            Direction::EitherVault | Direction::SellOrBuy => &[self.flow, [a, c, b, d]],
            Direction::EitherWay => &[self.flow, [d, c, b, a]],
            Direction::Any => &[self.flow, [a, c, b, d], [d, c, b, a], [d, b, c, a]],
        };
        let is_taken = |flow: &[u8; 4]| {
            let mut sides = flow.chunks(2);
            sides.any(|side| own.iter().any(|movement| side == [movement.from, movement.to]))
        };
        let reported = || Some(candidates[usize::from(report?.is_reversed?)]);
        candidates.iter().copied().find(is_taken).or_else(reported)
    }

    pub(super) fn leg(
        &self,
        context: &SwapContext<'_>,
        own: &[Movement<'_>],
        report: Option<ReportedAmounts>,
    ) -> Result<Leg, SwapError> {
        let bundle = context.call.bundle();
        let [source, input_vault, output_vault, destination] =
            self.oriented(own, report).ok_or(SwapError::UnresolvedSwap("direction"))?;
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

        let input = sent.or(report.map(|report| report.input)).ok_or(SwapError::UnresolvedSwap("input"))?;
        let output =
            paid_out.or(report.map(|report| report.output)).ok_or(SwapError::UnresolvedSwap("output"))?;
        let agreeing = report.filter(|report| report.input == input && report.output == output);
        let [input_fee, output_fee] =
            agreeing.and_then(|report| report.withheld).map_or([None; 2], |fees| fees.map(Some));
        let input_fee = if sent.is_some() {
            withheld(bundle, &inputs, input_vault, input_fee)
        } else {
            input_fee.or(Some(0))
        };
        let entered = input_fee.and_then(|fee| input.checked_sub(fee));

        let is_known = |moved: Option<u64>, amount| context.is_exact && (moved.is_some() || amount == 0);
        let paid = u64::try_from(-net_flow(own, source)).ok().filter(|_| is_known(sent, input));
        let received = gain(bundle, own, destination, output_fee).and_then(|gain| u64::try_from(gain).ok());
        let received = received.filter(|_| is_known(paid_out, output));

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
            context.tokens.moved(movement, accounts).ok_or(SwapError::UnknownMint(side))
        };
        let input = TradeSide {
            token: token(inputs.first(), [input_vault, source], "input")?,
            amount: entered.unwrap_or(input),
            traded: paid,
        };
        let output = TradeSide {
            token: token(payout, [output_vault, destination], "output")?,
            amount: output,
            traded: received,
        };
        let mut leg = context.leg(self.pool_and_user, [input, output], evidence, &differences)?;
        leg.quote_mint = match self.direction {
            Direction::Buy => Some(leg.input.mint),
            Direction::Sell => Some(leg.output.mint),
            Direction::SellOrBuy if input_vault == self.flow[1] => Some(leg.output.mint),
            Direction::SellOrBuy => Some(leg.input.mint),
            _ => None,
        };
        if let Some(fees) = report.and_then(|report| report.fees) {
            fees.apply(&mut leg);
        }
        if context.has_own_vaults {
            let end = own.last().map(|movement| movement.call.execution_index);
            leg.input_reserve = reserves::after(context, end, input_vault, &leg.input.mint);
            leg.output_reserve = reserves::after(context, end, output_vault, &leg.output.mint);
        }
        Ok(leg)
    }
}
