//! `launches` and `liquidity`.

use anyhow::Result;
use kb_sol_engine::materialize::{Graduation, LiquidityEvent};
use kb_sol_views::LaunchView;

use super::listing::list_dataset;
use crate::Exit;
use crate::args::{Global, Launches, Listing};

pub(super) fn launches(global: &Global, args: &Launches) -> Result<Exit> {
    match args.graduations {
        true => list_dataset::<Graduation>(global, &args.listing),
        false => list_dataset::<LaunchView>(global, &args.listing),
    }
}

pub(super) fn liquidity(global: &Global, args: &Listing) -> Result<Exit> {
    list_dataset::<LiquidityEvent>(global, args)
}
