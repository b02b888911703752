//! A small, made-up market with something for every page of the explorer.

use std::ops::Range;

use crate::builder::Tx;
use crate::launches::pump_create;
use crate::script::Mint;
use crate::swaps::Swap;

/// The name of a coin that would run a script, and turn the text after it around, if it were taken for markup.
pub const HOSTILE_NAME: &str = "<img src=x onerror=alert(1)>\u{202e}\"</title>";

/// The number of the first transaction, and its slot.
const FIRST: u32 = 5_000;
const FIRST_TIME: u32 = 1_768_482_000;
/// The coins that the first transactions launch: each one's mint, name and symbol.
const COINS: [[&str; 3]; 3] =
    [["moon", "Moon Coin", "MOON"], ["hostile", HOSTILE_NAME, "<b>x</b>"], ["fake", "USD Coin", "USDC"]];

/// Three transactions share each slot, and a slot lasts half a minute. After the launches, `alice`, `bob` and `carol`
/// swap `moon` for SOL in `moon_pool`, and SOL for USDC in `sol_pool`. Some swaps are routed, and some fail.
pub fn transactions(numbers: Range<u32>) -> Vec<Tx> {
    let dated = |n: u32| {
        let tx = transaction(n).with("/slot", FIRST + n / 3).with("/blockTime", FIRST_TIME + n / 3 * 30);
        tx.with("/transactionIndex", n % 3)
    };
    numbers.map(dated).collect()
}

/// The same as lines that `ingest` reads.
pub fn lines(numbers: Range<u32>) -> String {
    transactions(numbers).iter().map(|tx| tx.json() + "\n").collect()
}

fn transaction(n: u32) -> Tx {
    if let Some([mint, name, symbol]) = COINS.get(n as usize) {
        return pump_create(mint, name, symbol).finish(FIRST + n);
    }
    let sol = Mint::new("So11111111111111111111111111111111111111112", 9);
    let usdc = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);
    let lamports = u64::from(n * 37 % 23 + 2) * 1_000_000_000;
    let drift = 1000 + u64::from(n * 13 % 29 + (n % 80).abs_diff(40) * 4);
    let (pool, other) = match n % 4 {
        3 => ("sol_pool", (usdc, lamports / 1000 * 140 * (10_000 + drift % 50) / 10_000)),
        _ => ("moon_pool", (Mint::new("moon", 6), lamports * 40_000 / drift)),
    };
    let (input, output) = if n % 5 < 3 { ((sol, lamports), other) } else { (other, (sol, lamports)) };
    let swap = Swap { pool, trader: ["alice", "bob", "carol"][n as usize % 3], input, output };
    match n % 14 {
        4 | 11 => swap.routed(FIRST + n),
        6 => swap.direct(FIRST + n).failing_at(0),
        _ => swap.direct(FIRST + n),
    }
}
