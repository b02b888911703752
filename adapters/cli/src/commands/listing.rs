//! What the commands that list rows share: filters, pages, and the table, JSON and CSV forms.

use anyhow::{Context, Result};
use kb_sol_diesel::Store;
use kb_sol_engine::read::{self, MarketFilter, Page};
use kb_sol_engine::store::Row;
use kb_sol_engine::{Stage, StoreError};
use kb_sol_views::{Record, Sheet, Tokens, filters};
use serde_json::Value;

use super::stages::note_if_behind;
use super::wallet;
use crate::Exit;
use crate::args::{Filter, Global, Listing};
use crate::output::{self, JsonLines};
use crate::render::{DOLLARS_ADVICE, MarketRow, table};

const ROWS_IN_A_TABLE: u32 = 50;
const ROWS_AT_ONCE: u32 = 10_000;

pub(super) fn list<R: MarketRow>(
    global: &Global,
    args: &Listing,
    fetch: impl Fn(&Store<'_>, &MarketFilter, Page<'_, R>) -> Result<Vec<R>, StoreError>,
) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let filter = filter_of(&store, &args.filter)?;
    print(global, args, &store, &filter, fetch)?;
    note_if_one_mint(&filter);
    if filter.since.or(filter.until).is_some()
        && let count @ 1.. = read::undated_trades(&store, &filter)?
    {
        let left_out = output::counted(count, "trade");
        output::message("note", format_args!("--since and --until leave out {left_out} with no block time"));
    }
    note_if_behind(&store, Stage::Materialization)?;
    Ok(Exit::Done)
}

/// The same for rows that are read from a dataset other than trades.
pub(super) fn list_dataset<L: kb_sol_views::Listing + MarketRow>(
    global: &Global,
    args: &Listing,
) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let filter = filter_of(&store, &args.filter)?;
    print(global, args, &store, &filter, |store, filter, page| kb_sol_views::list::<L>(store, filter, page))?;
    if filter.since.or(filter.until).is_some() && read::has_undated::<L::Row>(&store, &filter)? {
        output::message("note", "--since and --until leave out rows with no block time");
    }
    if read::processors(&store)?.iter().all(|known| known.name != L::Row::TABLE.name) {
        output::message("note", "this store has no such rows until `kb-sol materialize` has run");
    } else {
        note_if_behind(&store, Stage::Materialization)?;
    }
    Ok(Exit::Done)
}

fn print<R: MarketRow>(
    global: &Global,
    args: &Listing,
    store: &Store<'_>,
    filter: &MarketFilter,
    fetch: impl Fn(&Store<'_>, &MarketFilter, Page<'_, R>) -> Result<Vec<R>, StoreError>,
) -> Result<()> {
    let each_page = |print: &mut dyn FnMut(&[R]) -> Result<()>| {
        if let Some(limit) = args.limit {
            return print(&fetch(store, filter, Page::Last(limit))?);
        }
        let mut rows = fetch(store, filter, Page::After(None, ROWS_AT_ONCE))?;
        while let Some(last) = rows.last().filter(|_| !output::is_closed()) {
            print(&rows)?;
            rows = fetch(store, filter, Page::After(Some(last), ROWS_AT_ONCE))?;
        }
        Ok(())
    };
    if args.csv || global.json {
        // A filter that is refused must leave no header behind.
        fetch(store, filter, Page::Last(0))?;
        print_lines(store, args.csv, args.names, each_page)?;
    } else {
        let rows = fetch(store, filter, Page::Last(args.limit.unwrap_or(ROWS_IN_A_TABLE)))?;
        print_table(store, &rows)?;
        if !rows.is_empty() && rows.iter().all(R::lacks_value) {
            output::message("note", DOLLARS_ADVICE);
        }
        if args.limit.is_none() && rows.len() == ROWS_IN_A_TABLE as usize {
            output::message("note", "these are the latest; --limit, --json or --csv gives more");
        }
    }
    Ok(())
}

pub(super) fn filter_of(store: &Store<'_>, args: &Filter) -> Result<MarketFilter> {
    let trader =
        args.trader.as_ref().map(|name| wallet::resolve(&read::wallets(store)?, name).context("--trader"));
    let mut filter = args.with_trader(trader.transpose()?);
    filters::prepare(store, &mut filter, |name| format!("--{}", name.replace('_', "-")))?;
    Ok(filter)
}

/// For the commands that read trades, to which such a pair means nothing.
pub(super) fn note_if_one_mint(filter: &MarketFilter) {
    if filter.pair.is_some_and(|pair| pair.base_mint == pair.quote_mint) {
        output::message("note", "a trade is between two different mints; `kb-sol swaps` lists round trips");
    }
}

pub(super) fn print_table<R: MarketRow>(store: &Store<'_>, rows: &[R]) -> Result<()> {
    let tokens = Tokens::read(store, rows.iter().flat_map(R::mints))?;
    Ok(output::result(false, &(), table(&R::headings(), rows.iter().map(|row| row.cells(&tokens))))?)
}

/// Prints the rows that `each_page` gives, as CSV or else as JSON.
pub(super) fn print_lines<R: Record>(
    store: &Store<'_>,
    as_csv: bool,
    with_names: bool,
    each_page: impl FnOnce(&mut dyn FnMut(&[R]) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let sheet = |rows: &[R]| Sheet::read(store, rows, with_names);
    if as_csv {
        let mut out = csv::Writer::from_writer(output::stdout());
        out.write_record(Sheet::columns::<R>(with_names).iter().map(|column| column.name))?;
        each_page(&mut |rows| {
            Ok(sheet(rows)?.rows().iter().try_for_each(|row| out.write_record(row.iter().map(cell)))?)
        })?;
        return Ok(out.flush()?);
    }
    let mut out = JsonLines::new();
    each_page(&mut |rows| Ok(sheet(rows)?.objects().try_for_each(|row| out.value(&row))?))?;
    Ok(out.finish()?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => output::csv_text(text),
        // JSON would give a small one an exponent.
        Value::Number(number) if number.to_string().contains('e') => {
            number.as_f64().map_or_else(String::new, |number| number.to_string())
        }
        number => number.to_string(),
    }
}
