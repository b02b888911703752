//! One module for each command.

mod backfill;
mod convert;
mod decode;
mod demo;
mod export;
mod extract;
mod fetch;
mod follow;
mod indexing;
mod ingest;
mod input_counts;
mod lake;
mod launches;
mod listing;
mod markets;
mod programs;
mod prune;
mod replay;
mod serve;
mod show;
mod sources;
mod stage_counts;
mod stages;
mod status;
mod stream;
mod swaps;
mod tail;
mod targets;
mod top;
mod verify;
mod wallet;

use std::fmt::Display;
use std::io::Write;

use anyhow::Result;
use clap::CommandFactory;
use kb_sol_diesel::Store;
use kb_sol_engine::{CoreExtractionSelectionFilter, CoreExtractionStore};

use crate::args::{Cli, Command, Global};
use crate::{Exit, output};

pub(crate) fn run(Cli { global, command }: Cli) -> Result<Exit> {
    match command {
        Command::Demo => demo::run(&global),
        Command::Ingest(args) => ingest::run(&global, args),
        Command::Fetch(args) => fetch::run(&global, args),
        Command::Backfill(args) => backfill::run(&global, &args),
        Command::Follow(args) => follow::run(&global, &args),
        Command::Stream(args) => stream::run(&global, &args),
        Command::Prune(args) => prune::run(&global, &args),
        Command::Sources => sources::run(&global),
        Command::Extract(args) => extract::run(&global, &args),
        Command::Decode(args) => decode::decode(&global, &args),
        Command::Materialize(args) => decode::materialize(&global, &args),
        Command::Replay(args) => replay::run(&global, args),
        Command::Programs(args) => programs::run(&global, &args),
        Command::Trades(args) => markets::trades(&global, &args),
        Command::Candles(args) => markets::candles(&global, &args),
        Command::Launches(args) => launches::launches(&global, &args),
        Command::Liquidity(args) => launches::liquidity(&global, &args),
        Command::Tail(args) => tail::run(&global, &args),
        Command::Top(args) => top::run(&global, &args),
        Command::Swaps(args) => swaps::swaps(&global, &args),
        Command::Transfers(args) => swaps::transfers(&global, &args),
        Command::Wallet(command) => wallet::run(&global, command),
        Command::Lake(command) => lake::run(&global, command),
        Command::Show(args) => show::run(&global, args),
        Command::Serve(args) => serve::run(&global, args),
        Command::Canonical(files) => convert::canonical(&files),
        Command::Bundle(files) => convert::bundle(&files),
        Command::Status => status::run(&global),
        Command::Verify(args) => verify::run(&global, &args),
        Command::Export(args) => export::run(&global, &args),
        Command::Migrate => migrate(&global),
        Command::Completions { shell } => completions(shell),
    }
}

fn migrate(global: &Global) -> Result<Exit> {
    let applied = Store::open_unmigrated(&global.database)?.migrate()?;
    let text = if applied.is_empty() {
        "The schema is up to date.".into()
    } else {
        format!("Applied {}.", applied.join(", "))
    };
    output::result(global.json, &serde_json::json!({ "applied_migrations": applied }), text)?;
    Ok(Exit::Done)
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    // `generate` panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "kb-sol", &mut script);
    output::stdout().write_all(&script)?;
    Ok(Exit::Done)
}

/// Prints `note` if `filter` selects any transaction.
fn note_if_any(
    store: &Store<'_>,
    mut filter: CoreExtractionSelectionFilter,
    note: impl Display,
) -> Result<()> {
    filter.limit = Some(1);
    if !store.list_raw_transactions_for_core_extraction(&filter)?.is_empty() {
        output::message("note", note);
    }
    Ok(())
}

/// Lists the counts that are not zero: `3 new, 1 rejected`.
fn tally(counts: &[(u64, &str)]) -> String {
    let parts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    if parts.is_empty() { "nothing to do".into() } else { parts.join(", ") }
}
