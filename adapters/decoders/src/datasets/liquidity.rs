//! The dataset of liquidity events. Amounts are the transfers into and out of a pool's vaults under its instruction.

use kb_sol_engine::materialize::{Dataset, Derived, LiquidityEvent, LiquidityKind, Pair, QUOTES, Token};
use kb_sol_engine::token::{Movement, Tokens, gain, movements, net_flow};
use kb_sol_engine::{Call, Diagnostic, ExtractionBundle};

use super::instructions::{Declared, has_inner_calls_recorded, key};
use super::pool_programs::{ALL, Action, PUMP_SWAP, Shape};
use crate::layout::Reader;
use crate::venues::calls_under;

pub(super) struct LiquidityEvents;

impl Dataset for LiquidityEvents {
    type Row = LiquidityEvent;

    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, transaction: &Derived) -> Result<Vec<LiquidityEvent>, Diagnostic> {
        ALL.rows(transaction, |call, declared, args| events(transaction, call, declared, args))
    }
}

/// One of a pool's two tokens.
#[derive(Clone, Copy, Default)]
struct Side {
    token: Option<Token>,
    /// What its vault gained.
    change: i128,
}

fn events(
    transaction: &Derived,
    call: Call<'_>,
    declared: &Declared<Shape>,
    mut args: Reader<'_>,
) -> Option<Vec<LiquidityEvent>> {
    let at = declared.shape;
    let are_amounts_known = has_inner_calls_recorded(transaction) && at.action != Action::CreateFunded;
    let kinds: &[_] = match at.action {
        Action::Create | Action::CreateFunded => &[LiquidityKind::Create],
        Action::Add => &[LiquidityKind::Add],
        Action::RemoveOrClaim if args.array().ok()? == [0; 16] => &[],
        Action::Remove | Action::RemoveOrClaim => &[LiquidityKind::Remove],
        Action::Rebalance if are_amounts_known => &[LiquidityKind::Remove, LiquidityKind::Add],
        Action::Rebalance => &[],
    };
    let (pool, provider) = (key(call, at.pool)?, key(call, at.provider)?);
    let sides = [side(transaction, call, at, 0)?, side(transaction, call, at, 1)?];
    let [base, quote] = as_base_and_quote(sides, declared.surface == PUMP_SWAP);

    let event = |&kind: &LiquidityKind| {
        let mut event =
            LiquidityEvent::new(call, transaction.context, kind, declared.surface, pool, provider);
        let columns = |Side { token, change }: Side| {
            let moved = if kind == LiquidityKind::Remove { -change } else { change };
            let amount = u64::try_from(moved.max(0)).ok().filter(|_| are_amounts_known);
            (token.map(|token| token.mint), token.and_then(|token| token.decimals), amount)
        };
        event.position = at.position.and_then(|position| key(call, position));
        (event.base_mint, event.base_decimals, event.base_amount) = columns(base);
        (event.quote_mint, event.quote_decimals, event.quote_amount) = columns(quote);
        let is_empty = [event.base_amount, event.quote_amount] == [Some(0); 2];
        (kind == LiquidityKind::Create || !is_empty).then_some(event)
    };
    Some(kinds.iter().filter_map(event).collect())
}

fn side(transaction: &Derived, call: Call<'_>, at: Shape, which: usize) -> Option<Side> {
    let (under, _) = calls_under(call);
    let tokens = Tokens::as_of(
        &transaction.bundle,
        under.last().unwrap_or(call.instruction()),
        &transaction.token_accounts,
    );
    let declared = match at.mints[which] {
        Some(position) => Some(tokens.of_mint(&key(call, position)?)),
        None => None,
    };
    let Some(position) = at.vaults[which] else { return Some(Side { token: declared, change: 0 }) };
    let vault = call.account(position)?.account_index;
    let mut own = movements(under);
    // Raydium's AMM v4 also settles its orders into the vaults when it pays a withdrawal.
    own.retain(|movement| match at.action {
        Action::Remove | Action::RemoveOrClaim => movement.from == vault,
        _ => [movement.from, movement.to].contains(&vault),
    });
    let token = match declared {
        Some(token) => Some(Token {
            decimals: token.decimals.or_else(|| own.iter().find_map(|one| one.decimals)),
            ..token
        }),
        None => tokens.moved(own.first(), own.first().map_or([vault; 2], |first| [first.from, first.to])),
    };
    Some(Side { token, change: change(&transaction.bundle, &own, vault) })
}

/// Where the transaction does not show a Token-2022 fee, the amount is as sent.
fn change(bundle: &ExtractionBundle, own: &[Movement<'_>], vault: u8) -> i128 {
    gain(bundle, own, vault, None).unwrap_or_else(|| net_flow(own, vault))
}

/// As in the pool's trades. A mint that stands alone is the quote if it is a usual one.
fn as_base_and_quote([first, second]: [Side; 2], is_second_the_quote: bool) -> [Side; 2] {
    let is_usual = |token: Token| QUOTES.iter().any(|(_, quote)| *quote == token.mint);
    let is_reversed = match (first.token, second.token) {
        (Some(a), Some(b)) => {
            Pair::of([a.mint, b.mint], is_second_the_quote.then_some(b.mint)).base_mint != a.mint
        }
        (Some(only), None) => is_usual(only),
        (None, only) => only.is_some_and(|only| !is_usual(only)),
    };
    if is_reversed { [second, first] } else { [first, second] }
}
