//! `swaps` and `transfers`.

use anyhow::Result;
use kb_sol_engine::materialize::{FailedSwap, Swap, Transfer};
use kb_sol_views::Valued;

use super::listing::list_dataset;
use crate::Exit;
use crate::args::{Global, Listing, Swaps};

pub(super) fn swaps(global: &Global, args: &Swaps) -> Result<Exit> {
    match args.failed {
        true => list_dataset::<FailedSwap>(global, &args.listing),
        false => list_dataset::<Valued<Swap>>(global, &args.listing),
    }
}

pub(super) fn transfers(global: &Global, args: &Listing) -> Result<Exit> {
    list_dataset::<Valued<Transfer>>(global, args)
}
