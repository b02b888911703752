//! `swaps` and `transfers`.

use anyhow::Result;
use kb_sol_engine::materialize::{FailedSwap, Swap, Transfer};
use kb_sol_engine::read;

use super::listing::list_dataset;
use super::markets::valued;
use crate::Exit;
use crate::args::{Global, Listing, Swaps};

pub(super) fn swaps(global: &Global, args: &Swaps) -> Result<Exit> {
    match args.failed {
        true => list_dataset::<FailedSwap, FailedSwap>(global, &args.listing, |store, filter, page| {
            read::list(store, filter, page)
        }),
        false => list_dataset::<Swap, _>(global, &args.listing, valued::<Swap>),
    }
}

pub(super) fn transfers(global: &Global, args: &Listing) -> Result<Exit> {
    list_dataset::<Transfer, _>(global, args, valued::<Transfer>)
}
