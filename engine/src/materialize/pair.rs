//! Which of two mints is priced in the other.

use super::venue::WRAPPED_SOL;
use crate::Pubkey;

/// The usual quotes and their symbols: dollars, then SOL, then staked SOL. Each is the quote against those after it,
/// and against every other mint.
// Stored pairs depend on the order. Raise the version of `Candles` with any change, which turns them round.
// The view `kb_sol_catalog_quotes` repeats the list.
pub const QUOTES: &[(&str, Pubkey)] = &[
    ("USDC", Pubkey::constant("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v")),
    ("USDT", Pubkey::constant("Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB")),
    ("USD1", Pubkey::constant("USD1ttGY1N17NEEHLmELoaybftRBUSErhqYiQzvEmuB")),
    ("PYUSD", Pubkey::constant("2b1kV6DkPAnxd5ixfnxCpjxmKwqjjaYmCZfHsFu24GXo")),
    ("USDG", Pubkey::constant("2u1tszSeqZ3qBWF3uNGPFc8TzMk2tdiwknnRMWGWjGWH")),
    ("USDS", Pubkey::constant("USDSwr9ApdHk5bvJKMjzff41FfuX8bSxdKcR81vTwcA")),
    ("USDe", Pubkey::constant("DEkqHyPN7GMRJ5cArtQFAWefqbZb33Hyf6s5iCwjEonT")),
    ("SOL", WRAPPED_SOL),
    ("JitoSOL", Pubkey::constant("J1toso1uCk3RLmjorhTtrVwY9HJ7X8V9yYac6Y7kGCPn")),
    ("mSOL", Pubkey::constant("mSoLzYCxHdYgdzU16g5QSh3i5K3z3KZK7ytfqcJm7So")),
    ("JupSOL", Pubkey::constant("jupSoLaHXQiZZTSfEWMTRRgpnyFm8f6sZdosWBjx93v")),
    ("bSOL", Pubkey::constant("bSo13r4TkiE4KumL71LsHTPpL2euBYLFx6h9HP3piy1")),
    ("INF", Pubkey::constant("5oVNBeEEQvYi1cX3ir8Dx5n1P7pdxydbGF2X4TxVusJm")),
    ("hSOL", Pubkey::constant("he1iusmfkpAdwvxLNGV8Y1iSbj4rUy6yMhEA3fotn9A")),
    ("stSOL", Pubkey::constant("7dHbWXmci3dT8UFYWYZweBLXgycu7Y3iL6trKn1Y7ARj")),
];

/// Whether `mint` is one of the [`QUOTES`].
pub(crate) fn is_quote(mint: Pubkey) -> bool {
    QUOTES.iter().any(|(_, quote)| *quote == mint)
}

/// Two mints that are traded for each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pair {
    /// What is bought and sold.
    pub base_mint: Pubkey,
    /// What it is priced in.
    pub quote_mint: Pubkey,
}

impl Pair {
    /// The pair of two mints. Its quote is the first of [`QUOTES`] that it has, else the venue's own, else the mint
    /// that sorts last.
    pub fn of(mints: [Pubkey; 2], venue_quote: Option<Pubkey>) -> Self {
        let rank = |mint: Pubkey| {
            (QUOTES.iter().rev().position(|(_, quote)| *quote == mint), Some(mint) == venue_quote, mint)
        };
        let pair = Self { base_mint: mints[0], quote_mint: mints[1] };
        if rank(pair.base_mint) <= rank(pair.quote_mint) { pair } else { pair.inverted() }
    }

    /// The same mints, with the base as the quote.
    pub fn inverted(self) -> Self {
        Self { base_mint: self.quote_mint, quote_mint: self.base_mint }
    }

    /// The base, then the quote.
    pub fn mints(self) -> [Pubkey; 2] {
        [self.base_mint, self.quote_mint]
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
