//! The arguments for logs and metrics.

use std::net::SocketAddr;

use clap::Args;
use tracing::level_filters::LevelFilter;

#[derive(Args)]
#[command(next_help_heading = "Monitoring")]
pub(crate) struct Monitoring {
    /// Serve Prometheus metrics at http://ADDR/metrics, as in 127.0.0.1:9464
    #[arg(long, value_name = "ADDR")]
    pub(crate) metrics: Option<SocketAddr>,
    /// What to log: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info", env = "KB_SOL_LOG")]
    pub(crate) log: LevelFilter,
}
