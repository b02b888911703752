//! The arguments of `tail`.

use clap::{Args, ValueEnum};
use kb_sol_engine::feed::Cursor;

use super::Filter;

#[derive(Args)]
pub(crate) struct Tail {
    /// Which rows
    #[arg(long, value_enum, default_value_t = Kind::Trades)]
    pub(crate) kind: Kind,
    /// Go on after the change that had this cursor [default: the log's beginning]
    #[arg(long, value_name = "CURSOR")]
    pub(crate) after: Option<Cursor>,
    /// Pass over all that is stored now
    #[arg(long, conflicts_with = "after")]
    pub(crate) from_end: bool,
    /// Wait for more at the log's end
    #[arg(long, short)]
    pub(crate) follow: bool,
    #[command(flatten)]
    pub(crate) filter: Filter,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Kind {
    Trades,
    Swaps,
    FailedSwaps,
    Transfers,
    Launches,
    Graduations,
    Liquidity,
}
