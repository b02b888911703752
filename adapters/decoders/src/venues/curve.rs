//! Swaps against Pump.fun's bonding curve, which holds SOL as lamports and pays it out without a call.

use kb_sol_engine::internal::{Evidence, Leg, Token, WRAPPED_SOL};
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
    /// Whether the fees stay on the curve, so that the transfers do not show the price.
    pub(super) keeps_fees: bool,
    /// The names of the coin's mint, the curve's token account and the trader's.
    pub(super) coin: [&'static str; 3],
    /// The same for the quote, in the instructions that allow another than SOL.
    pub(super) quote: Option<[&'static str; 3]>,
}

/// A swap on one curve. Its accounts are those of [`Curve`], as positions among the transaction's keys.
pub(super) struct Fill<'a> {
    pub(super) is_buy: bool,
    pub(super) keeps_fees: bool,
    pub(super) curve: u8,
    pub(super) coin: [u8; 3],
    pub(super) quote: Option<[u8; 3]>,
    /// Its `TradeEvent`, and then the event of what a buy took beyond the curve's end.
    pub(super) events: &'a [Event<'a>],
}

/// What the calls show of one side. Each amount is `None` if they do not show it.
struct Seen {
    token: Token,
    moved: Option<u64>,
    traded: Option<u64>,
}

impl Curve {
    pub(super) fn trade(self, scope: &Scope<'_>) -> Result<Leg, Failure> {
        let Self { is_buy, keeps_fees, coin, quote } = self;
        let locate = |[mint, vault, holder]: [&'static str; 3]| {
            Ok([scope.account(mint)?, scope.account(vault)?, scope.account(holder)?])
        };
        let (curve, coin, quote) =
            (scope.account("bonding_curve")?, locate(coin)?, quote.map(locate).transpose()?);
        Fill { is_buy, keeps_fees, curve, coin, quote, events: &scope.events }.trade(scope)
    }
}

impl Fill<'_> {
    pub(super) fn trade(&self, scope: &Scope<'_>) -> Result<Leg, Failure> {
        let (curve, user) = (self.curve, scope.account("user")?);
        let event = self.events.first().map(Event::record);
        let coin = tokens(scope, self.coin, !self.is_buy)?;
        let quote_mint = self.quote_mint(scope, event)?;
        let reported_quote =
            self.reported(if quote_mint.is_some() { "quote_amount" } else { "sol_amount" }, "quote_in");
        let quote = match (quote_mint, self.quote) {
            (Some(_), Some(accounts)) => tokens(scope, accounts, self.is_buy)?,
            (Some(mint), None) => Seen { token: scope.tokens.of_mint(&mint), moved: None, traded: None },
            (None, _) if self.is_buy => self.lamports_paid(scope, user, reported_quote),
            (None, _) => Seen { token: SOL, moved: None, traded: None },
        };

        let reported_coins = self.reported("token_amount", "base_out");
        let coins = reported_coins.or(coin.moved).ok_or(Failure::UnresolvedSwap("amount of the coin"))?;
        let moved_quote = || match self.quote {
            _ if self.keeps_fees => None,
            _ if self.is_buy => quote.moved,
            // A sale's fees are paid out of its price.
            Some([_, vault, _]) if quote_mint.is_some() => {
                quote.moved.and(u64::try_from(-net_flow(&scope.movements, vault)).ok())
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
                if self.is_buy && !(self.keeps_fees && quote.moved > Some(price)) {
                    differences.extend(difference("quote", price, quote.moved));
                }
                Evidence::Both
            }
        };

        let fees = event.and_then(|_| sum(self.events.iter().map(|event| fees(event.record()))));
        let with_fees =
            fees.and_then(|fees| if self.is_buy { price.checked_add(fees) } else { price.checked_sub(fees) });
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

    /// An amount of the trade's event, with the one that goes on from it past the curve's end.
    fn reported(&self, on_curve: &str, beyond: &str) -> Option<u64> {
        let (first, later) = self.events.split_first()?;
        let later = later.iter().filter_map(|event| event.record().number(beyond));
        sum(later.map(Some).chain([first.record().number(on_curve)]))
    }

    /// The quote's mint, unless it is SOL.
    fn quote_mint(&self, scope: &Scope<'_>, event: Option<Record<'_>>) -> Result<Option<Pubkey>, Failure> {
        let named = match (event, self.quote) {
            (Some(event), _) => event.key("quote_mint"),
            (None, Some([mint, ..])) => Some(scope.key(mint)?.pubkey.as_bytes()),
            (None, None) => None,
        };
        Ok(named
            .filter(|mint| **mint != [0; 32] && *mint != WRAPPED_SOL.as_bytes())
            .copied()
            .map(Pubkey::from))
    }

    fn lamports_paid(&self, scope: &Scope<'_>, user: u8, reported: Option<u64>) -> Seen {
        let paid = || payments(scope.under, user);
        let to_curve = || paid().filter(|(to, _)| *to == self.curve).map(|(_, lamports)| lamports);
        let moved = match to_curve().last() {
            Some(_) if self.keeps_fees => sum(to_curve().map(Some)),
            // Rent for a curve that grows is paid before the price.
            last => to_curve().find(|lamports| Some(*lamports) == reported).or(last),
        };
        let all = sum(paid().map(|(_, lamports)| Some(lamports)));
        Seen { token: SOL, moved, traded: all.filter(|_| scope.is_exact && moved.is_some()) }
    }
}

fn sum(mut amounts: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    amounts.try_fold(0, |sum: u64, amount| sum.checked_add(amount?))
}

/// Events gave no fee before the creator's fee was introduced.
fn fees(event: Record<'_>) -> Option<u64> {
    let mut later = ["creator_fee", "cashback"].into_iter().filter_map(|name| event.number(name));
    later.try_fold(event.number("fee")?, u64::checked_add)
}

fn tokens(scope: &Scope<'_>, [mint, vault, holder]: [u8; 3], is_input: bool) -> Result<Seen, Failure> {
    let mint = &scope.key(mint)?.pubkey;
    let ends = if is_input { [holder, vault] } else { [vault, holder] };
    let transfers = || scope.movements.iter().filter(|movement| [movement.from, movement.to] == ends);
    let transfer = transfers().next();
    // A buy that goes past the curve's end has two parts.
    let moved = transfer.and(sum(transfers().map(|part| Some(part.amount))));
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
    Ok(Seen { token, moved, traded })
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
