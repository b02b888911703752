//! The `kb-sol` command line.

mod args;
mod commands;
mod export_file;
mod idls;
mod inputs;
mod interrupt;
mod monitor;
mod output;
mod paced;
mod render;

use std::process::ExitCode;

use clap::Parser;

/// How a command that could run ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done = 0,
    SomeFailed = 1,
    Interrupted = 130,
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
    match commands::run(args::Cli::parse()) {
        Ok(exit) => ExitCode::from(exit as u8),
        Err(error) => {
            output::message("error", format_args!("{error:#}"));
            ExitCode::from(COULD_NOT_RUN)
        }
    }
}
