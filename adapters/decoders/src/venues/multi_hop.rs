//! PumpSwap's swap through several pools and curves. It makes the hops in pools itself, and calls Pump.fun for
//! those on curves. A hop's tokens go straight to the next one's vault.

use kb_sol_engine::Call;
use kb_sol_engine::internal::Leg;

use super::curve::Fill;
use super::events::Event;
use super::failure::Failure;
use super::movement::Movement;
use super::pools::{Direction, Hop};
use super::programs;
use super::scope::Scope;

/// The five accounts that PumpSwap's instruction lists for a hop.
#[derive(Clone, Copy)]
struct Row {
    base_mint: u8,
    quote_mint: u8,
    pool: u8,
    base_vault: u8,
    quote_vault: u8,
}

const UNLISTED: Failure = Failure::UnresolvedSwap("pool of a hop");

pub(super) fn in_pools(scope: &Scope<'_>) -> Result<Vec<Leg>, Failure> {
    let (user, rows) = (scope.account("user")?, rows(scope.call).ok_or(UNLISTED)?);
    let mut trades = Vec::new();
    for row in rows {
        let pool = scope.key(row.pool)?.pubkey.as_bytes();
        let Some(event) = scope.events.iter().find(|event| event.record().key("pool") == Some(pool)) else {
            let mut others = scope.under.iter().filter(|callee| callee.program_id != scope.program.id);
            if others.any(|callee| {
                programs::form_of(callee).is_some() && callee.account_indexes.contains(&row.pool)
            }) {
                continue;
            }
            return Err(Failure::UnresolvedSwap("amounts of a hop"));
        };
        let report = event.kind.reporter.and_then(|reporter| reporter(event.record()));
        let [input_vault, output_vault] = row.vaults(event.kind.name == "BuyEvent");
        let source = sender(scope, input_vault);
        let destination = recipient(scope, output_vault);
        let is_own = |movement: &&Movement<'_>| [source, output_vault].contains(&movement.from);
        let own: Vec<_> = scope.movements.iter().filter(is_own).copied().collect();
        let flow = [source, input_vault, output_vault, destination];
        let hop = Hop { pool_and_user: [row.pool, user], flow, direction: Direction::Fixed };
        trades.push(hop.cross(scope, &own, report)?);
    }
    Ok(trades)
}

pub(super) fn on_curves(scope: &Scope<'_>) -> Result<Vec<Leg>, Failure> {
    let rows = scope.call.parent().and_then(rows).ok_or(UNLISTED)?;
    let fill = |events: &[Event<'_>]| {
        let event = events[0].record();
        let is_traded =
            |row: &&Row| scope.key(row.base_mint).ok().map(|key| key.pubkey.as_bytes()) == event.key("mint");
        let (row, is_buy) = rows.iter().find(is_traded).zip(event.flag("is_buy")).ok_or(UNLISTED)?;
        let [input_vault, output_vault] = row.vaults(is_buy);
        let (source, destination) = (sender(scope, input_vault), recipient(scope, output_vault));
        let (coin_holder, quote_holder) = if is_buy { (destination, source) } else { (source, destination) };
        let coin = [row.base_mint, row.base_vault, coin_holder];
        let quote = Some([row.quote_mint, row.quote_vault, quote_holder]);
        Fill { is_buy, keeps_fees: true, curve: row.pool, coin, quote, events }.trade(scope)
    };
    if scope.events.is_empty() {
        return Err(Failure::UnresolvedSwap("amounts of a hop"));
    }
    scope.events.chunk_by(|_, next| next.kind.name != "TradeEvent").map(fill).collect()
}

fn rows(swap: Call<'_>) -> Option<Vec<Row>> {
    let named = programs::form_of(swap.instruction())?.accounts.len();
    let (rows, _) = swap.instruction().account_indexes.get(named..)?.as_chunks();
    let row = |&[base_mint, quote_mint, pool, base_vault, quote_vault]: &[u8; 5]| Row {
        base_mint,
        quote_mint,
        pool,
        base_vault,
        quote_vault,
    };
    (!rows.is_empty()).then(|| rows.iter().map(row).collect())
}

impl Row {
    /// The vault of the input, and that of the output.
    fn vaults(&self, is_buy: bool) -> [u8; 2] {
        if is_buy { [self.quote_vault, self.base_vault] } else { [self.base_vault, self.quote_vault] }
    }
}

/// Who paid into `vault`. With nobody, it is the vault itself, which no transfer joins to itself.
fn sender(scope: &Scope<'_>, vault: u8) -> u8 {
    scope.movements.iter().find(|movement| movement.to == vault).map_or(vault, |movement| movement.from)
}

/// Who was paid from `vault`, apart from the fee.
fn recipient(scope: &Scope<'_>, vault: u8) -> u8 {
    let fee_recipient = scope.account("buyback_fee_recipient").ok();
    let mut payouts = scope.movements.iter().filter(|movement| movement.from == vault);
    payouts.find(|payout| Some(payout.to) != fee_recipient).map_or(vault, |payout| payout.to)
}
