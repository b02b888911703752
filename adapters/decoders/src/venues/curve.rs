//! Swaps against Pump.fun's bonding curve, which holds SOL as lamports and pays it out without a call.

use kb_sol_engine::internal::{Evidence, Token, Trade, WRAPPED_SOL};
use kb_sol_engine::{BalanceKind, Instruction, Pubkey};

use super::events::Event;
use super::failure::Failure;
use super::layout::Record;
use super::movement::{Movement, is_under, net_flow, payments};
use super::scope::{Scope, Side, difference};
use super::tokens::SOL;
use super::transfer_fee::gain;

#[derive(Clone, Copy)]
pub(super) struct Curve {
    pub(super) is_buy: bool,
    /// The names of the coin's mint, the curve's token account and the trader's.
    pub(super) coin: [&'static str; 3],
    /// The same for the quote, in the instructions that allow another than SOL.
    pub(super) quote: Option<[&'static str; 3]>,
}

/// What the calls show of one side. Each amount is `None` if they do not show it.
struct Seen {
    token: Token,
    moved: Option<u64>,
    traded: Option<u64>,
}

impl Curve {
    pub(super) fn trade(self, scope: &Scope<'_>) -> Result<Trade, Failure> {
        let (curve, user) = (scope.account("bonding_curve")?, scope.account("user")?);
        let event = scope.events.first().map(Event::record);
        let coin = tokens(scope, self.coin, !self.is_buy)?;
        let quote_mint = self.quote_mint(scope, event)?;
        let reported_quote = event
            .and_then(|event| event.number(if quote_mint.is_some() { "quote_amount" } else { "sol_amount" }));
        let quote = match (quote_mint, self.quote) {
            (Some(_), Some(names)) => tokens(scope, names, self.is_buy)?,
            (Some(mint), None) => Seen { token: scope.tokens.of_mint(&mint), moved: None, traded: None },
            (None, _) if self.is_buy => lamports_paid(scope, user, curve, reported_quote),
            (None, _) => Seen { token: SOL, moved: None, traded: None },
        };

        let reported_coins = event.and_then(|event| event.number("token_amount"));
        let coins = reported_coins.or(coin.moved).ok_or(Failure::UnresolvedSwap("amount of the coin"))?;
        let moved_quote = || match self.quote {
            _ if self.is_buy => quote.moved,
            // A sale's fees are paid out of its price.
            Some([_, vault, _]) if quote_mint.is_some() => {
                quote.moved.and(u64::try_from(-net_flow(&scope.movements, scope.account(vault).ok()?)).ok())
            }
            _ => lamports_lost(scope, curve),
        };
        let price = reported_quote.or_else(moved_quote);
        let price = price.ok_or(Failure::UnresolvedSwap("amount of the quote"))?;

        let mut differences = Vec::new();
        let evidence = match event {
            None => Evidence::Transfers,
            Some(_) if coin.moved.or(quote.moved).is_none() => Evidence::Event,
            Some(_) => {
                differences.extend(difference("coin", coins, coin.moved));
                if self.is_buy {
                    differences.extend(difference("quote", price, quote.moved));
                }
                Evidence::Both
            }
        };

        let with_fees = event
            .and_then(fees)
            .and_then(|fees| if self.is_buy { price.checked_add(fees) } else { price.checked_sub(fees) });
        // The lamports that a buyer sends may also be rent for the program's accounts.
        let traded =
            if quote_mint.is_some() { quote.traded.or(with_fees) } else { with_fees.or(quote.traded) };
        let coin = Side { token: coin.token, amount: coins, traded: coin.traded };
        let quote = Side { token: quote.token, amount: price, traded };
        scope.trade(
            [curve, user],
            if self.is_buy { [quote, coin] } else { [coin, quote] },
            evidence,
            &differences,
        )
    }

    /// The quote's mint, unless it is SOL.
    fn quote_mint(self, scope: &Scope<'_>, event: Option<Record<'_>>) -> Result<Option<Pubkey>, Failure> {
        let named = match (event, self.quote) {
            (Some(event), _) => event.key("quote_mint"),
            (None, Some([mint, ..])) => Some(scope.key(scope.account(mint)?)?.pubkey.as_bytes()),
            (None, None) => None,
        };
        Ok(named
            .filter(|mint| **mint != [0; 32] && *mint != WRAPPED_SOL.as_bytes())
            .copied()
            .map(Pubkey::from))
    }
}

/// Events gave no fee before the creator's fee was introduced.
fn fees(event: Record<'_>) -> Option<u64> {
    let mut later = ["creator_fee", "cashback"].into_iter().filter_map(|name| event.number(name));
    later.try_fold(event.number("fee")?, u64::checked_add)
}

fn tokens(scope: &Scope<'_>, names: [&'static str; 3], is_input: bool) -> Result<Seen, Failure> {
    let [mint, vault, holder] = names.map(|name| scope.account(name));
    let (mint, vault, holder) = (&scope.key(mint?)?.pubkey, vault?, holder?);
    let ends = if is_input { [holder, vault] } else { [vault, holder] };
    let transfer = scope.movements.iter().find(|movement| [movement.from, movement.to] == ends);
    let traded = match transfer {
        Some(_) if !scope.is_exact => None,
        Some(_) if is_input => Some(-net_flow(&scope.movements, holder)),
        Some(_) => gain(scope.call.bundle(), &scope.movements, holder, None),
        None => None,
    };
    let mut token = scope.tokens.of_mint(mint);
    if let Some(Movement { call, decimals, .. }) = transfer {
        token = Token { decimals: decimals.or(token.decimals), program: Some(call.program_id), ..token };
    }
    let traded = traded.and_then(|amount| u64::try_from(amount).ok());
    Ok(Seen { token, moved: transfer.map(|transfer| transfer.amount), traded })
}

fn lamports_paid(scope: &Scope<'_>, user: u8, curve: u8, reported: Option<u64>) -> Seen {
    let to_curve =
        || payments(scope.under, user).filter(|(to, _)| *to == curve).map(|(_, lamports)| lamports);
    // Rent for a curve that grows is paid before the price.
    let moved = to_curve().find(|lamports| Some(*lamports) == reported).or_else(|| to_curve().last());
    let all = payments(scope.under, user).try_fold(0, |sum: u64, (_, lamports)| sum.checked_add(lamports));
    Seen { token: SOL, moved, traded: all.filter(|_| scope.is_exact && moved.is_some()) }
}

/// What the curve's balance fell by, if no other call can have changed it.
fn lamports_lost(scope: &Scope<'_>, curve: u8) -> Option<u64> {
    let (bundle, sale) = (scope.call.bundle(), scope.call.instruction());
    let is_apart =
        |call: &&Instruction| call.path != sale.path && !is_under(call, sale) && !is_under(sale, call);
    let is_shared =
        bundle.instructions.iter().filter(is_apart).any(|call| call.account_indexes.contains(&curve));
    let mut changes = bundle.balance_changes.iter();
    let change =
        changes.find(|change| change.kind == BalanceKind::Native && change.account_index == curve)?;
    u64::try_from(-change.delta).ok().filter(|_| !is_shared)
}
