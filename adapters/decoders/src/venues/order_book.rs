//! Orders that match on a book. A trade is the taker's side, summed over the makers that the instruction matched.

use kb_sol_engine::Call;
use kb_sol_engine::materialize::{Evidence, Leg, Token};

use super::context::{SwapContext, TradeSide};
use super::error::SwapError;
use super::events::EmittedEvent;
use super::exchange;
use super::fees::Fees;
use super::swap_kind::Parties;
use crate::anchor::anchor_discriminator;

/// What Phoenix's events say of an order, in lots. The quote has the fee in it for a buy, and out of it for a sale.
#[derive(Default)]
struct PhoenixFill {
    base: u64,
    quote: u64,
    fee: u64,
    /// Whether a part of the order stays on the book.
    rests: bool,
}

/// The size of a lot is in the market's account, so only the transfers give amounts. They are the fill's unless the
/// trader's deposits paid a part, or a part was paid in to rest on the book.
pub(super) fn phoenix(context: &SwapContext<'_>, parties: Parties) -> Result<Vec<Leg>, SwapError> {
    const BASE_VAULT: usize = 6;
    let Some(mut leg) = exchange::possible(context, parties)?.pop() else { return Ok(Vec::new()) };
    let Some(fill) = phoenix_fill(context) else { return Ok(vec![leg]) };
    let base_vault = context.account_at(BASE_VAULT, "base_vault")?;
    let is_buy = context.movements.iter().any(|movement| movement.from == base_vault);
    let (base, quote) =
        if is_buy { (leg.output_amount, leg.input_amount) } else { (leg.input_amount, leg.output_amount) };
    if fill.rests || base.checked_rem(fill.base) != Some(0) || quote.checked_rem(fill.quote) != Some(0) {
        return Ok(Vec::new());
    }
    leg.quote_mint = Some(if is_buy { leg.input.mint } else { leg.output.mint });
    Fees::new([Some(0), fill.fee.checked_mul(quote / fill.quote), Some(0)], is_buy).apply(&mut leg);
    Ok(vec![leg])
}

/// Phoenix sends its events to itself, packed after a header.
fn phoenix_fill(context: &SwapContext<'_>) -> Option<PhoenixFill> {
    const LOG: u8 = 15;
    const PLACE: u8 = 3;
    const FILL_SUMMARY: u8 = 6;
    /// The size of each event after its tag, by tag.
    const SIZES: [usize; 10] = [0, 91, 66, 42, 34, 58, 42, 10, 26, 58];

    let own = context.under.iter().filter(|callee| callee.program_id == *context.call.program_id());
    let mut fill = None;
    for mut data in own.filter_map(|callee| callee.data.strip_prefix(&[LOG])) {
        let fill = fill.get_or_insert_with(PhoenixFill::default);
        while let Some(&tag) = data.split_off_first() {
            let event = data.split_off(..*SIZES.get(usize::from(tag))?)?;
            let number = |at: usize| Some(u64::from_le_bytes(*event.get(at..)?.first_chunk()?));
            match tag {
                PLACE => fill.rests = true,
                FILL_SUMMARY => (fill.base, fill.quote, fill.fee) = (number(18)?, number(26)?, number(34)?),
                _ => {}
            }
        }
    }
    fill
}

/// Manifest logs each match, and takes no fee. One instruction may both buy and sell.
pub(super) fn manifest(context: &SwapContext<'_>, parties: Parties) -> Result<Vec<Leg>, SwapError> {
    let leg = |is_buy: bool| {
        let fills = context.events.iter().map(EmittedEvent::record);
        let fills = fills.filter(move |fill| fill.flag("taker_is_buy") == Some(is_buy));
        let first = fills.clone().next()?;
        let side = |mint, atoms| {
            let total = fills.clone().try_fold(0, |sum: u64, fill| sum.checked_add(fill.number(atoms)?));
            Some((context.tokens.of_mint(&first.key(mint)?), total?))
        };
        let sides = side("base_mint", "base_atoms").zip(side("quote_mint", "quote_atoms"));
        let sides = sides.ok_or(SwapError::UnresolvedSwap("amounts"));
        Some(sides.and_then(|sides| from_deposits(context, parties, is_buy, sides.into(), 0)))
    };
    [true, false].into_iter().filter_map(leg).collect()
}

/// OpenBook logs each order's total. Without an instruction that names both vaults, the mints are not known.
pub(super) fn open_book(context: &SwapContext<'_>, parties: Parties) -> Result<Vec<Leg>, SwapError> {
    if context.events.is_empty() {
        return Ok(Vec::new());
    }
    let market = context.account_at(parties.pool, "market")?;
    let calls = context.call.bundle().calls().filter(|other| other.program_id() == context.call.program_id());
    let tokens = calls
        .filter_map(|other| open_book_vaults(other, market))
        .find_map(|[base, quote]| context.tokens.held_by(base).zip(context.tokens.held_by(quote)));
    let Some((base, quote)) = tokens else { return Ok(Vec::new()) };
    let leg = |event: &EmittedEvent<'_>| {
        let number = |name| event.record().number(name).ok_or(SwapError::UnresolvedSwap("amounts"));
        let (paid, received) = (number("total_quantity_paid")?, number("total_quantity_received")?);
        let is_buy = number("side")? == 0;
        let amounts = if is_buy { [received, paid] } else { [paid, received] };
        from_deposits(context, parties, is_buy, [(base, amounts[0]), (quote, amounts[1])], number("fees")?)
    };
    context.events.iter().map(leg).collect()
}

/// The base's and the quote's vault, if `call` names those of `market`.
fn open_book_vaults(call: Call<'_>, market: u8) -> Option<[u8; 2]> {
    let layouts = [
        ("settle_funds", [3, 5, 6]),
        ("place_take_order", [2, 6, 7]),
        ("place_orders", [5, 10, 9]),
        ("cancel_all_and_place_orders", [5, 10, 9]),
    ];
    let (_, positions) = layouts
        .into_iter()
        .find(|(name, _)| call.data().starts_with(&anchor_discriminator("global", name)))?;
    let [own, base, quote] =
        positions.map(|position| call.instruction().account_indexes.get(position).copied());
    (own == Some(market)).then_some([base?, quote?])
}

/// A fill that changes the trader's deposits, and not the wallet. `fee` is in the quote.
fn from_deposits(
    context: &SwapContext<'_>,
    parties: Parties,
    is_buy: bool,
    [base, quote]: [(Token, u64); 2],
    fee: u64,
) -> Result<Leg, SwapError> {
    let sides = if is_buy { [quote, base] } else { [base, quote] };
    let sides = sides.map(|(token, amount)| TradeSide { token, amount, traded: None });
    let mut leg = context.leg(context.parties(parties)?, sides, Evidence::Event, &[])?;
    leg.quote_mint = Some(quote.0.mint);
    Fees::new([0, fee, 0].map(Some), is_buy).apply(&mut leg);
    Ok(leg)
}
