//! The arguments of the commands that ask a node, and of `prune`.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgGroup, Args};
use jiff::SignedDuration;
use kb_sol_engine::{Commitment, Pubkey, Signature};
use kb_sol_rpc::RpcClient;
use kb_sol_runtime::{Indexer, IndexerBuilder};
use kb_sol_views::filters::{age, duration};

use super::{KeyFilter, Monitoring, Through, Wallets, slot_range};

#[derive(Args)]
#[command(next_help_heading = "Endpoint")]
pub(crate) struct Node {
    /// A JSON-RPC endpoint; only its scheme, host and port are ever stored or printed
    #[arg(long, value_name = "URL", env = "KB_SOL_RPC_URL", hide_env_values = true)]
    pub(crate) rpc: Option<String>,
    /// The most requests a second, retries included [default: as many as the endpoint allows]
    #[arg(long, value_name = "N", value_parser = rate)]
    pub(super) rate: Option<f64>,
    /// How sure the cluster must be; below finalized, a fork can take rows back. Only stream takes processed
    #[arg(long, value_name = "C", default_value = "finalized")]
    #[arg(value_parser = PossibleValuesParser::new(["processed", "confirmed", "finalized"]).try_map(|text| text.parse::<Commitment>()))]
    commitment: Commitment,
    /// How often to send a request again
    #[arg(long, value_name = "N", default_value_t = 7)]
    retries: u32,
    /// How long a request may take, or a feed may be silent
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = pause)]
    pub(crate) timeout: Duration,
}

impl Node {
    /// An indexer with these settings, and with the node as a source.
    pub(crate) fn required(&self) -> anyhow::Result<IndexerBuilder> {
        anyhow::ensure!(
            given(&self.rpc).is_some(),
            "name an endpoint with --rpc or KB_SOL_RPC_URL, or in the config file; the public one is https://api.mainnet-beta.solana.com"
        );
        anyhow::ensure!(
            self.commitment > Commitment::Processed,
            "--commitment processed is only for stream, because a node gives history from confirmed up"
        );
        self.optional()
    }

    /// The same where there may be no node.
    pub(crate) fn optional(&self) -> anyhow::Result<IndexerBuilder> {
        let indexer =
            Indexer::builder().commitment(self.commitment).max_rate(self.rate).retries(self.retries);
        let Some(url) = given(&self.rpc) else { return Ok(indexer) };
        let node = RpcClient::new(url, self.commitment.max(Commitment::Confirmed)).context("--rpc")?;
        Ok(indexer.source(node.with_timeout(self.timeout)))
    }
}

/// An empty variable is no URL.
pub(crate) fn given(url: &Option<String>) -> Option<&str> {
    url.as_deref().filter(|url| !url.is_empty())
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true))]
pub(crate) struct Fetch {
    /// The transactions to get
    #[arg(value_name = "SIGNATURE", group = "what")]
    pub(crate) signatures: Vec<Signature>,
    /// Get the transactions that were refused, such as jsonParsed ones, and are not stored
    #[arg(long, group = "what")]
    pub(crate) quarantined: bool,
    #[command(flatten)]
    pub(crate) through: Through,
    #[command(flatten)]
    pub(crate) node: Node,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true).multiple(true).args(["address", "slots", "wallet", "wallets"]))]
pub(crate) struct Backfill {
    /// Get this address's transactions, newest first, instead of whole blocks
    #[arg(long, value_name = "KEY", group = "whose")]
    pub(crate) address: Option<Pubkey>,
    #[command(flatten)]
    pub(crate) wallets: Wallets,
    /// An inclusive range; with no end, it runs to the tip
    #[arg(long, value_name = "A..B", value_parser = slot_range)]
    pub(crate) slots: Option<RangeInclusive<u64>>,
    /// Only each address's newest N transactions in the range
    #[arg(long, value_name = "N", requires = "whose")]
    pub(crate) limit: Option<u64>,
    /// Ask again for what is covered or stored
    #[arg(long)]
    pub(crate) refetch: bool,
    #[command(flatten)]
    pub(crate) through: Through,
    #[command(flatten)]
    pub(crate) wanted: Wanted,
    #[command(flatten)]
    pub(crate) node: Node,
}

#[derive(Args)]
pub(crate) struct Wanted {
    /// Keep validators' votes
    #[arg(long)]
    pub(super) votes: bool,
    #[command(flatten)]
    pub(super) keys: KeyFilter,
}

impl Wanted {
    pub(crate) fn filter(&self) -> kb_sol_engine::sources::TransactionFilter {
        self.keys.with_votes(self.votes)
    }
}

#[derive(Args)]
pub(crate) struct Follow {
    /// Follow this address instead of every block
    #[arg(long, value_name = "KEY", group = "whose")]
    pub(crate) address: Option<Pubkey>,
    #[command(flatten)]
    pub(crate) wallets: Wallets,
    /// Start at this slot [default: where it left off, else where the address's backfill ends, else the tip]
    #[arg(long, value_name = "SLOT")]
    pub(crate) from: Option<u64>,
    /// The time from one poll to the next
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = pause)]
    pub(crate) interval: Duration,
    #[command(flatten)]
    pub(crate) through: Through,
    #[command(flatten)]
    pub(crate) wanted: Wanted,
    #[command(flatten)]
    pub(crate) node: Node,
    #[command(flatten)]
    pub(crate) monitoring: Monitoring,
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").multiple(true).requires("how"))]
#[command(group = ArgGroup::new("how").multiple(true).requires("which"))]
#[command(group = ArgGroup::new("action").required(true).multiple(true))]
pub(crate) struct Prune {
    /// Transactions in this inclusive range; either end may be left out
    #[arg(long, value_name = "A..B", value_parser = slot_range, group = "which")]
    pub(crate) slots: Option<RangeInclusive<u64>>,
    /// Transactions whose block is older than this, as in 30d or 12h
    #[arg(long, value_name = "AGE", value_parser = age, group = "which")]
    pub(crate) older_than: Option<SignedDuration>,
    /// Move their documents to this new .zst or .gz file, which `ingest` restores
    #[arg(long, value_name = "FILE", value_parser = compressed_file, groups = ["how", "action"])]
    pub(crate) archive: Option<PathBuf>,
    /// Drop their documents for good; hashes and core rows stay
    #[arg(long, groups = ["how", "action"], conflicts_with_all = ["archive", "delete"])]
    pub(crate) purge: bool,
    /// Remove every row of theirs for good; with --archive, only those that went into the file
    #[arg(long, groups = ["how", "action"])]
    pub(crate) delete: bool,
    /// Remove all observations older than this, for good
    #[arg(long, value_name = "AGE", value_parser = age, group = "action")]
    pub(crate) delete_observations: Option<SignedDuration>,
    /// Remove all quarantined input older than this, for good
    #[arg(long, value_name = "AGE", value_parser = age, group = "action")]
    pub(crate) delete_quarantine: Option<SignedDuration>,
    /// Forget the feed's retractions that are older than this; a cursor from before one of them expires
    #[arg(long, value_name = "AGE", value_parser = age, group = "action")]
    pub(crate) delete_changes: Option<SignedDuration>,
    /// Count, and change nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
}

pub(super) fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|rate| (0.001..=1e6).contains(rate))
        .ok_or("expected a number from 0.001 to 1000000")
}

pub(super) fn pause(text: &str) -> Result<Duration, &'static str> {
    duration(text).map(SignedDuration::unsigned_abs)
}

fn compressed_file(text: &str) -> Result<PathBuf, &'static str> {
    if text.ends_with(".zst") || text.ends_with(".gz") {
        Ok(text.into())
    } else {
        Err("the name must end in .zst or .gz")
    }
}
