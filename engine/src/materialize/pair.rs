//! Which of two mints is priced in the other.

use serde::Serialize;

use super::{Leg, Token, WRAPPED_SOL};
use crate::Pubkey;

/// Circle's dollar.
pub const USDC: Pubkey = Pubkey::constant("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v");
/// Tether's dollar.
pub const USDT: Pubkey = Pubkey::constant("Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB");

/// Each of these is the quote against those after it, and against every other mint. Stored pairs depend on it.
const QUOTES: [Pubkey; 3] = [USDC, USDT, WRAPPED_SOL];

/// Two mints that are traded for each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Pair {
    /// What is bought and sold.
    pub base_mint: Pubkey,
    /// What it is priced in.
    pub quote_mint: Pubkey,
}

impl Pair {
    /// The pair of these mints, in either order. Where neither is a usual quote, the base is the first as text.
    pub fn of(a: Pubkey, b: Pubkey) -> Self {
        let rank = |mint: Pubkey| (QUOTES.iter().rev().position(|quote| *quote == mint), mint);
        let (base_mint, quote_mint) = if rank(a) <= rank(b) { (a, b) } else { (b, a) };
        Self { base_mint, quote_mint }
    }
}

text_enum! {
    /// What a trader did with the base.
    pub enum Side {
        /// Took it from the pool.
        Buy = "buy",
        /// Gave it to the pool.
        Sell = "sell",
    }
}

impl Side {
    /// The input and the output as base and quote.
    pub fn arrange<T>(self, input: T, output: T) -> (T, T) {
        if self == Self::Sell { (input, output) } else { (output, input) }
    }
}

impl Leg {
    /// Its pair.
    pub fn pair(&self) -> Pair {
        Pair::of(self.input.mint, self.output.mint)
    }

    /// Its side in that pair.
    pub fn side(&self) -> Side {
        if self.input.mint == self.pair().base_mint { Side::Sell } else { Side::Buy }
    }

    /// Whole quote tokens for one whole base token. There is none without both amounts and both decimals.
    pub fn price(&self) -> Option<f64> {
        let end =
            |token: Token, amount: u64| Some((i32::from(token.decimals?), amount)).filter(|_| amount > 0);
        let ((base_decimals, base), (quote_decimals, quote)) =
            self.side().arrange(end(self.input, self.input_amount)?, end(self.output, self.output_amount)?);
        // Powers of ten are exact and their reciprocals are not.
        let scale = |exponent: i32| 10f64.powi(exponent.max(0));
        let shift = base_decimals - quote_decimals;
        Some(quote as f64 * scale(shift) / (base as f64 * scale(-shift)))
    }
}
