//! Feeds the store from async code. Its calls block, so they run on tokio's blocking threads.
//!
//! `cargo run -p kb-sol-diesel --features bundled-sqlite,bundled-postgres --example from_tokio`

use std::error::Error;

use kb_sol_diesel::Store;
use kb_sol_engine::{
    Attempt, CoreExtractionSelectionFilter, IngestOptions, Input, ingest, run_core_extraction,
};
use kb_sol_rpc::{ReadOptions, read_json};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let store = spawn_blocking(|| Store::open(":memory:")).await??;

    // This task stands for a client that receives replies. The bounded channel slows it to the store's pace.
    let replies = spawn_blocking(|| std::fs::read_to_string("docs/sample.jsonl")).await??;
    let (sender, mut receiver) = mpsc::channel::<Input>(64);
    let client = tokio::spawn(async move {
        for input in replies.lines().flat_map(|reply| read_json(reply, &ReadOptions::default())) {
            sender.send(input).await?;
        }
        Ok::<_, mpsc::error::SendError<_>>(())
    });

    let mut batch = Vec::new();
    while receiver.recv_many(&mut batch, 16).await > 0 {
        let (store, batch) = (store.clone(), std::mem::take(&mut batch));
        let report = spawn_blocking(move || {
            ingest(&store, &batch, IngestOptions::default())?;
            run_core_extraction(&store, CoreExtractionSelectionFilter::outstanding(), Attempt::default())
        });
        println!("{} extracted", report.await??.extracted);
    }
    Ok(client.await??)
}
