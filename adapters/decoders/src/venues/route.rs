//! Jupiter's routes, from the trader's first payment to the last receipt.

use kb_sol_engine::internal::{RouteSummary, Token};
use kb_sol_engine::{Call, Instruction, InstructionPath, Pubkey};

use super::failure::Failure;
use super::layout::Record;
use super::movement::{Movement, is_token_program, movements, net_flow, token_instructions};
use super::program::Action;
use super::programs;
use super::scope::{Scope, calls_under};
use super::transfer_fee::gain;

const USER: &str = "user_transfer_authority";
/// Optional in the routes that also name the user's own account. Anchor puts the program in its place.
const OTHER_DESTINATION: &str = "destination_token_account";

/// The names of the accounts that a route starts from and ends in.
#[derive(Clone, Copy)]
pub(super) struct Ends {
    pub(super) source: &'static str,
    pub(super) destination: &'static str,
}

/// One swap of a route, as the aggregator reports it.
struct Leg<'a> {
    mints: [&'a [u8; 32]; 2],
    amounts: [u64; 2],
}

/// The path and the user of the nearest route above `call`.
pub(super) fn enclosing(call: Call<'_>) -> Option<(InstructionPath, Pubkey)> {
    std::iter::successors(call.parent(), |caller| caller.parent()).find_map(|caller| {
        let form = programs::form_of(caller.instruction())?;
        let Action::Route(_) = form.action else { return None };
        let user =
            caller.bundle().account_keys.get(usize::from(form.account(caller.instruction(), USER)?))?;
        Some((caller.path().clone(), user.pubkey))
    })
}

impl Ends {
    pub(super) fn route(self, scope: &Scope<'_>) -> Result<RouteSummary, Failure> {
        let source = scope.account(self.source)?;
        let is_given = |index: &u8| scope.key(*index).is_ok_and(|key| key.pubkey != scope.program.id);
        let other = scope.account(OTHER_DESTINATION).ok().filter(is_given);
        let destination = other.map_or_else(|| scope.account(self.destination), Ok)?;

        let legs = legs(scope);
        let input = token(scope, legs.first().map(|leg| leg.mints[0]), source, "source_mint");
        let input = input.ok_or(Failure::UnknownMint("input"))?;
        let output = token(scope, legs.last().map(|leg| leg.mints[1]), destination, "destination_mint");
        let output = output.ok_or(Failure::UnknownMint("output"))?;

        let args =
            scope.call.data().get(scope.program.width..).and_then(|data| scope.form.args.read(data).ok());
        let offered = args.and_then(|args| args.number("in_amount")).map(i128::from);
        let spent = || Some(-reported_gain(&legs, &input.mint)?).filter(|_| input.mint != output.mint);
        let paid = paid(scope, source, source == destination, offered).or(offered).or_else(spent);
        let paid = paid.and_then(|paid| u64::try_from(paid).ok()).ok_or(Failure::UnresolvedRoute("input"))?;

        // What a circular route returns is what it took, and its profit.
        let stake = |is_circular: bool| i128::from(paid) * i128::from(is_circular);
        let moved = || {
            Some(
                gain(scope.call.bundle(), shown(scope, destination)?, destination, None)?
                    + stake(source == destination),
            )
        };
        let reported = || {
            Some(
                reported_gain(&legs, &output.mint)? + stake(input.mint == output.mint)
                    - closing_fees(scope, destination),
            )
        };
        let got = moved().or_else(reported).and_then(|got| u64::try_from(got).ok());

        Ok(RouteSummary {
            trader: Some(scope.key(scope.account(USER)?)?.pubkey),
            input,
            input_amount: paid,
            output,
            output_amount: got.ok_or(Failure::UnresolvedRoute("output"))?,
            is_fully_covered: is_fully_covered(scope.call, legs.len()),
        })
    }
}

/// Older routes announce each leg, and newer ones all together.
fn legs<'a>(scope: &'a Scope<'_>) -> Vec<Leg<'a>> {
    let leg = |event: Record<'a>| {
        let mints = [event.key("input_mint")?, event.key("output_mint")?];
        Some(Leg { mints, amounts: [event.number("input_amount")?, event.number("output_amount")?] })
    };
    let events = scope.events.iter().map(|event| event.record());
    events
        .flat_map(|event| event.list("swap_events").into_iter().flatten().chain([event]))
        .filter_map(leg)
        .collect()
}

fn token(
    scope: &Scope<'_>,
    reported: Option<&[u8; 32]>,
    account: u8,
    mint_name: &'static str,
) -> Option<Token> {
    let movement = scope.movements.iter().find(|movement| movement.effect_on(account) != 0);
    let held =
        scope.tokens.moved(movement, movement.map_or([account; 2], |movement| [movement.from, movement.to]));
    match (reported, held) {
        (Some(mint), Some(held)) if mint == held.mint.as_bytes() => Some(held),
        (Some(mint), _) => Some(scope.tokens.of_mint(&Pubkey::from(*mint))),
        (None, Some(held)) => Some(held),
        (None, None) => Some(scope.tokens.of_mint(&scope.key(scope.account(mint_name).ok()?).ok()?.pubkey)),
    }
}

/// The route's movements, if they tell all that happened to `account`.
///
/// They do not when a leg trades native SOL, for which the account is closed, synced or unwrapped.
fn shown<'s, 'a>(scope: &'s Scope<'a>, account: u8) -> Option<&'s [Movement<'a>]> {
    let mut instructions = scope.under.iter().flat_map(token_instructions);
    let is_native =
        instructions.any(|each| matches!(each, ([first, ..], [9 | 17 | 45, ..]) if *first == account));
    let is_touched =
        scope.movements.iter().any(|movement| movement.from == account || movement.to == account);
    (scope.is_exact && is_touched && !is_native).then_some(&scope.movements)
}

fn paid(scope: &Scope<'_>, source: u8, is_circular: bool, offered: Option<i128>) -> Option<i128> {
    let movements = shown(scope, source)?;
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
fn reported_gain(legs: &[Leg<'_>], mint: &Pubkey) -> Option<i128> {
    let side = |leg: &Leg<'_>, side: usize| {
        i128::from(leg.amounts[side]) * i128::from(leg.mints[side] == mint.as_bytes())
    };
    (!legs.is_empty()).then(|| legs.iter().map(|leg| side(leg, 1) - side(leg, 0)).sum())
}

/// What the aggregator itself takes out of `destination` after the last leg.
fn closing_fees(scope: &Scope<'_>, destination: u8) -> i128 {
    let depth = scope.call.path().depth() + 1;
    let closing = scope.movements.iter().rev().take_while(|movement| movement.call.path.depth() == depth);
    closing.map(|movement| -movement.effect_on(destination).min(0)).sum()
}

/// `reported` counts the legs in the events. Without events, a leg is a callee that moves tokens.
fn is_fully_covered(route: Call<'_>, reported: usize) -> bool {
    let is_covered = |callee: &Instruction| {
        programs::form_of(callee).is_some_and(|form| !matches!(form.action, Action::Route(_)))
    };
    let covered = route.children().filter(|callee| is_covered(callee.instruction())).count();
    if reported > 0 {
        return covered >= reported;
    }
    let is_leg = |callee: &Call<'_>| {
        !is_token_program(callee.program_id()) && !movements(calls_under(*callee).0).is_empty()
    };
    covered > 0 && route.children().filter(is_leg).all(|leg| is_covered(leg.instruction()))
}
