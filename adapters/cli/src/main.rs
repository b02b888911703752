//! The `kb-sol` command line.

mod args;
mod commands;
mod export_file;
mod idls;
mod inputs;
mod interrupt;
mod monitor;
mod output;
mod render;
mod secrets;

use std::io::Write;
use std::process::ExitCode;

use secrets::Secrets;

/// A load frees on one thread what another allocated, and the system's allocator takes a seventh of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How a command that could run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    SomeFailed = 1,
    Interrupted = interrupt::EXIT_STATUS as isize,
}

const COULD_NOT_RUN: u8 = 2;

impl Exit {
    fn after(failures: u64) -> Self {
        if interrupt::is_requested() {
            Self::Interrupted
        } else if failures > 0 {
            Self::SomeFailed
        } else {
            Self::Done
        }
    }
}

fn main() -> ExitCode {
    let mut secrets = Secrets::of_process();
    let error = match secrets.refuse_keypairs().and_then(|()| commands::run(args::parse(&mut secrets)?)) {
        Ok(exit) => return ExitCode::from(exit as u8),
        Err(error) => error,
    };
    match error.downcast_ref::<clap::Error>() {
        Some(help) if !help.use_stderr() => help.exit(),
        // With standard error closed there is nobody to tell.
        Some(usage) => {
            write!(anstream::stderr(), "{}", secrets.redact(&usage.render().ansi().to_string())).unwrap_or(())
        }
        None => output::message("error", secrets.redact(&format!("{error:#}"))),
    }
    ExitCode::from(if interrupt::is_requested() { interrupt::EXIT_STATUS } else { COULD_NOT_RUN })
}
