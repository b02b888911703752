//! The arguments, and their help.

mod acquisition;
mod config;
mod help;
mod lake;
mod launches;
mod markets;
mod monitoring;
mod selection;
mod serve;
mod stages;
mod stream;
mod tail;
mod wallet;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Args, FromArgMatches, Parser, Subcommand, ValueHint};
use kb_sol_engine::{Commitment, Pubkey};
use kb_sol_rpc::ReadOptions;
use kb_sol_views::filters::slot_range;

pub(crate) use acquisition::{Backfill, Fetch, Follow, Node, Prune, given};
pub(crate) use lake::{LakeCommand, LakeStatus, LakeWrite};
pub(crate) use launches::Launches;
pub(crate) use markets::{Candles, Filter, Listing, Top};
pub(crate) use monitoring::Monitoring;
pub(crate) use selection::{Scope, Selection};
pub(crate) use serve::Serve;
pub(crate) use stages::{Decode, Idls, Programs, Replay, TableChoice, Through, Work};
pub(crate) use stream::Stream;
pub(crate) use tail::{Kind, Tail};
pub(crate) use wallet::{WalletCommand, Wallets};

use crate::secrets::Secrets;

pub(crate) const DEFAULT_DATABASE: &str = "kb-sol.db";

/// The arguments of this process. A flag beats the environment, which beats the config file.
pub(crate) fn parse(secrets: &mut Secrets) -> anyhow::Result<Cli> {
    let matches = help::command().try_get_matches()?;
    let mut cli = Cli::from_arg_matches(&matches)?;
    let is_database_given = matches.value_source("database") != Some(ValueSource::DefaultValue);
    config::Config::load(cli.global.config.as_deref(), secrets)?.apply(&mut cli, is_database_given);
    Ok(cli)
}

/// Keeps one canonical copy of each Solana transaction, and turns it into rows.
#[derive(Parser)]
#[command(
    name = "kb-sol",
    version,
    after_help = "Exit status: 0 if all went well, 1 if some input was rejected or failed, 2 if the command could not run."
)]
pub(crate) struct Cli {
    #[command(flatten)]
    pub(crate) global: Global,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// A postgres:// URL or a SQLite file
    #[arg(long, global = true, value_name = "URL|FILE", default_value = DEFAULT_DATABASE)]
    #[arg(env = "KB_SOL_DATABASE", hide_env_values = true, value_hint = ValueHint::FilePath)]
    pub(crate) database: String,
    /// A TOML file with the database, endpoints and filters [default: ~/.config/kb-sol/config.toml, if it exists]
    #[arg(long, global = true, value_name = "FILE", env = "KB_SOL_CONFIG", hide_env_values = true)]
    #[arg(value_hint = ValueHint::FilePath)]
    config: Option<OsString>,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Fill a new store with made-up trades, with no network, and say what to try
    Demo,
    /// Store transactions from files
    Ingest(Ingest),
    /// Get transactions by signature from a node
    Fetch(Fetch),
    /// Get an address's history or a range of slots from a node; run it again to go on, or to fill gaps
    Backfill(Backfill),
    /// Keep an address, or the chain's tip, up to date by polling a node
    Follow(Follow),
    /// Store transactions as they land, from Helius, Yellowstone or both
    Stream(Stream),
    /// Turn stored transactions into core rows
    ///
    /// With no selection but --limit, it takes what is pending or replay-requested, and what an older version
    /// built or failed. With one, it takes whatever in it is not current, failures included.
    Extract(Extract),
    /// Turn instructions into events, with the built-in decoders and any Anchor IDL
    ///
    /// It takes what is pending or replay-requested. The database keeps each IDL, so later runs need no --idl.
    Decode(Decode),
    /// Decode, then turn swaps into trades, catalogs and candles
    Materialize(Work),
    /// Ask for a stage's work to be done again; the stage's own command then does it
    Replay(Replay),
    /// Rank programs and their discriminators by use, and show what is not decoded
    Programs(Programs),
    /// List trades
    Trades(Listing),
    /// List the candles of pairs, or with --pool those of one pool; --trader chooses the pairs that it traded
    Candles(Candles),
    /// List swaps as their traders see them, from end to end
    Swaps(Swaps),
    /// List movements of SOL and tokens; --trader is the owner at either end
    ///
    /// --pair, --pool, --venue and --side choose the transfers that such trades made.
    Transfers(Listing),
    /// List new coins on Pump.fun, Raydium LaunchLab and Meteora DBC; --trader is the creator or the payer
    Launches(Launches),
    /// List the creation of pools, deposits and withdrawals; --trader is the provider
    #[command(mut_args = markets::hiding(&["side", "min_amount", "max_amount", "min_usd", "max_usd"]))]
    Liquidity(Listing),
    /// Print changes to trades or other rows as they were stored, each with a cursor to go on from
    ///
    /// Each change gives a transaction's current rows, in place of any before. With no rows, it is retracted.
    Tail(Tail),
    /// Rank tokens, pools or traders by dollar volume
    Top(Top),
    /// Watch public addresses, and show what an address gained, lost and made
    #[command(subcommand)]
    Wallet(WalletCommand),
    /// Write rows as Parquet files, for DuckDB or Spark, with no database
    #[command(subcommand)]
    Lake(LakeCommand),
    /// Print a transaction's call tree, keys and balance changes
    Show(Show),
    /// Show the store in a browser, and give its rows over HTTP
    Serve(Serve),
    /// Print each transaction's canonical document, with no database
    Canonical(Files),
    /// Print each transaction's rows as JSON, with no database
    Bundle(Files),
    /// Print counts by state, failures, gaps, and the health of the schema
    Status,
    /// Check hashes, signatures, graphs and the ledger
    Verify(Verify),
    /// Write stored transactions as lines that `ingest` restores whole
    Export(Export),
    /// Archive, purge or delete old transactions
    Prune(Prune),
    /// Compare the providers that transactions came from
    Sources,
    /// Create the schema, or bring it up to date
    Migrate,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub(crate) struct Swaps {
    /// List those that were asked for in failed transactions, with their errors
    #[arg(long)]
    pub(crate) failed: bool,
    #[command(flatten)]
    pub(crate) listing: Listing,
}

#[derive(Args)]
pub(crate) struct Files {
    /// JSON files or .car archives (plain, .gz or .zst), folders of them, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// The slot of input that has none
    #[arg(long, value_name = "N")]
    pub(crate) slot: Option<u64>,
}

impl Files {
    pub(crate) fn options(&self) -> ReadOptions {
        self.slot.into_iter().fold(ReadOptions::default(), ReadOptions::with_slot)
    }
}

#[derive(Args)]
pub(crate) struct Ingest {
    #[command(flatten)]
    pub(crate) files: Files,
    /// How sure the source was: processed, confirmed or finalized. An export keeps its own
    #[arg(long, value_name = "C", default_value = "confirmed")]
    pub(crate) commitment: Commitment,
    /// Only store; leave the transactions pending
    #[arg(long, conflicts_with = "through")]
    pub(crate) no_extract: bool,
    #[command(flatten)]
    pub(crate) through: Through,
    /// Let input that disagrees with the store take over; the old document goes to quarantine
    #[arg(long)]
    pub(crate) replace: bool,
    /// Leave out validators' votes
    #[arg(long)]
    pub(crate) no_votes: bool,
    #[command(flatten)]
    pub(crate) keys: KeyFilter,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "What to keep")]
pub(crate) struct KeyFilter {
    /// Keep only transactions that call one of these programs, at any depth
    #[arg(long, value_name = "ID")]
    program: Vec<Pubkey>,
    /// Keep only transactions that have one of these keys
    #[arg(long, value_name = "KEY")]
    account: Vec<Pubkey>,
}

impl KeyFilter {
    pub(crate) fn with_votes(&self, votes: bool) -> kb_sol_engine::sources::TransactionFilter {
        let filter = kb_sol_engine::sources::TransactionFilter::default().with_votes(votes);
        filter.with_programs(self.program.iter().copied()).with_accounts(self.account.iter().copied())
    }
}

#[derive(Args)]
pub(crate) struct Extract {
    #[command(flatten)]
    pub(crate) tables: TableChoice,
    /// Ignore the ledger; with no selection, extract everything again
    #[arg(long)]
    pub(crate) force: bool,
    /// How many batches to write at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = job_count())]
    pub(crate) jobs: u8,
    #[command(flatten)]
    pub(crate) selection: Selection,
}

#[derive(Args)]
pub(crate) struct Show {
    /// A stored transaction's signature, or a file, a folder or - to show with no database
    #[arg(value_name = "SIGNATURE|PATH")]
    pub(crate) target: PathBuf,
    /// The slot of input that has none
    #[arg(long, value_name = "N")]
    pub(crate) slot: Option<u64>,
    #[command(flatten)]
    pub(crate) idls: Idls,
}

#[derive(Args)]
pub(crate) struct Verify {
    /// Extract again where that puts things right
    #[arg(long)]
    pub(crate) repair: bool,
    #[command(flatten)]
    pub(crate) selection: Selection,
}

#[derive(Args)]
pub(crate) struct Export {
    /// A new file to write, compressed if it ends in .gz or .zst [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    pub(crate) output: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) selection: Selection,
}

fn job_count() -> clap::builder::RangedI64ValueParser<u8> {
    clap::value_parser!(u8).range(1..=32)
}
