//! The forms that the reader accepts, and what it says of the others.

mod archives;
mod broken;
mod clients;
mod corpus;
mod envelopes;
mod facts;
mod parallel;
mod resavings;
mod secrets;
mod yellowstone_json;

use std::io::Read;

use kb_sol_engine::{Input, Refusal, Sighting};
use kb_sol_rpc::{ReadOptions, Reader};

fn read(bytes: impl AsRef<[u8]>) -> Vec<Input> {
    read_from(bytes.as_ref())
}

fn read_from(input: impl Read + Send) -> Vec<Input> {
    Reader::new(input, "test", ReadOptions::default()).collect()
}

fn read_file(name: &str, bytes: impl AsRef<[u8]>, options: ReadOptions) -> Vec<Input> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    Reader::open(folder.path().join(name), options).unwrap().collect()
}

#[track_caller]
fn only(mut inputs: Vec<Input>) -> Input {
    assert_eq!(inputs.len(), 1, "{inputs:?}");
    inputs.remove(0)
}

#[track_caller]
fn sighting(json: impl ToString) -> Sighting {
    only(read(json.to_string())).unwrap()
}

#[track_caller]
fn refusal(json: impl ToString) -> Box<Refusal> {
    only(read(json.to_string())).unwrap_err()
}

/// `ok` or the refusal's code, for each input.
fn codes(inputs: &[Input]) -> String {
    inputs
        .iter()
        .map(|input| input.as_ref().map_or_else(|refusal| refusal.code, |_| "ok"))
        .collect::<Vec<_>>()
        .join(" ")
}
