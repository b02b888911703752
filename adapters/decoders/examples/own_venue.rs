//! Defines a venue, and prints its trades with no database. The program and the swap in `own_venue.json` are made up.
//!
//! `cargo run -p kb-sol-decoders --example own_venue`

use std::error::Error;

use kb_sol_decoders::{PoolSwap, anchor_discriminator};
use kb_sol_engine::materialize::{Swaps, TokenAccount, Trade, Venue};
use kb_sol_engine::{Call, Diagnostic, Pubkey};
use kb_sol_rpc::{ReadOptions, read_json};

const PROGRAM: Pubkey = Pubkey::constant("CYZBBBJpqGYETcE2PtayHQrJM4wLbZWEQqBgHoqZkiPY");

/// Where the `swap` instruction has its accounts.
const SWAP: PoolSwap = PoolSwap { pool: 0, user: 1, user_accounts: [2, 3], vaults: [4, 5] };

struct ExampleSwap;

impl Venue for ExampleSwap {
    fn name(&self) -> &str {
        "example_swap"
    }

    /// Raise it after a fix, and a store replays this program's instructions.
    fn version(&self) -> &str {
        "1"
    }

    fn programs(&self) -> &[Pubkey] {
        &[PROGRAM]
    }

    fn swaps(&self, call: Call<'_>, token_accounts: &[TokenAccount]) -> Result<Swaps, Diagnostic> {
        if !call.data().starts_with(&anchor_discriminator("global", "swap")) {
            return Ok(Swaps::default());
        }
        Ok(SWAP.leg(call, token_accounts)?.into())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let venue: Box<dyn Venue> = Box::new(ExampleSwap);
    let pipeline = kb_sol_decoders::pipeline().with_venues([venue]);

    let mut found = 0;
    for input in read_json(include_str!("own_venue.json"), &ReadOptions::default()) {
        let sighting = input?;
        let derived = pipeline.derive(sighting.transaction, sighting.context)?;
        for failure in &derived.failures {
            eprintln!("{failure:?}");
        }
        for trade in derived.rows::<Trade>() {
            let price = trade.price.map_or("an unknown price".into(), |price| price.to_string());
            println!(
                "{}: {} {} at {price} in {}",
                trade.surface, trade.side, trade.base_mint, trade.quote_mint
            );
            found += 1;
        }
    }
    if found == 0 {
        return Err("the input has no trade".into());
    }
    Ok(())
}
