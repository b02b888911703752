//! The real binary, as users run it.

mod acquisition;
mod activity;
mod amounts;
mod clients;
mod closed_output;
mod commands;
mod config;
mod corpus;
mod databases;
mod decoding;
mod demo;
mod endpoints;
mod faults;
mod help;
mod lake;
mod launches;
mod layout;
mod limits;
mod quarantine;
mod readme;
mod released;
mod retention;
mod secrets;
mod serve;
mod show;
mod stream;
mod tables;
mod tail;
mod trades;
mod undeclared;
mod verify;
mod wallets;

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::wait_until;
use serde_json::Value;

const BINARY: &str = env!("CARGO_BIN_EXE_kb-sol");

#[derive(Debug)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.out, self.err);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.err.contains(text), "{}", self.err);
        self
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code(), out, err }
    }
}

fn piped(mut command: Command, database: &str) -> Command {
    command
        .env("KB_SOL_DATABASE", database)
        .env("KB_SOL_CONFIG", "")
        .env_remove("CLICOLOR_FORCE")
        .env_remove("KB_SOL_RPC_URL")
        .env_remove("KB_SOL_HELIUS_URL")
        .env_remove("KB_SOL_YELLOWSTONE_URL")
        .env_remove("KB_SOL_LOG")
        .env("NO_PROXY", "127.0.0.1");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn command(database: &str, args: &[&str]) -> Command {
    let mut command = piped(Command::new(BINARY), database);
    command.args(args);
    command
}

/// The binary, started by a shell that first runs `setup`, such as a `ulimit`.
fn limited(setup: &str, database: &str, args: &[&str]) -> Command {
    let mut command = piped(Command::new("bash"), database);
    command.args(["-c", &format!("{setup}; exec \"$0\" \"$@\""), BINARY]).args(args);
    command
}

fn feed(mut command: Command, input: &str) -> Ran {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        // A command that stops early closes the pipe, and its status says so.
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap().into()
    })
}

fn run(db: &TestDatabase, args: &[&str]) -> Ran {
    feed(command(&db.url, args), "")
}

fn run_on(db: &TestDatabase, args: &[&str], input: &str) -> Ran {
    feed(command(&db.url, args), input)
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn ingest_sample(db: &TestDatabase) {
    run(db, &["ingest", text(&kb_sol_testkit::sample_path())]).exits(0);
}

/// Stores the sample, and leaves the stages after extraction pending.
fn extract_sample(db: &TestDatabase) {
    run(db, &["ingest", "--through", "extract", text(&kb_sol_testkit::sample_path())]).exits(0);
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

fn press_ctrl_c(child: &Child) {
    assert!(
        Command::new("bash").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
}
