//! Jupiter's routes, from the trader's first payment to the last receipt.

use kb_sol_engine::materialize::{RouteSummary, Token};
use kb_sol_engine::token::opcodes::{CLOSE_ACCOUNT, SYNC_NATIVE, UNWRAP_LAMPORTS};
use kb_sol_engine::token::{Movement, gain, is_token_program, movements, net_flow, token_instructions};
use kb_sol_engine::{Call, Instruction, Pubkey};

use super::context::{SwapContext, calls_under};
use super::error::SwapError;
use super::record::Record;
use super::swap_kind::{ROUTE_USER, RouteAccounts, SwapKind};

/// Optional in the routes that also name the user's own account. Anchor puts the program in its place.
const OTHER_DESTINATION: &str = "destination_token_account";

/// One swap of a route, as the aggregator reports it.
struct ReportedLeg {
    mints: [Pubkey; 2],
    amounts: [u64; 2],
}

pub(super) fn summary(
    context: &SwapContext<'_>,
    ends: RouteAccounts,
    args: Record<'_>,
) -> Result<RouteSummary, SwapError> {
    let source = context.account(ends.source)?;
    let is_given = |index: &u8| context.key(*index).is_ok_and(|key| key.pubkey != *context.call.program_id());
    let other = context.account(OTHER_DESTINATION).ok().filter(is_given);
    let destination = other.map_or_else(|| context.account(ends.destination), Ok)?;

    let legs = legs(context);
    let input = token(context, legs.first().map(|leg| leg.mints[0]), source, "source_mint");
    let input = input.ok_or(SwapError::UnknownMint("input"))?;
    let output = token(context, legs.last().map(|leg| leg.mints[1]), destination, "destination_mint");
    let output = output.ok_or(SwapError::UnknownMint("output"))?;

    let offered = args.number("in_amount").map(i128::from);
    let spent = || Some(-reported_gain(&legs, &input.mint)?).filter(|_| input.mint != output.mint);
    let paid = paid(context, source, source == destination, offered).or(offered).or_else(spent);
    let paid = paid.and_then(|paid| u64::try_from(paid).ok()).ok_or(SwapError::UnresolvedRoute("input"))?;

    // What a circular route returns is what it took, and its profit.
    let stake = |is_circular: bool| i128::from(paid) * i128::from(is_circular);
    let moved = || {
        Some(
            gain(context.call.bundle(), complete_movements(context, destination)?, destination, None)?
                + stake(source == destination),
        )
    };
    let reported = || {
        Some(
            reported_gain(&legs, &output.mint)? + stake(input.mint == output.mint)
                - closing_fees(context, destination),
        )
    };
    let got = moved().or_else(reported).and_then(|got| u64::try_from(got).ok());

    let trader = context.key(context.account(ROUTE_USER)?)?.pubkey;
    let got = got.ok_or(SwapError::UnresolvedRoute("output"))?;
    let mut route = RouteSummary::new(Some(trader), (input, paid), (output, got));
    (route.is_fully_covered, route.leg_count) = coverage(context, legs.len());
    Ok(route)
}

/// Older routes emit each leg, and newer ones all together.
fn legs(context: &SwapContext<'_>) -> Vec<ReportedLeg> {
    let leg = |event: Record<'_>| {
        let mints = [event.key("input_mint")?, event.key("output_mint")?];
        Some(ReportedLeg { mints, amounts: [event.number("input_amount")?, event.number("output_amount")?] })
    };
    let events = context.events.iter().map(|event| event.record());
    events.flat_map(|event| event.list("swap_events").chain([event])).filter_map(leg).collect()
}

fn token(
    context: &SwapContext<'_>,
    reported: Option<Pubkey>,
    account: u8,
    mint_name: &'static str,
) -> Option<Token> {
    let movement = context.movements.iter().find(|movement| movement.effect_on(account) != 0);
    let held = context
        .tokens
        .moved(movement, movement.map_or([account; 2], |movement| [movement.from, movement.to]));
    match (reported, held) {
        (Some(mint), Some(held)) if mint == held.mint => Some(held),
        (Some(mint), _) => Some(context.tokens.of_mint(&mint)),
        (None, Some(held)) => Some(held),
        (None, None) => {
            Some(context.tokens.of_mint(&context.key(context.account(mint_name).ok()?).ok()?.pubkey))
        }
    }
}

/// The route's movements, if they tell all that happened to `account`.
///
/// They do not when a leg trades native SOL, for which the account is closed, synced or unwrapped.
fn complete_movements<'s, 'a>(context: &'s SwapContext<'a>, account: u8) -> Option<&'s [Movement<'a>]> {
    let mut instructions = context.under.iter().flat_map(token_instructions);
    let is_native = instructions.any(|(accounts, data)| {
        accounts.first() == Some(&account)
            && matches!(data, [CLOSE_ACCOUNT | SYNC_NATIVE | UNWRAP_LAMPORTS, ..])
    });
    let is_touched =
        context.movements.iter().any(|movement| movement.from == account || movement.to == account);
    (context.is_exact && is_touched && !is_native).then_some(&context.movements)
}

fn paid(context: &SwapContext<'_>, source: u8, is_circular: bool, offered: Option<i128>) -> Option<i128> {
    let movements = complete_movements(context, source)?;
    if !is_circular {
        return Some(-net_flow(movements, source));
    }
    // One branch of a split may spend what another has brought back, so the lowest balance is only a bound.
    let (mut balance, mut lowest, mut outflow) = (0, 0, 0);
    for effect in movements.iter().map(|movement| movement.effect_on(source)) {
        balance += effect;
        lowest = balance.min(lowest);
        outflow -= effect.min(0);
    }
    Some(offered.filter(|offered| (-lowest..=outflow).contains(offered)).unwrap_or(-lowest))
}

/// What the legs gave of `mint`, less what they took.
fn reported_gain(legs: &[ReportedLeg], mint: &Pubkey) -> Option<i128> {
    let side =
        |leg: &ReportedLeg, side: usize| i128::from(leg.amounts[side]) * i128::from(leg.mints[side] == *mint);
    (!legs.is_empty()).then(|| legs.iter().map(|leg| side(leg, 1) - side(leg, 0)).sum())
}

/// What the aggregator itself takes out of `destination` after the last leg.
fn closing_fees(context: &SwapContext<'_>, destination: u8) -> i128 {
    let depth = context.call.path().depth() + 1;
    let closing = context.movements.iter().rev().take_while(|movement| movement.call.path.depth() == depth);
    closing.map(|movement| -movement.effect_on(destination).min(0)).sum()
}

/// Whether the built-in venues cover every leg, and how many legs there are.
///
/// `reported` counts the legs in the events. Without events, a leg is a callee that moves tokens.
fn coverage(context: &SwapContext<'_>, reported: usize) -> (bool, Option<usize>) {
    let route = context.call;
    let is_covered = |callee: &Instruction| {
        context.find_swap(callee).is_some_and(|swap| !matches!(swap.kind, SwapKind::Route(_)))
    };
    let covered = route.children().filter(|callee| is_covered(callee.instruction())).count();
    if reported > 0 {
        return (covered >= reported, Some(reported));
    }
    let is_leg = |callee: &Call<'_>| {
        !is_token_program(callee.program_id()) && !movements(calls_under(*callee).0).is_empty()
    };
    let legs: Vec<_> = route.children().filter(is_leg).collect();
    let is_full = covered > 0 && legs.iter().all(|leg| is_covered(leg.instruction()));
    (is_full, Some(legs.len()).filter(|count| *count > 0))
}
