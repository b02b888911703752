//! A table of your own: what each transaction paid for priority. It is committed and replayed with kb-sol's tables.
//!
//! `cargo run -p kb-sol-diesel --features bundled-sqlite,bundled-postgres --example own_table`

use std::error::Error;

use kb_sol_diesel::Store;
use kb_sol_engine::materialize::{Dataset, Derived};
use kb_sol_engine::store::Query;
use kb_sol_engine::{Diagnostic, IngestOptions, Input, Pubkey, Signature, read};
use kb_sol_rpc::{ReadOptions, Reader};

kb_sol_engine::row! {
    struct PriorityFee in "priority_fees" {
        signature: Signature,
        slot: u64,
        payer: Pubkey,
        lamports: u64 as Amount,
    }
}

struct PriorityFees;

impl Dataset for PriorityFees {
    type Row = PriorityFee;

    // Change it, and `catch_up` derives the table again.
    fn version(&self) -> &str {
        "1"
    }

    fn rows(&self, Derived { bundle, .. }: &Derived) -> Result<Vec<PriorityFee>, Diagnostic> {
        let (signature, slot, payer) = (bundle.signature, bundle.slot, bundle.transaction.fee_payer);
        let paid = bundle.transaction.priority_fee.filter(|lamports| *lamports > 0);
        Ok(paid.map(|lamports| PriorityFee { signature, slot, payer, lamports }).into_iter().collect())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let store = Store::open(":memory:")?;
    let pipeline = kb_sol_decoders::pipeline().with_dataset(PriorityFees);
    // This creates the table, and queues the transactions that were stored without it.
    pipeline.register(&store)?;
    pipeline.catch_up(&store, Default::default(), &mut |_| true)?;

    let inputs: Vec<Input> = Reader::open("docs/sample.jsonl", ReadOptions::default())?.collect();
    pipeline.ingest(&store, &inputs, IngestOptions::default())?;

    let highest = Query::of::<PriorityFee>().order(&[PriorityFee::lamports]).descending().limit(1);
    let fee: PriorityFee = read::rows(&store, &highest)?.pop().ok_or("nobody paid for priority")?;
    println!("{} paid the most for priority: {} lamports in slot {}", fee.payer, fee.lamports, fee.slot);
    Ok(())
}
