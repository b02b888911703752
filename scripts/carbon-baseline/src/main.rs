//! Takes a file with one base64 `getTransaction` reply on each line. For each line of input it runs Carbon over
//! all of them, and prints the nanoseconds that took and the number of instructions found.

use std::error::Error;
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;

use carbon_core::datasource::TransactionUpdate;
use carbon_core::instruction::NestedInstructions;
use carbon_core::transformers::{
    extract_instructions_with_metadata, transaction_metadata_from_original_meta,
};
use solana_transaction_status::EncodedConfirmedTransactionWithStatusMeta;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(serde::Deserialize)]
struct Reply {
    result: EncodedConfirmedTransactionWithStatusMeta,
}

fn main() -> Result<()> {
    let text = std::fs::read_to_string(std::env::args_os().nth(1).ok_or("usage: carbon-baseline FILE")?)?;
    let replies: Vec<_> = text.lines().collect();
    for request in std::io::stdin().lines() {
        request?;
        let start = Instant::now();
        let instructions = replies.iter().map(|reply| nest(reply)).sum::<Result<usize>>()?;
        println!("{} {instructions}", start.elapsed().as_nanos());
    }
    Ok(())
}

/// What a Carbon RPC datasource and then its pipeline do before the first decoder runs.
fn nest(reply: &str) -> Result<usize> {
    let Reply { result } = serde_json::from_str(reply)?;
    let transaction = result.transaction.transaction.decode().ok_or("a transaction does not decode")?;
    let meta = result.transaction.meta.ok_or("a transaction has no meta")?;
    let update = TransactionUpdate {
        signature: transaction.signatures[0],
        transaction,
        meta: transaction_metadata_from_original_meta(meta)?,
        is_vote: false,
        slot: result.slot,
        index: None,
        block_time: result.block_time,
        block_hash: None,
    };
    let metadata = Arc::new(update.clone().try_into()?);
    let instructions = extract_instructions_with_metadata(&metadata, &update)?;
    let count = instructions.len();
    black_box(NestedInstructions::from(instructions));
    Ok(count)
}
