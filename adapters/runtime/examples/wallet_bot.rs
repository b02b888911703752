//! Watches a wallet's trades: each as it arrives, and again from the feed, which outlasts restarts and forks.
//!
//! `cargo run --example wallet_bot -- URL WALLET` keeps its store in `bot.db`, and its place in `bot.db.cursor`. With no
//! arguments, it watches a wallet on a mock node, and is stopped after each trade and started again.

use std::error::Error;
use std::fs;

use kb_sol_diesel::Store;
use kb_sol_engine::feed::Feed;
use kb_sol_engine::materialize::{Derived, Trade};
use kb_sol_engine::{Commitment, Pubkey, Signature};
use kb_sol_rpc::RpcClient;
use kb_sol_runtime::{Indexer, Tail, Target};
use kb_sol_testkit::script::{Mint, address};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [url, wallet] => watch("bot.db", url, wallet.parse()?, |_| true),
        [] => on_mock_node(),
        _ => Err("usage: wallet_bot URL WALLET".into()),
    }
}

fn watch(database: &str, url: &str, wallet: Pubkey, mut goes_on: impl FnMut(Signature) -> bool) -> Result {
    let is_own = move |trade: &Trade| trade.trader == Some(wallet);
    let (store, cursor_file) = (Store::open(database)?, format!("{database}.cursor"));
    let cursor = fs::exists(&cursor_file)?.then(|| fs::read_to_string(&cursor_file)).transpose()?;
    let feed = Feed::new(&store).selecting(is_own).after(cursor.map(|text| text.parse()).transpose()?);
    let on_arrival = move |derived: &Derived| {
        derived.rows().iter().filter(|trade| is_own(trade)).for_each(|trade| say("seen", trade));
    };
    let indexer = Indexer::builder().store(store.clone()).pipeline(kb_sol_decoders::pipeline());
    let indexer = indexer.source(RpcClient::new(url, Commitment::Confirmed)?).on_rows(on_arrival);
    let target = Target::Wallet(wallet);
    let indexer = indexer.backfill(target, ..).backfill_limit(10).follow(target).build()?;
    let (cancel, ends_tail) = (indexer.cancel_handle(), indexer.cancel_handle());
    let run = std::thread::spawn(move || (indexer.run(), ends_tail.cancel()).0);

    for change in Tail::new(feed, cancel.clone()) {
        let change = change?;
        let state = if change.is_provisional { "provisional" } else { "final" };
        change.rows.iter().for_each(|trade| say(state, trade));
        if change.rows.is_empty() {
            println!("retracted: {}", change.signature);
        }
        // A rename leaves the old cursor or the new one, whenever the bot is killed.
        fs::write(format!("{cursor_file}.new"), change.cursor.to_string())?;
        fs::rename(format!("{cursor_file}.new"), &cursor_file)?;
        if !goes_on(change.signature) {
            cancel.cancel();
        }
    }
    Ok(run.join().expect("the indexer does not panic").map(drop)?)
}

fn say(state: &str, trade: &Trade) {
    println!("{state}: {} {} at {:?} in {}", trade.side, trade.base_mint, trade.price, trade.signature);
}

fn on_mock_node() -> Result {
    let (input, output) = ((Mint::new("usdc", 6), 3_000_000), (Mint::new("coin", 9), 2_000_000_000));
    let swap = kb_sol_testkit::swaps::Swap { pool: "pool", trader: "alice", input, output };
    let node = kb_sol_testkit::node::Node::serving([1, 2].map(|n| swap.direct(n).0).into());
    let (db, mut seen) = (kb_sol_testkit::databases::TestDatabase::sqlite(), Vec::new());
    for _ in 0..2 {
        watch(&db.url, &node.url, address("alice").parse()?, |signature| (seen.push(signature), false).1)?;
    }
    assert!(seen.len() == 2 && seen[0] != seen[1]);
    Ok(())
}
