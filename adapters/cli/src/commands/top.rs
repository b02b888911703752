//! `top`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Stage;
use kb_sol_engine::read::{self, MarketFilter, Ranking};
use kb_sol_views::{Ranks, TopPool, TopToken, TopTrader};

use super::listing::{filter_of, note_if_one_mint, print_lines, print_table};
use super::stages::note_if_behind;
use crate::args::{Global, Top};
use crate::render::MarketRow;
use crate::{Exit, output};

const ROWS_IN_A_TABLE: usize = 20;

pub(super) fn run(global: &Global, args: &Top) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let filter = filter_of(&store, &args.filter)?;
    match args.ranking {
        Ranking::Tokens => print::<TopToken>(global, args, &store, &filter)?,
        Ranking::Pools => print::<TopPool>(global, args, &store, &filter)?,
        _ => print::<TopTrader>(global, args, &store, &filter)?,
    }
    note_if_one_mint(&filter);
    if (args.ranking.reads_candles(&filter) || filter.since.or(filter.until).is_some())
        && let count @ 1.. = read::undated_trades(&store, &filter)?
    {
        let left_out = output::counted(count, "trade");
        output::message("note", format_args!("this leaves out {left_out} with no block time"));
    }
    note_if_behind(&store, Stage::Materialization)?;
    Ok(Exit::Done)
}

fn print<R: Ranks + MarketRow>(
    global: &Global,
    args: &Top,
    store: &Store<'_>,
    filter: &MarketFilter,
) -> Result<()> {
    let is_table = !args.csv && !global.json;
    let limit = args.limit.unwrap_or(if is_table { ROWS_IN_A_TABLE } else { usize::MAX });
    let rows = kb_sol_views::top::<R>(store, filter, limit)?;
    match is_table {
        true => print_table(store, &rows),
        false => print_lines(store, args.csv, args.names, |print| print(&rows)),
    }
}
