//! Prints the call tree of each transaction in a file, with no database.
//!
//! `cargo run -p kb-sol-rpc --example extract -- docs/sample.jsonl`

use kb_sol_rpc::{ReadOptions, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("give the path of a file of transactions")?;
    for input in Reader::open(path, ReadOptions::default())? {
        let bundle = input?.transaction.extract()?;
        println!("{} {}", bundle.signature, bundle.transaction.status);
        for call in &bundle.instructions {
            let indent = "  ".repeat(call.path.depth());
            let accounts = bundle.accounts_of(call).filter(|key| key.is_writable).count();
            println!(
                "{indent}{} {} {}, {accounts} writable accounts",
                call.path, call.program_id, call.outcome
            );
        }
    }
    Ok(())
}
