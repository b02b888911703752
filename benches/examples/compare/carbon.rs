//! The engine beside Carbon, on one thread.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use kb_sol_benches::{input, sighting};
use kb_sol_diesel::Store;
use kb_sol_engine::{DocumentError, ExtractionBundle, IngestOptions, RawReader, extract, ingest};

use crate::figures::{report, seconds};
use crate::setup::{Setup, program};

const ROUNDS: usize = 51;

/// Seconds per transaction.
pub(crate) struct Times {
    pub(crate) carbon: f64,
    pub(crate) reply: f64,
    pub(crate) document: f64,
}

pub(crate) fn measure(setup: &Setup) -> Times {
    let replies = setup.workload.replies();
    let documents = through_jsonb(setup, &replies);
    let file = setup.path("replies.jsonl");
    std::fs::write(&file, replies.join("\n")).expect("the scratch folder has room");

    let mut baseline = Baseline::start(&file);
    let (mut carbon, mut reply, mut document) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let passes = [
            baseline.pass(),
            pass(&replies, |text| sighting(text).transaction.extract()),
            pass(&documents, extract),
        ];
        assert!(passes.iter().all(|pass| pass.instructions == passes[0].instructions), "{passes:?}");
        for (runs, pass) in [&mut carbon, &mut reply, &mut document].into_iter().zip(passes) {
            runs.push(pass.seconds);
        }
    }
    Times {
        carbon: report("Carbon", &carbon, replies.len()),
        reply: report("reply to bundle", &reply, replies.len()),
        document: report("JSONB text to bundle", &document, replies.len()),
    }
}

fn through_jsonb(setup: &Setup, replies: &[String]) -> Vec<String> {
    let database = setup.cluster.database();
    let store = Store::open(&database.url).expect("PostgreSQL is running");
    let inputs: Vec<_> = replies.iter().map(|reply| input(reply)).collect();
    ingest(&store, &inputs, IngestOptions::default()).expect("PostgreSQL is running");
    let signatures: Vec<_> = inputs.iter().flatten().map(|seen| *seen.transaction.signature()).collect();
    let documents = store.canonical_documents(&signatures).expect("PostgreSQL is running");
    documents.into_iter().map(|document| document.expect("it was stored")).collect()
}

/// One run over the workload. Both sides must find the same number of instructions.
#[derive(Debug)]
struct Pass {
    seconds: f64,
    instructions: usize,
}

fn pass(texts: &[String], to_bundle: impl Fn(&str) -> Result<ExtractionBundle, DocumentError>) -> Pass {
    let count = |text: &String| black_box(to_bundle(text)).expect("it is consistent").instructions.len();
    let mut instructions = 0;
    Pass { seconds: seconds(|| instructions = texts.iter().map(count).sum()), instructions }
}

/// `scripts/carbon-baseline`, which times a pass each time that it is asked.
struct Baseline {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl Baseline {
    fn start(file: &Path) -> Self {
        let mut command = Command::new(program("KB_SOL_CARBON"));
        let mut process =
            command.arg(file).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("it was built");
        let answers = BufReader::new(process.stdout.take().expect("stdout is piped")).lines();
        Self { process, answers }
    }

    fn pass(&mut self) -> Pass {
        writeln!(self.process.stdin.as_mut().expect("stdin is piped")).expect("Carbon is running");
        let answer = self.answers.next().expect("Carbon answers").expect("the answer is text");
        let (nanoseconds, instructions) = answer.split_once(' ').expect("the answer has two fields");
        Pass {
            seconds: nanoseconds.parse::<f64>().expect("it is a time") / 1e9,
            instructions: instructions.parse().expect("it is a count"),
        }
    }
}

impl Drop for Baseline {
    fn drop(&mut self) {
        // This closes its input first.
        self.process.wait().expect("it was started");
    }
}
