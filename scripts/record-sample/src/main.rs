//! Executes transactions in LiteSVM and prints each as one line: the `getTransaction` reply that a
//! validator would serve for it. The output is the same on every run.
//!
//! From the repository root:
//!
//! ```sh
//! cargo run --locked --manifest-path scripts/record-sample/Cargo.toml > docs/sample.jsonl
//! ```
//!
//! The precompiles need OpenSSL. `OPENSSL_NO_VENDOR=1` uses the system's instead of compiling it.

mod balances;
mod chain;
mod relay;
mod reply;
mod scenario;
mod token;

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    for (id, landed) in (1..).zip(scenario::run()) {
        writeln!(stdout, "{}", reply::get_transaction(id, &landed))?;
    }
    Ok(())
}
