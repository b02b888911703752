//! JupiterZ, where a market maker and a taker both sign and pay each other. Either may use native SOL.

use kb_sol_engine::materialize::{Evidence, Leg};
use kb_sol_engine::token::{SOL, payments};

use super::context::{SwapContext, TradeSide};
use super::error::SwapError;

/// The maker stands for the pool. The program refuses tokens that have a transfer fee.
pub(super) fn fill(context: &SwapContext<'_>) -> Result<Leg, SwapError> {
    let (taker, maker) = (context.account("taker")?, context.account("maker")?);
    let input = ["taker_input_mint_token_account", "maker_input_mint_token_account"];
    let output = ["maker_output_mint_token_account", "taker_output_mint_token_account"];
    let sides =
        [side(context, [taker, maker], input, "input")?, side(context, [maker, taker], output, "output")?];
    context.leg([maker, taker], sides, Evidence::Transfers, &[])
}

/// What one wallet pays the other. A wallet that uses native SOL gives the program in place of its token account.
fn side(
    context: &SwapContext<'_>,
    [sender, recipient]: [u8; 2],
    [source, destination]: [&'static str; 2],
    name: &'static str,
) -> Result<TradeSide, SwapError> {
    let (source, destination) = (context.account(source)?, context.account(destination)?);
    let (token, amount) = match context.movements.iter().find(|movement| movement.from == source) {
        Some(transfer) => (context.token_of(transfer).ok_or(SwapError::UnknownMint(name))?, transfer.amount),
        None => {
            let payment =
                payments(context.under, sender).find(|(to, _)| [recipient, destination].contains(to));
            (SOL, payment.ok_or(SwapError::UnresolvedSwap(name))?.1)
        }
    };
    Ok(TradeSide { token, amount, traded: Some(amount) })
}
