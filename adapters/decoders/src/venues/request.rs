//! What a swap's instruction asks for, read from its accounts and arguments alone, since it may not have run.

use kb_sol_engine::materialize::{SwapRequest, Token};
use kb_sol_engine::token::SOL;

use super::context::SwapContext;
use super::record::{Record, ZERO_KEY};
use super::swap_kind::{CurveAccounts, Direction, PoolAccounts, ROUTE_USER, SwapKind};

/// The names that venues give their arguments.
const AMOUNT_IN: &str =
    "amount_in in_amount base_amount_in quote_amount_in spendable_sol_in spendable_quote_in";
const MIN_OUT: &str = "minimum_amount_out minimum_out_amount min_amount_out amount_out_minimum min_tokens_out
    min_sol_output min_quote_amount_out min_base_amount_out";
const MAX_IN: &str = "max_amount_in max_in_amount maximum_amount_in max_quote_amount_in max_sol_cost";
const AMOUNT_OUT: &str = "amount_out out_amount base_amount_out";
/// The `swap_mode` of Meteora's `swap2` that fixes the output.
const EXACT_OUT_MODE: u64 = 2;

/// `None` for an instruction that need not be a swap.
pub(super) fn read(context: &SwapContext<'_>, kind: SwapKind, args: Record<'_>) -> Option<SwapRequest> {
    let named = |name| Some(context.key(context.account(name).ok()?).ok()?.pubkey);
    let held = |name| context.tokens.held_by(context.account(name).ok()?);
    // Anchor puts the program in the place of an account that is left out.
    let mint =
        |name| Some(context.tokens.of_mint(&named(name).filter(|key| key != context.call.program_id())?));
    let at = |position| Some(context.call.account(position)?.pubkey);
    let (user, pool, [input, output]) = match kind {
        SwapKind::Pools(pools) => {
            let (first, last) = (pools.first()?, pools.last()?);
            let flags = if pools.len() == 1 { ["a_to_b"; 2] } else { ["a_to_b_one", "a_to_b_two"] };
            let input = ends(context, first, args.flag(flags[0]))[0];
            (named(first.user), named(first.pool), [input, ends(context, last, args.flag(flags[1]))[1]])
        }
        SwapKind::Curve(CurveAccounts { is_buy, coin, quote, .. }) => {
            let quote = quote.filter(|[name, ..]| named(name) != Some(ZERO_KEY));
            let (coin, quote) = (mint(coin[0]), quote.map_or(Some(SOL), |[name, ..]| mint(name)));
            (named("user"), named("bonding_curve"), if is_buy { [quote, coin] } else { [coin, quote] })
        }
        SwapKind::Route(ends) => {
            let input = mint("source_mint").or_else(|| held(ends.source));
            (named(ROUTE_USER), None, [input, mint("destination_mint").or_else(|| held(ends.destination))])
        }
        SwapKind::ListedPools => (named("payer"), None, [held("input_token_account"), None]),
        SwapKind::PoolHops => (named("user"), None, [None; 2]),
        SwapKind::Exchange(parties) => (at(parties.user), at(parties.pool), [None; 2]),
        SwapKind::Quote => (at(0), None, [None; 2]),
        _ => return None,
    };
    let mut request = SwapRequest::default();
    (request.user_account, request.pool, request.input, request.output) = (user, pool, input, output);
    (request.amount_in, request.min_amount_out, request.is_exact_out) = limits(args);
    Some(request)
}

/// The tokens that go into and out of one pool. An account of the trader's may not exist yet, but the vaults do.
fn ends(context: &SwapContext<'_>, pool: &PoolAccounts, is_forward: Option<bool>) -> [Option<Token>; 2] {
    let [source, first, second, destination] =
        pool.flow.map(|name| context.tokens.held_by(context.account(name).ok()?));
    let other_than = |known: Option<Token>| {
        let is_other = |vault: &Token| known.is_some_and(|known| known.mint != vault.mint);
        [first, second].into_iter().flatten().find(is_other)
    };
    match (pool.direction, is_forward) {
        (Direction::Fixed | Direction::Buy | Direction::Sell, _) | (Direction::EitherWay, Some(true)) => {
            [first.or(source), second.or(destination)]
        }
        (Direction::EitherWay, Some(false)) => [second.or(destination), first.or(source)],
        (Direction::EitherVault | Direction::SellOrBuy, _) => {
            [source.or_else(|| other_than(destination)), destination.or_else(|| other_than(source))]
        }
        _ => [None; 2],
    }
}

/// The amount in or its most, the least out, and whether the output is the fixed one.
fn limits(args: Record<'_>) -> (Option<u64>, Option<u64>, bool) {
    let any = |names: &str| names.split_whitespace().find_map(|name| args.number(name));
    let slipped = |name, sign: i128| {
        let share = 10_000 + sign * i128::from(args.number("slippage_bps")?);
        u64::try_from(i128::from(args.number(name)?) * share.max(0) / 10_000).ok()
    };
    let max_in = any(MAX_IN).or_else(|| slipped("quoted_in_amount", 1));
    let is_exact_out = max_in.is_some()
        || args.flag("amount_specified_is_input").or(args.flag("is_base_input")) == Some(false)
        || args.number("swap_mode") == Some(EXACT_OUT_MODE);
    let (fixed, bound) = (any("amount amount_0"), any("other_amount_threshold amount_1"));
    match is_exact_out {
        true => (max_in.or(bound), any(AMOUNT_OUT).or(fixed), true),
        false => (
            any(AMOUNT_IN).or(fixed),
            any(MIN_OUT).or(bound).or_else(|| slipped("quoted_out_amount", -1)),
            false,
        ),
    }
}
