//! Whole transactions that hold one simple swap.
//!
//! ```
//! use kb_sol_testkit::script::Mint;
//! use kb_sol_testkit::swaps::Swap;
//!
//! let (input, output) = ((Mint::new("usdc", 6), 1_000), (Mint::new("coin", 9), 42));
//! let tx = Swap { pool: "pool", trader: "alice", input, output }.direct(1).with("/slot", 200);
//! assert_eq!(tx.0["meta"]["postTokenBalances"].as_array().unwrap().len(), 4);
//! ```

use crate::builder::Tx;
use crate::script::{Mint, Script, address_bytes, anchor, numbers};

/// Raydium CPMM, whose surface is `raydium_cpmm`.
pub const RAYDIUM_CPMM: &str = "CPMMoo8L3F4NbTegBCKVNunggL7H1ZpdTHKxQB5qKP1C";
/// Jupiter v6, whose surface is `jupiter_v6`.
pub const JUPITER: &str = "JUP6LkbZbjS1jKKwapdHNy74zcZ3tLUZoi5QNyVTaV4";

/// A swap on Raydium CPMM. A name that is no address stands for [`address`](crate::script::address)`(name)`.
#[derive(Debug, Clone, Copy)]
pub struct Swap<'a> {
    /// The pool.
    pub pool: &'a str,
    /// Who signs, and owns the two token accounts.
    pub trader: &'a str,
    /// What enters the pool.
    pub input: (Mint<'a>, u64),
    /// What leaves it.
    pub output: (Mint<'a>, u64),
}

/// The name of `owner`'s token account for `mint`.
pub fn holding(owner: &str, mint: Mint<'_>) -> String {
    format!("{owner}/{}", mint.name)
}

impl Swap<'_> {
    /// A transaction like [`Tx::new`]`(n)`, with the swap at path `0`.
    pub fn direct(&self, n: u32) -> Tx {
        self.add_to(Script::new(self.trader)).finish(n)
    }

    /// The same with a Jupiter route at `0`, whose only leg is the swap, at `0.0`.
    pub fn routed(&self, n: u32) -> Tx {
        let (trader, (input, amount), (output, _)) = (self.trader, self.input, self.output);
        let [source, destination] = [input, output].map(|mint| holding(trader, mint));
        let accounts = [
            input.program,
            trader,
            &source,
            &destination,
            JUPITER,
            output.name,
            JUPITER,
            "event_authority",
            JUPITER,
        ];
        let plan = [1, 0, 0, 0, 46, 100, 0, 1];
        let data = anchor("global:route", &[&plan, &numbers(&[amount, 0]), &[0; 3]]);
        let route = Script::new(trader).call(JUPITER, &accounts.join(" "), &data);
        self.add_to(route)
            .emit_by_call(&anchor("event:SwapEvent", &[&address_bytes(RAYDIUM_CPMM), &self.as_leg()]))
            .finish(n)
    }

    /// Its mints and amounts, as Jupiter's events give them.
    pub fn as_leg(&self) -> Vec<u8> {
        [self.input, self.output]
            .map(|(mint, amount)| [&address_bytes(mint.name)[..], &amount.to_le_bytes()].concat())
            .concat()
    }

    /// Adds the swap to `script`, under its open call if it has one.
    pub fn add_to(&self, script: Script) -> Script {
        let Self { pool, trader, input: (input, paid), output: (output, got) } = *self;
        let [source, destination] = [input, output].map(|mint| holding(trader, mint));
        let [input_vault, output_vault] = [input, output].map(|mint| holding(pool, mint));
        let accounts = format!(
            "{trader} authority config {pool} {source} {destination} {input_vault} {output_vault} {} {} {} {} observation",
            input.program, output.program, input.name, output.name
        );
        let event =
            anchor("event:SwapEvent", &[&address_bytes(pool), &numbers(&[0, 0, paid, got, 0, 0]), &[1]]);
        script
            .call(RAYDIUM_CPMM, &accounts, &anchor("global:swap_base_input", &[&numbers(&[paid, 0])]))
            .emit(&event)
            .transfer_checked([&source, &input_vault, trader], input, paid, 0)
            .transfer_checked([&output_vault, &destination, "authority"], output, got, 0)
            .end()
            .owned_by(&source, trader)
            .owned_by(&destination, trader)
    }
}
