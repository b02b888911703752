//! Swaps against Pump.fun's bonding curve, which holds SOL as lamports and pays it out without a call.

use kb_sol_engine::materialize::{Evidence, Leg, Token, WRAPPED_SOL};
use kb_sol_engine::token::{Movement, SOL, gain, is_under, net_flow, payments};
use kb_sol_engine::{BalanceKind, Instruction, Pubkey};

use super::context::{SwapContext, TradeSide, difference};
use super::error::SwapError;
use super::events::EmittedEvent;
use super::fees::Fees;
use super::record::{Record, ZERO_KEY};
use super::swap_kind::CurveAccounts;

/// A swap on one curve. Its accounts are those of [`CurveAccounts`], as positions among the transaction's keys.
pub(super) struct CurveSwap<'a> {
    pub(super) is_buy: bool,
    pub(super) keeps_fees: bool,
    pub(super) curve: u8,
    pub(super) coin: [u8; 3],
    pub(super) quote: Option<[u8; 3]>,
    /// Its `TradeEvent`, and then the event of what a buy took beyond the curve's end.
    pub(super) events: &'a [EmittedEvent<'a>],
}

/// What the calls show of one side. Each amount is `None` if they do not show it.
struct ObservedSide {
    token: Token,
    moved: Option<u64>,
    traded: Option<u64>,
}

pub(super) fn declared(context: &SwapContext<'_>, accounts: CurveAccounts) -> Result<Leg, SwapError> {
    let CurveAccounts { is_buy, keeps_fees, coin, quote } = accounts;
    let locate = |[mint, vault, holder]: [&'static str; 3]| {
        Ok([context.account(mint)?, context.account(vault)?, context.account(holder)?])
    };
    let (curve, coin, quote) =
        (context.account("bonding_curve")?, locate(coin)?, quote.map(locate).transpose()?);
    CurveSwap { is_buy, keeps_fees, curve, coin, quote, events: &context.events }.leg(context)
}

impl CurveSwap<'_> {
    pub(super) fn leg(&self, context: &SwapContext<'_>) -> Result<Leg, SwapError> {
        let (curve, user) = (self.curve, context.account("user")?);
        let event = self.events.first().map(EmittedEvent::record);
        let coin = tokens(context, self.coin, !self.is_buy)?;
        let quote_mint = self.quote_mint(context, event)?;
        let reported_quote =
            self.reported(if quote_mint.is_some() { "quote_amount" } else { "sol_amount" }, "quote_in");
        let quote = match (quote_mint, self.quote) {
            (Some(_), Some(accounts)) => tokens(context, accounts, self.is_buy)?,
            (Some(mint), None) => {
                ObservedSide { token: context.tokens.of_mint(&mint), moved: None, traded: None }
            }
            (None, _) if self.is_buy => self.lamports_paid(context, user, reported_quote),
            (None, _) => ObservedSide { token: SOL, moved: None, traded: None },
        };

        let reported_coins = self.reported("token_amount", "base_out");
        let coins = reported_coins.or(coin.moved).ok_or(SwapError::UnresolvedSwap("amount of the coin"))?;
        let moved_quote = || match self.quote {
            _ if self.keeps_fees => None,
            _ if self.is_buy => quote.moved,
            // A sale's fees are paid out of its price.
            Some([_, vault, _]) if quote_mint.is_some() => {
                quote.moved.and(u64::try_from(-net_flow(&context.movements, vault)).ok())
            }
            _ => lamports_lost(context, curve),
        };
        let price = reported_quote.or_else(moved_quote);
        let price = price.ok_or(SwapError::UnresolvedSwap("amount of the quote"))?;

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

        let total =
            |names| event.and_then(|_| sum(self.events.iter().map(|event| event.record().sum(names))));
        // Events gave no fee before the creator's fee was introduced. Cashback is that fee, kept for the trader.
        let (protocol_fee, fees) = (total("fee"), total("fee creator_fee cashback"));
        let with_fees =
            fees.and_then(|fees| if self.is_buy { price.checked_add(fees) } else { price.checked_sub(fees) });
        // The lamports that a buyer sends may also be rent for the program's accounts.
        let traded =
            if quote_mint.is_some() { quote.traded.or(with_fees) } else { with_fees.or(quote.traded) };
        let coin = TradeSide { token: coin.token, amount: coins, traded: coin.traded };
        let quote = TradeSide { token: quote.token, amount: price, traded };
        let quote_mint = quote.token.mint;
        let sides = if self.is_buy { [quote, coin] } else { [coin, quote] };
        let mut leg = context.leg([curve, user], sides, evidence, &differences)?;
        leg.quote_mint = Some(quote_mint);
        if let Some((protocol, all)) = protocol_fee.zip(fees) {
            let fees = Fees::new([0, protocol, all - protocol].map(Some), self.is_buy);
            Fees { apart: all, ..fees }.apply(&mut leg);
        }
        // A buy that goes past the curve's end leaves no curve.
        if let [event] = self.events {
            let quote = if quote_mint == WRAPPED_SOL { "real_sol_reserves" } else { "real_quote_reserves" };
            let [coin, quote] = ["real_token_reserves", quote].map(|name| event.record().number(name));
            (leg.input_reserve, leg.output_reserve) = if self.is_buy { (quote, coin) } else { (coin, quote) };
        }
        Ok(leg)
    }

    /// An amount of the trade's event, plus the part that was bought past the curve's end.
    fn reported(&self, on_curve: &str, beyond: &str) -> Option<u64> {
        let (first, later) = self.events.split_first()?;
        let later = later.iter().filter_map(|event| event.record().number(beyond));
        sum(later.map(Some).chain([first.record().number(on_curve)]))
    }

    /// The quote's mint, unless it is SOL.
    fn quote_mint(
        &self,
        context: &SwapContext<'_>,
        event: Option<Record<'_>>,
    ) -> Result<Option<Pubkey>, SwapError> {
        let named = match (event, self.quote) {
            (Some(event), _) => event.key("quote_mint"),
            (None, Some([mint, ..])) => Some(context.key(mint)?.pubkey),
            (None, None) => None,
        };
        Ok(named.filter(|mint| ![ZERO_KEY, WRAPPED_SOL].contains(mint)))
    }

    fn lamports_paid(&self, context: &SwapContext<'_>, user: u8, reported: Option<u64>) -> ObservedSide {
        let paid = || payments(context.under, user);
        let to_curve = || paid().filter(|(to, _)| *to == self.curve).map(|(_, lamports)| lamports);
        let moved = match to_curve().last() {
            Some(_) if self.keeps_fees => sum(to_curve().map(Some)),
            // Rent for a curve that grows is paid before the price.
            last => to_curve().find(|lamports| Some(*lamports) == reported).or(last),
        };
        let all = sum(paid().map(|(_, lamports)| Some(lamports)));
        ObservedSide { token: SOL, moved, traded: all.filter(|_| context.is_exact && moved.is_some()) }
    }
}

fn sum(mut amounts: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    amounts.try_fold(0, |sum: u64, amount| sum.checked_add(amount?))
}

fn tokens(
    context: &SwapContext<'_>,
    [mint, vault, holder]: [u8; 3],
    is_input: bool,
) -> Result<ObservedSide, SwapError> {
    let mint = &context.key(mint)?.pubkey;
    let ends = if is_input { [holder, vault] } else { [vault, holder] };
    let transfers = || context.movements.iter().filter(|movement| [movement.from, movement.to] == ends);
    let transfer = transfers().next();
    // A buy that goes past the curve's end has two parts.
    let moved = transfer.and(sum(transfers().map(|part| Some(part.amount))));
    let traded = match transfer {
        Some(_) if !context.is_exact => None,
        Some(_) if is_input => Some(-net_flow(&context.movements, holder)),
        Some(_) => gain(context.call.bundle(), &context.movements, holder, None),
        None => None,
    };
    let mut token = context.tokens.of_mint(mint);
    if let Some(Movement { call, decimals, .. }) = transfer {
        token = Token { decimals: decimals.or(token.decimals), program: Some(call.program_id), ..token };
    }
    let traded = traded.and_then(|amount| u64::try_from(amount).ok());
    Ok(ObservedSide { token, moved, traded })
}

/// What the curve's balance fell by, if no other call can have changed it.
fn lamports_lost(context: &SwapContext<'_>, curve: u8) -> Option<u64> {
    let (bundle, sale) = (context.call.bundle(), context.call.instruction());
    let is_apart =
        |call: &&Instruction| call.path != sale.path && !is_under(call, sale) && !is_under(sale, call);
    let is_shared =
        bundle.instructions.iter().filter(is_apart).any(|call| call.account_indexes.contains(&curve));
    let mut changes = bundle.balance_changes.iter();
    let change =
        changes.find(|change| change.kind == BalanceKind::Native && change.account_index == curve)?;
    u64::try_from(-change.delta).ok().filter(|_| !is_shared)
}
