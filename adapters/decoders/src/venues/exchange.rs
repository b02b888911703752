//! Swaps that are read from their own transfers, given only the pool and the user.

use kb_sol_engine::materialize::Leg;
use kb_sol_engine::token::{Movement, MovementKind};

use super::context::SwapContext;
use super::error::SwapError;
use super::events::reports;
use super::fees::Fees;
use super::inference;
use super::pools::Hop;
use super::swap_kind::{Direction, Parties};

/// The leg of an instruction that always swaps.
pub(super) fn certain(context: &SwapContext<'_>, parties: Parties) -> Result<Leg, SwapError> {
    find(context, parties)?.ok_or(SwapError::UnresolvedSwap("two sides"))
}

/// The leg of an instruction that may swap nothing.
pub(super) fn possible(context: &SwapContext<'_>, parties: Parties) -> Result<Vec<Leg>, SwapError> {
    if context.movements.is_empty() {
        return Ok(Vec::new());
    }
    Ok(Vec::from_iter(find(context, parties)?.filter(|leg| leg.input_amount > 0 && leg.output_amount > 0)))
}

/// These programs change without notice. Where the transfers do not fit the declaration, the swap is inferred.
fn find(context: &SwapContext<'_>, parties: Parties) -> Result<Option<Leg>, SwapError> {
    let located = context.parties(parties).ok();
    match located.and_then(|[pool, user]| Some((pool, sides(context, user)?))) {
        Some((pool, sides)) => leg(context, pool, sides).map(Some),
        None => Ok(inference::leg(context.call, context.token_accounts)),
    }
}

pub(super) fn transfers<'s, 'a>(
    context: &'s SwapContext<'a>,
) -> impl Iterator<Item = &'s Movement<'a>> + Clone {
    let is_transfer =
        |movement: &&Movement<'_>| movement.kind == MovementKind::Transfer && movement.from != movement.to;
    context.movements.iter().filter(is_transfer)
}

/// The largest transfer that `user` signs, and the largest that another signs in another token. The rest are fees,
/// refunds, and what fills a vault before it pays.
fn sides<'a>(context: &SwapContext<'a>, user: u8) -> Option<[Movement<'a>; 2]> {
    let mint = |transfer: &Movement<'_>| context.token_of(transfer).map(|token| token.mint);
    let own = transfers(context).filter(|transfer| transfer.authority == user);
    let payment = own.max_by_key(|transfer| transfer.amount)?;
    let (input, others) = (mint(payment), transfers(context).filter(|transfer| transfer.authority != user));
    let is_payout = |transfer: &&Movement<'_>| {
        (input.is_none() || mint(transfer) != input) && others.clone().all(|other| other.from != transfer.to)
    };
    let payout = others.clone().filter(is_payout).max_by_key(|transfer| transfer.amount)?;
    // No wallet signs for a vault. If one seems to, the user is not where it was declared.
    let is_signer = |authority| context.key(authority).is_ok_and(|key| key.is_signer);
    (is_signer(user) || !is_signer(payout.authority)).then_some([*payment, *payout])
}

/// The leg in which `payment` buys `payout`. Where no event gives the fees, what the trader or a vault pays to third
/// parties is the protocol's.
pub(super) fn leg(
    context: &SwapContext<'_>,
    pool: u8,
    [payment, payout]: [Movement<'_>; 2],
) -> Result<Leg, SwapError> {
    let flow = [payment.from, payment.to, payout.from, payout.to];
    let hop = Hop { pool_and_user: [pool, payment.authority], flow, direction: Direction::Fixed };
    let report = reports(&context.events).pop().flatten();
    let mut leg = hop.leg(context, &context.movements, report)?;
    if report.is_some() {
        return Ok(leg);
    }

    let sent = |from: u8, is_recipient: &dyn Fn(u8) -> bool| {
        let chosen = transfers(context).filter(|transfer| transfer.from == from && is_recipient(transfer.to));
        chosen.fold(0, |sum: u64, transfer| sum.saturating_add(transfer.amount))
    };
    leg.input_amount = leg.input_amount.saturating_sub(sent(payment.to, &|to| to == payment.from));
    let [apart, of_input, of_output] =
        [payment.from, payment.to, payout.from].map(|from| sent(from, &|to| !flow.contains(&to)));
    let fee = |amount, on_input| Fees::new([None, Some(amount), None], on_input);
    if apart > 0 || of_input > 0 {
        Fees { apart, ..fee(apart.saturating_add(of_input), true) }.apply(&mut leg);
    } else if of_output > 0 {
        fee(of_output, false).apply(&mut leg);
    }
    Ok(leg)
}
