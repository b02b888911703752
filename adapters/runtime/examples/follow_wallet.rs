//! Stores a wallet's history and keeps it up to date, with the transactions of its token accounts.
//!
//! `cargo run --example follow_wallet -- URL WALLET` writes to `wallet.db`, and goes on from there when it is run
//! again. With no arguments, it follows a wallet of the sample on a mock node, and checks what it stored.

use std::error::Error;
use std::time::Duration;

use kb_sol_diesel::Store;
use kb_sol_engine::{Commitment, ObservationStatus, Pubkey};
use kb_sol_rpc::RpcClient;
use kb_sol_runtime::{Indexer, IndexerBuilder, RunEvent, Target};
use kb_sol_testkit::node::Node;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [url, wallet] => {
            Ok(follow(Store::open("wallet.db")?, url, wallet.parse()?)?.build()?.run().map(drop)?)
        }
        [] => on_mock_node(),
        _ => Err("usage: follow_wallet URL WALLET".into()),
    }
}

fn follow(store: Store<'static>, url: &str, wallet: Pubkey) -> Result<IndexerBuilder> {
    Ok(Indexer::builder()
        .store(store)
        .pipeline(kb_sol_decoders::pipeline())
        .source(RpcClient::new(url, Commitment::Finalized)?)
        .backfill(Target::Wallet(wallet), ..)
        .follow(Target::Wallet(wallet))
        .on_event(|event| match event {
            RunEvent::Stored(Ok(seen), ObservationStatus::New) => {
                println!("slot {}: {}", seen.transaction.slot(), seen.transaction.signature());
            }
            RunEvent::Missing(error) | RunEvent::SourceFailed(error) => eprintln!("{error}"),
            _ => {}
        }))
}

/// Half of the sample is history, and the other half lands while the indexer runs.
fn on_mock_node() -> Result {
    let (wallet, node) =
        ("9hSR6S7WPtxmTojgo6GG3k4yDPecgJY292j7xrsUGWBu", Node::serving(kb_sol_testkit::sample()));
    let db = kb_sol_testkit::databases::TestDatabase::sqlite();
    node.state().chain.tip = 1008;
    let indexer = follow(Store::open(&db.url)?, &node.url, wallet.parse()?)?;
    let indexer = indexer.poll_interval(Duration::from_millis(100)).build()?;
    let (cancel, run) = (indexer.cancel_handle(), std::thread::spawn(|| indexer.run()));

    kb_sol_testkit::wait_until(|| db.count("kb_sol_ops_settings WHERE name LIKE 'follow %'") == 1);
    node.state().chain.tip = 1016;
    kb_sol_testkit::wait_until(|| db.count("kb_sol_core_transactions") >= 16);
    cancel.cancel();
    let summary = run.join().expect("the indexer does not panic")?;

    // Some of the sixteen name only a token account of the wallet.
    assert_eq!((summary.count(ObservationStatus::New), summary.gaps.len()), (16, 0));
    assert!(db.count("kb_sol_decode_decoded_events") >= 16);
    Ok(())
}
