//! Input and databases for kb-sol's own tests and benchmarks.
//!
//! It does not depend on the engine, so what it expects is worked out independently.

#[cfg(feature = "protobuf")]
pub mod archive;
pub mod builder;
#[cfg(feature = "databases")]
pub mod databases;
pub mod execution;
#[cfg(feature = "feeds")]
pub mod feed;
pub mod launches;
pub mod market;
mod misspell;
pub mod node;
#[cfg(feature = "protobuf")]
pub mod protobuf;
pub mod script;
pub mod served;
pub mod swaps;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use misspell::{misspellings, spaced};

/// A path inside the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The file of sample transactions.
pub fn sample_path() -> PathBuf {
    repository("docs/sample.jsonl")
}

/// The sample's text: one getTransaction reply on each line.
pub fn sample_text() -> String {
    std::fs::read_to_string(sample_path()).expect("the sample is in the repository")
}

/// The `result` of each of the sample's replies.
pub fn sample() -> Vec<Value> {
    let result = |line| serde_json::from_str::<Value>(line).expect("the sample is JSON")["result"].take();
    sample_text().lines().map(result).collect()
}

/// A `getTransaction` result as Helius notifies it, which is without its block's time.
pub fn helius_notification(result: &Value) -> Value {
    let entry =
        json!({"transaction": result["transaction"], "meta": result["meta"], "version": result["version"]});
    let result =
        json!({"slot": result["slot"], "transactionIndex": result["transactionIndex"], "transaction": entry});
    json!({"jsonrpc": "2.0", "method": "transactionNotification", "params": {"subscription": 7, "result": result}})
}

/// A path inside the corpus of real transactions.
pub fn corpus(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("KB_SOL_CORPUS").expect("KB_SOL_CORPUS must name the corpus folder"))
        .join(path)
}

/// Every file under `folder`, sorted. There is at least one.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let paths = entries.map(|entry| entry.expect("the folder is readable").path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    assert!(!files.is_empty(), "{} is empty", folder.display());
    files.sort();
    files
}

/// `cases` cases from a fixed seed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override both.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(0x6b62_2d73_6f6c);
    let config =
        proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() };
    proptest::test_runner::contextualize_config(config)
}

/// Panics if it has not happened within two minutes.
#[track_caller]
pub fn wait_until(has_happened: impl Fn() -> bool) {
    for _ in 0..12_000 {
        if has_happened() {
            return;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    panic!("it never happened");
}
