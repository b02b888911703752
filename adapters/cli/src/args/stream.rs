//! The arguments of `stream`, and those that it shares with `follow`.

use clap::Args;

use super::acquisition::{Node, Wanted};
use super::{Monitoring, Through};

#[derive(Args)]
#[command(
    after_help = "With --rpc, it also fills its gaps. Helius alone needs --rpc for block times, without which trades \
                  reach no candle, and to settle forks below --commitment finalized."
)]
pub(crate) struct Stream {
    /// A Helius wss:// endpoint, with its ?api-key=
    #[arg(long, value_name = "URL", env = "KB_SOL_HELIUS_URL", hide_env_values = true)]
    pub(crate) helius: Option<String>,
    /// A Yellowstone gRPC endpoint; its token comes from KB_SOL_YELLOWSTONE_TOKEN
    #[arg(long, value_name = "URL", env = "KB_SOL_YELLOWSTONE_URL", hide_env_values = true)]
    pub(crate) yellowstone: Option<String>,
    /// From the config file. It is no flag, because other users can read a command line.
    #[arg(skip)]
    pub(crate) yellowstone_token: Option<String>,
    /// Start at this slot [default: where it left off, else the tip]
    #[arg(long, value_name = "SLOT")]
    pub(crate) from: Option<u64>,
    /// Stop once every feed is past this slot
    #[arg(long, value_name = "SLOT")]
    pub(crate) until: Option<u64>,
    /// How many PostgreSQL connections share the writing of a batch
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = super::job_count())]
    pub(crate) jobs: u8,
    #[command(flatten)]
    pub(crate) through: Through,
    #[command(flatten)]
    pub(crate) wanted: Wanted,
    #[command(flatten)]
    pub(crate) node: Node,
    #[command(flatten)]
    pub(crate) monitoring: Monitoring,
}
