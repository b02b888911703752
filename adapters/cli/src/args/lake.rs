//! The arguments of `lake`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueHint};

use super::acquisition::Node;
use super::{Idls, KeyFilter, slot_range};

#[derive(Subcommand)]
pub(crate) enum LakeCommand {
    /// Write every table's rows as Parquet files; run it again to go on
    ///
    /// With no PATH it takes --slots from the node, if --rpc or KB_SOL_RPC_URL names one, and otherwise from the database.
    Write(Box<LakeWrite>),
    /// Print a lake's covered slots and its gaps
    Status(LakeStatus),
}

#[derive(Args)]
pub(crate) struct LakeWrite {
    /// JSON files or .car archives (plain, .gz or .zst), folders of them, or - for standard input
    #[arg(value_name = "PATH", required_unless_present = "slots")]
    pub(crate) paths: Vec<PathBuf>,
    /// The lake's folder, which is created if need be
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) to: PathBuf,
    /// Only this inclusive range; either end may be left out
    #[arg(long, value_name = "A..B", value_parser = slot_range)]
    pub(crate) slots: Option<RangeInclusive<u64>>,
    /// Take --slots from the database, even if a node is named
    #[arg(long, conflicts_with = "paths")]
    pub(crate) from_store: bool,
    /// The slot of input that has none
    #[arg(long, value_name = "N", requires = "paths")]
    pub(crate) slot: Option<u64>,
    /// Keep the canonical documents too, in raw_transactions
    #[arg(long)]
    pub(crate) documents: bool,
    /// Let input that differs from the lake's copy take over
    #[arg(long)]
    pub(crate) replace: bool,
    /// Ask the node again for slots that are covered
    #[arg(long, conflicts_with_all = ["paths", "from_store"])]
    pub(crate) refetch: bool,
    /// How many threads derive and encode rows [default: one for each core]
    #[arg(long, value_name = "N")]
    pub(crate) jobs: Option<NonZeroUsize>,
    /// Begin new files after about this many transactions [default: 50000]
    #[arg(long, value_name = "N")]
    pub(crate) part_size: Option<NonZeroU64>,
    #[command(flatten)]
    pub(crate) idls: Idls,
    /// Leave out validators' votes
    #[arg(long)]
    pub(crate) no_votes: bool,
    #[command(flatten)]
    pub(crate) keys: KeyFilter,
    #[command(flatten)]
    pub(crate) node: Node,
}

#[derive(Args)]
pub(crate) struct LakeStatus {
    /// The lake's folder
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) folder: PathBuf,
    /// Look for gaps in this inclusive range [default: from the lake's first slot to its last]
    #[arg(long, value_name = "A..B", value_parser = slot_range)]
    pub(crate) slots: Option<RangeInclusive<u64>>,
}
