//! PumpSwap's swap through several pools and curves. It makes the hops in pools itself, and calls Pump.fun for
//! those on curves. A hop's tokens go straight to the next one's vault.

use kb_sol_engine::Call;
use kb_sol_engine::materialize::Leg;
use kb_sol_engine::token::Movement;

use super::context::SwapContext;
use super::curve::CurveSwap;
use super::error::SwapError;
use super::events::EmittedEvent;
use super::pools::Hop;
use super::swap_kind::Direction;

/// The five accounts that PumpSwap's instruction lists for a hop.
#[derive(Clone, Copy)]
struct HopAccounts {
    base_mint: u8,
    quote_mint: u8,
    pool: u8,
    base_vault: u8,
    quote_vault: u8,
}

const NO_HOP_ACCOUNTS: SwapError = SwapError::UnresolvedSwap("pool of a hop");

pub(super) fn in_pools(context: &SwapContext<'_>) -> Result<Vec<Leg>, SwapError> {
    let (user, rows) = (context.account("user")?, rows(context, context.call).ok_or(NO_HOP_ACCOUNTS)?);
    let mut legs = Vec::new();
    for row in rows {
        let pool = context.key(row.pool)?.pubkey;
        let Some(event) = context.events.iter().find(|event| event.record().key("pool") == Some(pool)) else {
            let mut others =
                context.under.iter().filter(|callee| callee.program_id != *context.call.program_id());
            if others.any(|callee| {
                context.find_swap(callee).is_some() && callee.account_indexes.contains(&row.pool)
            }) {
                continue;
            }
            return Err(SwapError::UnresolvedSwap("amounts of a hop"));
        };
        let is_buy = event.spec.name == "BuyEvent";
        let [input_vault, output_vault] = row.vaults(is_buy);
        let source = sender(context, input_vault);
        let destination = recipient(context, output_vault);
        let is_own = |movement: &&Movement<'_>| [source, output_vault].contains(&movement.from);
        let own: Vec<_> = context.movements.iter().filter(is_own).copied().collect();
        let flow = [source, input_vault, output_vault, destination];
        let direction = if is_buy { Direction::Buy } else { Direction::Sell };
        let hop = Hop { pool_and_user: [row.pool, user], flow, direction };
        legs.push(hop.leg(context, &own, event.amounts())?);
    }
    Ok(legs)
}

pub(super) fn on_curves(context: &SwapContext<'_>) -> Result<Vec<Leg>, SwapError> {
    let rows = context.call.parent().and_then(|swap| rows(context, swap)).ok_or(NO_HOP_ACCOUNTS)?;
    let fill = |events: &[EmittedEvent<'_>]| {
        let event = events[0].record();
        let is_traded =
            |row: &&HopAccounts| context.key(row.base_mint).ok().map(|key| key.pubkey) == event.key("mint");
        let (row, is_buy) = rows.iter().find(is_traded).zip(event.flag("is_buy")).ok_or(NO_HOP_ACCOUNTS)?;
        let [input_vault, output_vault] = row.vaults(is_buy);
        let (source, destination) = (sender(context, input_vault), recipient(context, output_vault));
        let (coin_holder, quote_holder) = if is_buy { (destination, source) } else { (source, destination) };
        let coin = [row.base_mint, row.base_vault, coin_holder];
        let quote = Some([row.quote_mint, row.quote_vault, quote_holder]);
        CurveSwap { is_buy, keeps_fees: true, curve: row.pool, coin, quote, events }.leg(context)
    };
    if context.events.is_empty() {
        return Err(SwapError::UnresolvedSwap("amounts of a hop"));
    }
    context.events.chunk_by(|_, next| next.spec.name != "TradeEvent").map(fill).collect()
}

fn rows(context: &SwapContext<'_>, swap: Call<'_>) -> Option<Vec<HopAccounts>> {
    let named = context.find_swap(swap.instruction())?.accounts.len();
    let (rows, _) = swap.instruction().account_indexes.get(named..)?.as_chunks();
    let row = |&[base_mint, quote_mint, pool, base_vault, quote_vault]: &[u8; 5]| HopAccounts {
        base_mint,
        quote_mint,
        pool,
        base_vault,
        quote_vault,
    };
    (!rows.is_empty()).then(|| rows.iter().map(row).collect())
}

impl HopAccounts {
    /// The vault of the input, and that of the output.
    fn vaults(&self, is_buy: bool) -> [u8; 2] {
        if is_buy { [self.quote_vault, self.base_vault] } else { [self.base_vault, self.quote_vault] }
    }
}

/// Who paid into `vault`. With nobody, it is the vault itself, which no transfer joins to itself.
fn sender(context: &SwapContext<'_>, vault: u8) -> u8 {
    context.movements.iter().find(|movement| movement.to == vault).map_or(vault, |movement| movement.from)
}

/// Who was paid from `vault`, apart from the fee.
fn recipient(context: &SwapContext<'_>, vault: u8) -> u8 {
    let fee_recipient = context.account("buyback_fee_recipient").ok();
    let mut payouts = context.movements.iter().filter(|movement| movement.from == vault);
    payouts.find(|payout| Some(payout.to) != fee_recipient).map_or(vault, |payout| payout.to)
}
