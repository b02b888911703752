//! Prints the trades of the transactions in a file, with no database.
//!
//! `cargo run -p kb-sol-decoders --example trades_without_database -- FILE`

use std::error::Error;

use kb_sol_engine::materialize::Trade;
use kb_sol_rpc::{ReadOptions, Reader};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or("docs/swaps.jsonl".into());
    let pipeline = kb_sol_decoders::pipeline();

    let mut found = 0;
    for input in Reader::open(&path, ReadOptions::default())? {
        let sighting = input?;
        // `derived` also has the core rows, the decoded events and the routes.
        let derived = pipeline.derive(sighting.transaction, sighting.context)?;
        for failure in &derived.failures {
            eprintln!("{}: {}", failure.signature, failure.diagnostic.message);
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
        return Err(format!("{path} has no trade").into());
    }
    Ok(())
}
