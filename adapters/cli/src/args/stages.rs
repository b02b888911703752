//! The arguments of the stages after extraction, and of `replay` and `programs`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use kb_sol_engine::{LedgerStatus, Pubkey, Stage, Tables};

use super::Scope;

/// A stage, by the name of its command or the one that it has in the ledger.
#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum StageName {
    #[value(aliases = ["core_extraction", "core"])]
    Extract,
    Decode,
    #[value(aliases = ["materialization", "trades"])]
    Materialize,
}

impl From<StageName> for Stage {
    fn from(name: StageName) -> Self {
        match name {
            StageName::Extract => Self::CoreExtraction,
            StageName::Decode => Self::Decode,
            StageName::Materialize => Self::Materialization,
        }
    }
}

#[derive(Args)]
pub(crate) struct Through {
    /// The last stage to run on what is stored; later ones also do the work that was pending before
    #[arg(long, value_name = "STAGE", default_value = "materialize")]
    through: StageName,
    #[command(flatten)]
    tables: TableChoice,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct TableChoice {
    /// The tables to fill, which the store remembers: all, markets, or a list such as markets,logs
    ///
    /// markets is trades, swaps, transfers, launches and liquidity. The others are account_keys, instructions, logs,
    /// balance_changes, events and failed_swaps. The document and the transaction's row are always stored, so
    /// `kb-sol extract --tables LIST` can fill in any table later. A new store has all.
    #[arg(long = "tables", value_name = "LIST")]
    pub(crate) list: Option<Tables>,
}

impl Through {
    /// The last stage to run, and the tables to fill.
    pub(crate) fn extent(&self) -> (Option<Stage>, TableChoice) {
        (Some(self.through.into()), self.tables)
    }
}

#[derive(Args)]
pub(crate) struct Idls {
    /// An Anchor IDL, or a folder of them
    #[arg(long, value_name = "FILE|FOLDER")]
    pub(crate) idl: Vec<PathBuf>,
    /// The program of the one IDL given; without this, the IDL or else its file's name must have the address
    #[arg(long, value_name = "ID", requires = "idl")]
    pub(crate) idl_program: Option<Pubkey>,
}

#[derive(Args)]
pub(crate) struct Decode {
    #[command(flatten)]
    pub(crate) idls: Idls,
    /// Remove this decoder, with its events and its IDL, and do nothing else
    #[arg(long, value_name = "NAME", conflicts_with_all = ["idl", "Work", "Scope"])]
    pub(crate) forget: Option<String>,
    #[command(flatten)]
    pub(crate) work: Work,
}

#[derive(Args)]
pub(crate) struct Work {
    /// Do again what was done, too
    #[arg(long)]
    pub(crate) force: bool,
    /// Do again the instructions in this state too: failed or succeeded
    #[arg(long, value_name = "S", conflicts_with = "force")]
    pub(crate) state: Option<LedgerStatus>,
    #[command(flatten)]
    pub(crate) scope: Scope,
}

#[derive(Args)]
pub(crate) struct Replay {
    /// The stage whose work is to be done again
    #[arg(long, value_name = "STAGE")]
    pub(crate) stage: StageName,
    /// Count, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    #[command(flatten)]
    pub(crate) scope: Scope,
    /// Done by this decoder, as the ledger names it
    #[arg(long, value_name = "NAME")]
    pub(crate) module: Option<String>,
    /// Done by this version
    #[arg(long, value_name = "V")]
    pub(crate) version: Option<String>,
    /// Of this protocol, such as spl_token
    #[arg(long, value_name = "NAME")]
    pub(crate) surface: Option<String>,
    /// With instruction data that starts with these bytes
    #[arg(long, value_name = "HEX", value_parser = |text: &str| const_hex::decode(text).map(Vec::into_boxed_slice))]
    pub(crate) discriminator: Option<Box<[u8]>>,
    /// In this state in the ledger: succeeded, failed or replay_requested
    #[arg(long, value_name = "S")]
    pub(crate) state: Option<LedgerStatus>,
}

#[derive(Args)]
pub(crate) struct Programs {
    /// Only this program
    #[arg(long, value_name = "ID")]
    pub(crate) program: Option<Pubkey>,
    /// Only what is not decoded, ranked by how much of that there is
    #[arg(long)]
    pub(crate) undecoded: bool,
    /// Only programs that swap tokens and have no venue, ranked by the dollar volume of their inferred trades
    #[arg(long, conflicts_with_all = ["undecoded", "discriminators"])]
    pub(crate) undeclared: bool,
    /// At most this many programs
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub(crate) limit: usize,
    /// At most this many discriminators of each [default: 5, or 100 with --program]
    #[arg(long, value_name = "N")]
    pub(crate) discriminators: Option<usize>,
}
