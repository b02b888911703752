//! The arguments of `launches`.

use clap::Args;

use super::Listing;

#[derive(Args)]
pub(crate) struct Launches {
    /// List the moves from a bonding curve to a pool instead, also of coins whose launch is not stored
    #[arg(long, conflicts_with = "trader")]
    pub(crate) graduations: bool,
    #[command(flatten)]
    pub(crate) listing: Listing,
}
