//! The arguments of `launches`.

use clap::Args;

use super::Listing;
use super::markets::hiding;

#[derive(Args)]
#[command(mut_args = hiding(&["side", "min_amount", "max_amount", "min_usd", "max_usd"]))]
pub(crate) struct Launches {
    /// List the moves from a bonding curve to a pool instead, also of coins whose launch is not stored
    #[arg(long, conflicts_with = "trader")]
    pub(crate) graduations: bool,
    #[command(flatten)]
    pub(crate) listing: Listing,
}
