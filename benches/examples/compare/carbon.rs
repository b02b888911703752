//! The engine beside Carbon. Each side has a new process with one thread, so that their heaps start alike.

use std::process::Command;

use kb_sol_benches::{input, sighting};
use kb_sol_diesel::Store;
use kb_sol_engine::{IngestOptions, RawReader, extract, ingest};

use crate::figures::report;
use crate::setup::{Setup, program};
use crate::timed_process::{TimedProcess, ToBundle};

const ROUNDS: usize = 101;
const REPLIES: &str = "--time-replies";
const DOCUMENTS: &str = "--time-documents";

/// Seconds per transaction.
pub(crate) struct Times {
    pub(crate) carbon: f64,
    pub(crate) reply: f64,
    pub(crate) document: f64,
}

/// What this program times when `measure` starts it with `flag`.
pub(crate) fn engine_side(flag: &str) -> Option<ToBundle> {
    match flag {
        REPLIES => Some(|reply| sighting(reply).transaction.extract()),
        DOCUMENTS => Some(extract),
        _ => None,
    }
}

pub(crate) fn measure(setup: &Setup) -> Times {
    let replies = setup.workload.replies();
    let reply_file = setup.write("replies.jsonl", &replies.join("\n"));
    let document_file = setup.write("documents.jsonl", &through_jsonb(setup, &replies).join("\n"));
    let this = std::env::current_exe().expect("this program has a path");
    let mut sides = [
        TimedProcess::start(Command::new(program("KB_SOL_CARBON")).arg(&reply_file)),
        TimedProcess::start(Command::new(&this).arg(REPLIES).arg(&reply_file)),
        TimedProcess::start(Command::new(&this).arg(DOCUMENTS).arg(&document_file)),
    ];

    let (mut carbon, mut reply, mut document) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let passes = sides.each_mut().map(TimedProcess::pass);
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
