//! A decoder of your own: for the sample's relay program, which passes an instruction on to another.
//!
//! `cargo run -p kb-sol-diesel --features bundled-sqlite,bundled-postgres --example own_decoder`

use kb_sol_diesel::Store;
use kb_sol_engine::{
    Attempt, Call, CoreExtractionSelectionFilter as Filter, Decoded, DecodedEvent, Decoder, IngestOptions,
    Input, Pubkey, StageRunner, ingest, run_core_extraction,
};
use kb_sol_rpc::{ReadOptions, Reader};
use serde_json::json;

struct Relay([Pubkey; 1]);

impl Decoder for Relay {
    fn name(&self) -> &str {
        "relay"
    }

    // Change it, and the next run decodes this program's instructions again.
    fn version(&self) -> &str {
        "1"
    }

    fn surface(&self) -> &str {
        "relay"
    }

    fn programs(&self) -> &[Pubkey] {
        &self.0
    }

    fn decode(&self, call: Call<'_>) -> Decoded {
        let Some(callee) = call.account(0) else { return Decoded::Malformed("it names no callee".into()) };
        let payload = json!({"callee": callee.pubkey, "calls_below": call.descendants().count()});
        Decoded::Events(vec![DecodedEvent::new("forward", payload)])
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let store = Store::open(":memory:")?;
    let inputs: Vec<Input> = Reader::open("docs/sample.jsonl", ReadOptions::default())?.collect();
    ingest(&store, &inputs, IngestOptions::default())?;
    run_core_extraction(&store, Filter::outstanding(), Attempt::default())?;

    let relay = Relay(["Re1ay11111111111111111111111111111111111111".parse()?]);
    let report = StageRunner::for_decoders(&store, vec![Box::new(relay)])?.run(&store, Filter::default())?;
    println!("{} events are in kb_sol_decode_decoded_events", report.rows);
    Ok(())
}
