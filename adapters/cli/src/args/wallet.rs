//! The arguments that name wallets.
//!
//! They are plain text here, because clap would print a secret key that was given by mistake.

use std::ops::RangeInclusive;

use clap::{Args, Subcommand};

use super::slot_range;

#[derive(Subcommand)]
pub(crate) enum WalletCommand {
    /// Watch a public address, or change its label
    Add {
        /// The public address; never give a secret key
        address: String,
        /// A name to use in place of the address
        #[arg(long, value_name = "TEXT")]
        label: Option<String>,
    },
    /// List the watched addresses
    List,
    /// Stop watching an address; its transactions stay
    Remove {
        /// The wallet
        #[arg(value_name = "ADDRESS|LABEL")]
        wallet: String,
    },
    /// Print any address's net change by mint, and its latest transactions
    Show {
        /// Any public address, or a watched one's label
        #[arg(value_name = "ADDRESS|LABEL")]
        wallet: String,
        /// Only in this inclusive range; either end may be left out
        #[arg(long, value_name = "A..B", value_parser = slot_range)]
        slots: Option<RangeInclusive<u64>>,
        /// How many transactions to list; the net change counts all
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Print any address's profit and loss for each token, first in, first out
    Pnl {
        /// Any public address, or a watched one's label
        #[arg(value_name = "ADDRESS|LABEL")]
        wallet: String,
        /// Print CSV
        #[arg(long, conflicts_with = "json")]
        csv: bool,
    },
}

#[derive(Args)]
#[group(skip)]
pub(crate) struct Wallets {
    /// This wallet and its token accounts, instead of whole blocks; repeatable
    #[arg(long, value_name = "ADDRESS|LABEL", group = "whose")]
    pub(crate) wallet: Vec<String>,
    /// Every watched wallet, in the same way
    #[arg(long, group = "whose")]
    pub(crate) wallets: bool,
}
