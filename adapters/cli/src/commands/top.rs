//! `top`.

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Stage;
use kb_sol_engine::read::{self, Ranked, Ranking};

use super::listing::{filter_of, print_lines, print_table};
use super::stages::{note_if_behind, require_migrated};
use crate::args::{Global, Top};
use crate::render::{MarketRow, Named, TopPool, TopToken, TopTrader};
use crate::{Exit, output};

const ROWS_IN_A_TABLE: usize = 20;

pub(super) fn run(global: &Global, args: &Top) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    require_migrated(&store, "rankings")?;
    let filter = filter_of(&store, &args.filter)?;
    let is_table = !args.csv && !global.json;
    let limit = args.limit.unwrap_or(if is_table { ROWS_IN_A_TABLE } else { usize::MAX });
    let ranked = read::top(&store, args.ranking, &filter, limit)?;
    match args.ranking {
        Ranking::Tokens => {
            let decimals = read::decimals(&store, &ranked.iter().map(|row| row.address).collect())?;
            let token = |row: Ranked| TopToken { decimals: decimals.get(&row.address).copied(), row };
            print(&store, is_table, args, ranked.into_iter().map(token).collect())?;
        }
        Ranking::Pools => print(&store, is_table, args, ranked.into_iter().map(TopPool).collect())?,
        _ => print(&store, is_table, args, ranked.into_iter().map(TopTrader).collect())?,
    }
    if (args.ranking.reads_candles(&filter) || filter.since.or(filter.until).is_some())
        && let count @ 1.. = read::undated_trades(&store, &filter)?
    {
        let left_out = output::counted(count, "trade");
        output::message("note", format_args!("this leaves out {left_out} with no block time"));
    }
    note_if_behind(&store, Stage::Materialization)?;
    Ok(Exit::Done)
}

fn print<R: MarketRow>(store: &Store<'_>, is_table: bool, args: &Top, rows: Vec<R>) -> Result<()> {
    match is_table {
        true => print_table(store, &rows),
        false if args.names => print_lines(store, args.csv, |print| print(&Named::read(store, rows)?)),
        false => print_lines(store, args.csv, |print| print(&rows)),
    }
}
