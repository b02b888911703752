use kb_sol_engine::materialize::Trade;
use kb_sol_rpc::{ReadOptions, Reader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pipeline = kb_sol_decoders::pipeline();
    for input in Reader::open("docs/swaps.jsonl", ReadOptions::default())? {
        let sighting = input?;
        for trade in pipeline.derive(sighting.transaction, sighting.context)?.rows::<Trade>() {
            println!("{} {} at {:?}", trade.side, trade.base_mint, trade.price);
        }
    }
    Ok(())
}
