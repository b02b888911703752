//! Inferred trades, and `programs --undeclared`.

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::script::{Mint, Script, address};
use kb_sol_testkit::swaps::Swap;
use serde_json::json;

use crate::{run, run_on};

kb_sol_testkit::on_both_backends!(inferred_trades_rank_their_programs_and_set_no_price);

const USDC: Mint<'_> = Mint::new("EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v", 6);
const COIN: Mint<'_> = Mint::new("coin", 6);

/// Buys one coin from a program that has no venue.
fn buy(n: u32, program: &str, input: Mint<'_>, whole: u64) -> String {
    let swap = Script::new("alice").call(program, "alice pool", &[1]);
    let swap = swap.transfer(["source", "in_vault", "alice"], input, whole * 1_000_000);
    let swap = swap.transfer(["out_vault", "destination", "pool"], COIN, 1_000_000);
    swap.owned_by("in_vault", "pool").finish(n).with("/blockTime", 1_768_478_400).json()
}

fn inferred_trades_rank_their_programs_and_set_no_price(db: &TestDatabase) {
    let declared = Swap { pool: "cpmm", trader: "bob", input: (USDC, 2_000_000), output: (COIN, 1_000_000) };
    let input = [
        declared.direct(1).with("/blockTime", 1_768_478_400).json(),
        buy(2, "busy", USDC, 3),
        buy(3, "busy", USDC, 4),
        buy(4, "busy", Mint::new("other", 6), 500),
        buy(5, "large", USDC, 90),
    ];
    run_on(db, &["ingest", "-"], &input.join("\n")).exits(0);

    let ranked = run(db, &["programs", "--undeclared", "--json"]).exits(0).json();
    let figures = ranked.as_array().unwrap().iter().map(|program| {
        json!([
            program["program_id"],
            program["volume_usd"].as_f64(),
            program["trade_count"],
            program["unvalued_count"]
        ])
    });
    assert_eq!(
        Vec::from_iter(figures),
        [json!([address("large"), 90.0, 1, 0]), json!([address("busy"), 7.0, 3, 1])]
    );
    let first = run(db, &["programs", "--undeclared", "--limit", "1"]).exits(0).out;
    assert!(first.contains(&address("large")) && !first.contains(&address("busy")), "{first}");

    let candle =
        run(db, &["candles", "--json", "--pair", &format!("{}/USDC", address("coin"))]).exits(0).json();
    assert_eq!(json!([candle["low"], candle["high"], candle["trade_count"]]), json!([2.0, 2.0, 4]));
}
