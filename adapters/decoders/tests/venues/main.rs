//! The swap venues, through their ports.

mod corpus;
mod curve;
mod custom;
mod decoding;
mod exchanges;
mod failed_swaps;
mod failures;
mod fees;
mod hops;
mod idls;
mod inference;
mod kept_fees;
mod launches;
mod liquidity;
mod liquidity_corpus;
mod market;
mod metadata;
mod missing_records;
mod order_books;
mod prices;
mod quotes;
mod routes;
mod swaps;
mod transfers;
mod variants;

use kb_sol_decoders::venues;
use kb_sol_engine::materialize::{Derived, Leg, Swaps, TokenAccount};
use kb_sol_engine::store::Row;
use kb_sol_engine::{Call, Decoder, Diagnostic, ExtractionBundle, Pipeline, Pubkey};
use kb_sol_rpc::{ReadOptions, read_json};
use kb_sol_testkit::builder::{TOKEN_2022, Tx};
use kb_sol_testkit::script::{Mint, Script, address_bytes, anchor};

const PUMP_FUN: &str = "6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P";
const PUMP_SWAP: &str = "pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA";
const AMM_V4: &str = "675kPX9MHTjS2zt1qfr1NYHuzeLXfQM9H24wFSUt1Mp8";
const CLMM: &str = "CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK";
const LAUNCHLAB: &str = "LanMV9sAd7wArD4vJFi2qDdfnVhFxYSUg6eADduJ3uj";
const WHIRLPOOL: &str = "whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc";
const DLMM: &str = "LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo";
const DAMM_V1: &str = "Eo7WjKq67rjJQSZxS6z3YkapzY3eMj6Xy8X5EQVn5UaB";
const DAMM_V2: &str = "cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG";

const SOL: Mint<'_> = Mint::new("So11111111111111111111111111111111111111112", 9);
const USD: Mint<'_> = Mint::new("usd", 6);
const COIN: Mint<'_> = Mint::new("coin", 4);
/// A token with a transfer fee.
const TAXED: Mint<'_> = Mint { name: "taxed", decimals: 2, program: TOKEN_2022 };

/// The sender, the recipient and the authority of a swap's two transfers.
const PAY_IN: [&str; 3] = ["source", "in_vault", "user"];
const PAY_OUT: [&str; 3] = ["out_vault", "destination", "pool"];

/// `None` if the program is no venue.
fn materialize(call: Call<'_>, listed: &[TokenAccount]) -> Option<Result<Swaps, Diagnostic>> {
    let venue = venues().into_iter().find(|venue| venue.programs().contains(call.program_id()))?;
    Some(venue.swaps(call, listed))
}

/// The decoders that have a venue's name.
fn venue_decoders() -> Vec<Box<dyn Decoder>> {
    let is_venue = |name: &str| venues().iter().any(|venue| venue.name() == name);
    kb_sol_decoders::built_in().into_iter().filter(|decoder| is_venue(decoder.name())).collect()
}

fn rows(tx: &Tx) -> (ExtractionBundle, Vec<TokenAccount>) {
    let transaction = read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap().transaction;
    let listed = transaction.token_accounts();
    (transaction.extract().unwrap(), listed)
}

fn derive(pipeline: &Pipeline, tx: &Tx) -> Derived {
    let sighting = read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap();
    pipeline.derive(sighting.transaction, sighting.context).unwrap()
}

/// The program of a built-in venue.
fn program_of(surface: &str) -> String {
    venues().iter().find(|venue| venue.name() == surface).unwrap().programs()[0].to_string()
}

fn results(tx: &Tx) -> Result<Vec<Swaps>, Diagnostic> {
    let (bundle, listed) = rows(tx);
    bundle.calls().filter_map(|call| materialize(call, &listed)).collect()
}

fn trades(tx: &Tx) -> Vec<Leg> {
    results(tx).unwrap().into_iter().flat_map(|result| result.legs).collect()
}

fn only_trade(tx: &Tx) -> Leg {
    let [trade] = trades(tx).try_into().unwrap();
    trade
}

/// What was paid, what entered the pool, what left it, and what was received.
type Amounts = (Option<u64>, u64, u64, Option<u64>);

fn amounts(trade: &Leg) -> Amounts {
    (trade.paid_amount, trade.input_amount, trade.output_amount, trade.received_amount)
}

fn key(name: &str) -> Pubkey {
    address_bytes(name).into()
}

/// An Anchor instruction whose arguments are all zero.
fn instruction(name: &str) -> Vec<u8> {
    anchor(&format!("global:{name}"), &[&[0; 64]])
}

/// Opens a top-level call in a transaction that `user` signs.
fn calling(program: &str, name: &str, accounts: &str) -> Script {
    Script::new("user").call(program, accounts, &instruction(name))
}

/// Keeps the first `kept` lines of the logs.
fn truncated(tx: Tx, kept: usize) -> Tx {
    let lines =
        [&tx.0["meta"]["logMessages"].as_array().unwrap()[..kept], &["Log truncated".into()]].concat();
    tx.with("/meta/logMessages", lines)
}

/// As from a source that records neither inner instructions nor logs.
fn without_calls(tx: Tx) -> Tx {
    tx.with("/meta/innerInstructions", serde_json::Value::Null)
        .with("/meta/logMessages", serde_json::Value::Null)
}

fn derived(tx: &Tx) -> Derived {
    let sighting = read_json(&tx.json(), &ReadOptions::default()).remove(0).unwrap();
    kb_sol_decoders::pipeline().derive(sighting.transaction, sighting.context).unwrap()
}

/// The rows of one dataset. No dataset may fail.
fn rows_of<R: Row + Clone + 'static>(tx: &Tx) -> Vec<R> {
    let derived = derived(tx);
    assert!(derived.failures.iter().all(|failure| failure.instruction.is_some()), "{:?}", derived.failures);
    derived.rows::<R>().to_vec()
}
