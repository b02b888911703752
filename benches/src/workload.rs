//! The transactions that every measurement uses, as base64 `getTransaction` replies.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::GzDecoder;
use kb_sol_engine::canonical::decode_wire;
use serde::Deserialize;
use serde_json::value::RawValue;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/sample.jsonl");
const WHOLE_BLOCKS: [u64; 2] = [254_170_887, 361_774_429];

/// The non-vote transactions of the corpus's two whole blocks or, without `KB_SOL_CORPUS`, of the sample.
pub struct Workload(Vec<Template>);

impl Workload {
    /// Reads it.
    pub fn load() -> Self {
        let mut templates: Vec<_> = if let Some(corpus) = std::env::var_os("KB_SOL_CORPUS") {
            WHOLE_BLOCKS.into_iter().flat_map(|slot| block(corpus.as_ref(), slot)).collect()
        } else {
            std::fs::read_to_string(SAMPLE)
                .expect("the sample is in the repository")
                .lines()
                .map(sample_reply)
                .collect()
        };
        templates.retain(|template| !crate::sighting(&template.original()).transaction.is_vote());
        Self(templates)
    }

    /// Each transaction once, as it was recorded.
    pub fn replies(&self) -> Vec<String> {
        self.0.iter().map(Template::original).collect()
    }

    /// The transactions over and over, with random signatures and in ever later slots and times, as on a chain.
    pub fn endless(&self) -> impl Iterator<Item = String> {
        let mut random = fastrand::Rng::with_seed(0);
        let Template { slot: first_slot, block_time: first_time, .. } = self.0[0];
        let blocks = self.0.chunk_by(|a, b| a.slot == b.slot).cycle().zip(first_slot..);
        blocks.flat_map(|(block, slot)| block.iter().map(move |template| (template, slot))).map(
            move |(template, slot)| {
                let mut wire = template.wire.clone();
                random.fill(&mut wire[template.signature.clone()]);
                template.reply(slot, first_time + (slot - first_slot).cast_signed() * 2 / 5, &wire)
            },
        )
    }
}

struct Template {
    slot: u64,
    block_time: i64,
    wire: Vec<u8>,
    signature: Range<usize>,
    meta: Box<RawValue>,
    version: Box<RawValue>,
}

impl Template {
    fn new(slot: u64, block_time: i64, Entry { transaction: (text, _), meta, version }: Entry) -> Self {
        let wire = BASE64_STANDARD.decode(&text).expect("the workload is in base64");
        let first = decode_wire(&wire).expect("it is a transaction").0[0];
        let start =
            wire.windows(64).position(|bytes| bytes == first.as_bytes()).expect("it was read from there");
        Self { slot, block_time, wire, signature: start..start + 64, meta, version }
    }

    fn original(&self) -> String {
        self.reply(self.slot, self.block_time, &self.wire)
    }

    fn reply(&self, slot: u64, block_time: i64, wire: &[u8]) -> String {
        let (Self { meta, version, .. }, wire) = (self, BASE64_STANDARD.encode(wire));
        let entry = format!(r#""transaction":["{wire}","base64"],"meta":{meta},"version":{version}"#);
        format!(r#"{{"jsonrpc":"2.0","result":{{"slot":{slot},{entry},"blockTime":{block_time}}},"id":1}}"#)
    }
}

#[derive(Deserialize)]
struct Entry {
    transaction: (String, String),
    meta: Box<RawValue>,
    version: Box<RawValue>,
}

fn block(corpus: &Path, slot: u64) -> impl Iterator<Item = Template> + use<> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Block {
        block_time: i64,
        transactions: Vec<Entry>,
    }

    let path = corpus.join(format!("rpc/blocks/base64/{slot}.json.gz"));
    let text = File::open(&path).map(GzDecoder::new).and_then(std::io::read_to_string);
    let text = text.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let Block { block_time, transactions } = serde_json::from_str(result(&text)).expect("it is a block");
    transactions.into_iter().map(move |entry| Template::new(slot, block_time, entry))
}

fn sample_reply(reply: &str) -> Template {
    let seen = crate::sighting(reply);
    let entry = serde_json::from_str(result(reply)).expect("it is a getTransaction reply");
    Template::new(seen.transaction.slot(), seen.context.block_time.unwrap_or_default(), entry)
}

/// A reply's `result`. Some files hold only that.
fn result(json: &str) -> &str {
    #[derive(Deserialize)]
    struct Reply<'a> {
        #[serde(borrow)]
        result: &'a RawValue,
    }

    serde_json::from_str::<Reply<'_>>(json).map_or(json, |reply| reply.result.get())
}
