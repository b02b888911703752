//! A process that times one pass over a file each time that it is asked, as `scripts/carbon-baseline` does.

use std::hint::black_box;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use kb_sol_engine::{DocumentError, ExtractionBundle};

pub(crate) type ToBundle = fn(&str) -> Result<ExtractionBundle, DocumentError>;

/// One run over the workload. Every side must find the same number of instructions.
#[derive(Debug)]
pub(crate) struct Pass {
    pub(crate) seconds: f64,
    pub(crate) instructions: usize,
}

pub(crate) struct TimedProcess {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
}

impl TimedProcess {
    pub(crate) fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("it was built");
        let answers = BufReader::new(process.stdout.take().expect("stdout is piped")).lines();
        Self { process, answers }
    }

    pub(crate) fn pass(&mut self) -> Pass {
        writeln!(self.process.stdin.as_mut().expect("stdin is piped")).expect("it is running");
        let answer = self.answers.next().expect("it answers").expect("the answer is text");
        let (nanoseconds, instructions) = answer.split_once(' ').expect("the answer has two fields");
        Pass {
            seconds: nanoseconds.parse::<f64>().expect("it is a time") / 1e9,
            instructions: instructions.parse().expect("it is a count"),
        }
    }
}

impl Drop for TimedProcess {
    fn drop(&mut self) {
        // This closes its input first.
        self.process.wait().expect("it was started");
    }
}

/// The other end, for the engine.
pub(crate) fn serve(file: &str, to_bundle: ToBundle) {
    let text = std::fs::read_to_string(file).expect("the file was just written");
    let lines: Vec<_> = text.lines().collect();
    let count = |line: &&str| black_box(to_bundle(line)).expect("it is consistent").instructions.len();
    for _ in std::io::stdin().lines().map_while(Result::ok) {
        let start = Instant::now();
        let instructions: usize = lines.iter().map(count).sum();
        println!("{} {instructions}", start.elapsed().as_nanos());
    }
}
