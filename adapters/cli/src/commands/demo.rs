//! `demo`: a store of made-up transactions, with no network.

use std::fmt::Write;

use anyhow::{Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::read::{self, Wallet};
use kb_sol_engine::{Commitment, Input, Pubkey, demo};
use kb_sol_rpc::{ReadOptions, Reader};

use crate::args::{DEFAULT_DATABASE, Global};
use crate::render::DIM;
use crate::{Exit, output};

/// The example `make_demo` writes it.
const SAMPLE: &[u8] = include_bytes!("../../assets/demo.jsonl.zst");
const COIN: Pubkey = Pubkey::constant("41ha8YnvnfANE3dMeNNxgbSQoDocBy8BGC7kU9RBzAMU");
const WALLETS: [(&str, Pubkey); 3] = [
    ("creator", Pubkey::constant("AS9XSrSgFeXEQK3VJnMvhPT9MDiH2rgCRiHfukNQEv3S")),
    ("latecomer", Pubkey::constant("EK7eGdYhSP29oCuazhe9PYLKtg4gPU6QWWXqqPySgvx7")),
    ("sniper", Pubkey::constant("BM5UuqJWCNhu83ftGBhWLTWutVJ9vpqmxjgxkTDf5mv7")),
];

pub(super) fn run(global: &Global) -> Result<Exit> {
    let options = ReadOptions::default().with_commitment(Commitment::Finalized);
    let history: Vec<Input> = Reader::new(zstd::Decoder::new(SAMPLE)?, "demo", options).collect();
    let store = Store::open(&global.database)?;
    let report = demo::fill(&store, &kb_sol_decoders::pipeline(), &history)?;
    let failures = report.extraction.failures.len()
        + report.decode.failures.len()
        + report.materialization.failures.len();
    ensure!(failures == 0, "some of the sample's rows were not stored; `kb-sol status` has the causes");
    let wallets = WALLETS.map(|(label, address)| Wallet { address, label: Some(label.into()) });
    wallets.iter().try_for_each(|wallet| read::watch_wallet(&store, wallet))?;

    let candles = format!("candles --mint {COIN} --resolution 15m");
    let next = [
        ("serve", "the chart, wallets and transactions, in a browser"),
        ("launches", "the coin, and the pool that it moved to"),
        ("trades --limit 10", "each pool's trades, with their dollar value"),
        ("swaps --trader latecomer", "one of them routed through two pools"),
        ("swaps --failed", "a buy that came too late"),
        ("transfers --trader creator", "what came and went"),
        ("wallet pnl sniper", "what the first buyer made"),
        (candles.as_str(), "the coin's price"),
    ];
    // As it was started, since `cargo run` leaves it off the PATH.
    let program = output::escaped(std::env::args_os().next().unwrap_or_else(|| "kb-sol".into()).display());
    let mut text = format!(
        "The store has {} made-up transactions: three hours of a coin, DEMO, from its launch on. Try:\n\n",
        history.len()
    );
    for (command, shows) in next {
        writeln!(text, "  {program} {command:<26}  {DIM}# {shows}{DIM:#}")?;
    }
    if global.database != DEFAULT_DATABASE {
        text.push_str("\nGive each the database that you gave this command.");
    }
    text.push_str("\nThis store takes no real transactions. For those, name another with --database or KB_SOL_DATABASE.");
    let result = serde_json::json!({
        "transactions": history.len(), "mint": COIN, "wallets": wallets, "next": next.map(|(command, _)| command),
    });
    output::result(global.json, &result, text)?;
    Ok(Exit::Done)
}
