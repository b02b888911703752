//! `serve`, over HTTP. Its pages are also tested in a browser, by `adapters/web/browser`.

mod feed;
mod guards;
mod pages;
mod rows;

use kb_sol_testkit::databases::TestDatabase;
use kb_sol_testkit::market;
use kb_sol_testkit::served::Served;
use serde_json::Value;

use crate::{command, run, run_on};

/// So many of the market's transactions are in a store at first.
const STORED: u32 = 36;

fn with_market(db: TestDatabase) -> TestDatabase {
    run_on(&db, &["ingest", "-"], &market::lines(0..STORED)).exits(0);
    db
}

fn serve(db: &TestDatabase, flags: &[&str]) -> Served {
    let mut command = command(&db.url, &[&["serve"], flags].concat());
    command.env_remove("KB_SOL_SERVE_TOKEN");
    Served::start(command)
}

/// What a command prints with `--json`, line by line.
fn printed(db: &TestDatabase, line: &str) -> Vec<String> {
    let args = Vec::from_iter(line.split_whitespace().chain(["--json"]));
    run(db, &args).exits(0).out.lines().map(String::from).collect()
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}
