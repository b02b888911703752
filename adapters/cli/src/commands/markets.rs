//! `trades` and `candles`.

use anyhow::Result;
use kb_sol_engine::materialize::Trade;
use kb_sol_views::Valued;

use super::listing::list;
use crate::Exit;
use crate::args::{Candles, Global, Listing};

pub(super) fn trades(global: &Global, args: &Listing) -> Result<Exit> {
    list::<Valued<Trade>>(global, args, |store, filter, page| kb_sol_views::list(store, filter, page))
}

pub(super) fn candles(global: &Global, args: &Candles) -> Result<Exit> {
    list(global, &args.listing, |store, filter, page| {
        kb_sol_views::candles(store, filter, args.resolution, page)
    })
}
