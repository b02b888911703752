//! Makes the sample that `kb-sol demo` stores. Every wallet, pool and trade in it is made up.
//!
//! `cargo run --example make_demo -- adapters/cli/assets/demo.jsonl.zst` writes it. With no argument, it checks that
//! the embedded file is what it would write.

mod ledger;
mod story;
mod venues;

use anyhow::{Result, ensure};

fn main() -> Result<()> {
    let text: String = story::transactions().iter().map(|result| format!("{result}\n")).collect();
    if let Some(path) = std::env::args_os().nth(1) {
        return Ok(std::fs::write(path, zstd::encode_all(text.as_bytes(), 19)?)?);
    }
    let embedded = std::fs::File::open(kb_sol_testkit::repository("adapters/cli/assets/demo.jsonl.zst"))?;
    ensure!(zstd::decode_all(embedded)? == text.as_bytes(), "the embedded sample is out of date");
    println!("The embedded sample is up to date.");
    Ok(())
}
