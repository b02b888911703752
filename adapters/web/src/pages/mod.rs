//! The explorer. Pages are made here, whole. Their scripts only add the chart, copying and live updates.
//!
//! All markup comes from `maud`, which escapes every value. No link or source is ever made from on-chain text.

mod call_tree;
mod home;
mod layout;
mod lists;
mod market;
mod parts;
mod program;
mod rows;
mod search;
mod story;
mod table;
mod transaction;
mod wallet;

use kb_sol_engine::materialize::{FailedSwap, Graduation, LiquidityEvent, Swap, Trade, Transfer};
use kb_sol_views::{LaunchView, Valued};

pub(crate) use layout::of_failure;
pub(crate) use transaction::read_transaction;
pub(crate) use wallet::read_pnl;

use crate::parameters::Arguments;
use crate::reply::{self, Failure, Response, Result};
use crate::snapshot::Snapshot;

pub(crate) fn answer(store: &Snapshot<'_>, path: &[&str], query: &str) -> Result<Response> {
    let plain = || Arguments::parse(query, &[]).map(|_| store);
    let page = match *path {
        [] => home::page(plain()?),
        ["search"] => match search::find(store, query)? {
            search::Found::One(path) => return reply::redirect(&path),
            search::Found::Several(page) => Ok(page),
        },
        ["address", address] => return reply::redirect(&search::path_of(plain()?, address)?),
        ["tx", signature] => transaction::page(plain()?, signature),
        ["token", mint] => market::token(store, mint, query),
        ["pair", base, quote] => market::pair(store, base, quote, query),
        ["pool", pool] => market::pool(store, pool, query),
        ["wallet", wallet] => wallet::page(store, wallet, query),
        ["program", program] => program::page(plain()?, program),
        ["programs"] => program::ranking(store, query),
        ["slot", slot] => lists::slot(store, slot, query),
        ["transactions"] => lists::transactions(store, query),
        ["trades"] => lists::page::<Valued<Trade>>(store, query),
        ["swaps"] => lists::page::<Valued<Swap>>(store, query),
        ["failed-swaps"] => lists::page::<FailedSwap>(store, query),
        ["transfers"] => lists::page::<Valued<Transfer>>(store, query),
        ["launches"] => lists::page::<LaunchView>(store, query),
        ["graduations"] => lists::page::<Graduation>(store, query),
        ["liquidity"] => lists::page::<LiquidityEvent>(store, query),
        _ => Err(Failure::not_found("there is no such page")),
    };
    page?.respond(store, path.first().copied().unwrap_or_default())
}
