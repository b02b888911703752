//! What the commands that list rows share: filters, pages, and the table, JSON and CSV forms.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::materialize::INFERRED_SURFACE;
use kb_sol_engine::read::{self, Listed, MarketFilter, Page};
use kb_sol_engine::{Stage, StoreError};
use serde::Serializer;
use serde_json::Value;

use super::stages::{note_if_behind, require_migrated};
use super::{finality, wallet};
use crate::Exit;
use crate::args::{Filter, Global, Listing};
use crate::output::{self, JsonLines};
use crate::render::{MarketRow, Named, Tokens, table};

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
    if filter.since.or(filter.until).is_some()
        && let count @ 1.. = read::undated_trades(&store, &filter)?
    {
        let left_out = output::counted(count, "trade");
        output::message("note", format_args!("--since and --until leave out {left_out} with no block time"));
    }
    note_if_behind(&store, Stage::Materialization)?;
    Ok(Exit::Done)
}

/// The same for rows that are read from the dataset `D`, and not from trades.
pub(super) fn list_dataset<D: Listed, R: MarketRow>(
    global: &Global,
    args: &Listing,
    fetch: impl Fn(&Store<'_>, &MarketFilter, Page<'_, R>) -> Result<Vec<R>, StoreError>,
) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let filter = filter_of(&store, &args.filter)?;
    print(global, args, &store, &filter, fetch)?;
    if filter.since.or(filter.until).is_some() && read::has_undated::<D>(&store, &filter)? {
        output::message("note", "--since and --until leave out rows with no block time");
    }
    if read::processors(&store)?.iter().all(|known| known.name != D::TABLE.name) {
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
    if !args.names {
        return print_pages(global, args, store, filter, fetch);
    }
    print_pages(global, args, store, filter, |store, filter, page: Page<'_, Named<R>>| {
        Named::read(store, fetch(store, filter, page.map(|named| &named.row))?)
    })
}

fn print_pages<R: MarketRow>(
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
        print_lines(store, args.csv, each_page)?;
    } else {
        let rows = fetch(store, filter, Page::Last(args.limit.unwrap_or(ROWS_IN_A_TABLE)))?;
        print_table(store, &rows)?;
        if args.limit.is_none() && rows.len() == ROWS_IN_A_TABLE as usize {
            output::message("note", "these are the latest; --limit, --json or --csv gives more");
        }
    }
    Ok(())
}

pub(super) fn filter_of(store: &Store<'_>, args: &Filter) -> Result<MarketFilter> {
    let trader =
        args.trader.as_ref().map(|name| wallet::resolve(&read::wallets(store)?, name).context("--trader"));
    let filter = args.with_trader(trader.transpose()?);
    ensure!(filter.until.is_none() || filter.since < filter.until, "--since must be before --until");
    ensure!(
        filter.max_amount.is_none() || filter.min_amount <= filter.max_amount,
        "--min-amount is above --max-amount"
    );
    ensure!(filter.max_usd.is_none() || filter.min_usd <= filter.max_usd, "--min-usd is above --max-usd");
    if let Some(venue) = &filter.venue {
        require_known(store, venue)?;
    }
    if filter.min_usd.or(filter.max_usd).is_some() {
        require_migrated(store, "dollar values")?;
    }
    Ok(filter)
}

/// A misspelled venue must not pass for one with no trades.
fn require_known(store: &Store<'_>, venue: &str) -> Result<()> {
    let mut known = BTreeSet::from([INFERRED_SURFACE.to_owned()]);
    known.extend(kb_sol_decoders::venues().iter().map(|venue| venue.name().to_owned()));
    let registered = read::processors(store)?.into_iter();
    let venues = registered.filter(|own| own.stage == Stage::Materialization && !own.programs.is_empty());
    known.extend(venues.map(|own| own.surface));
    ensure!(known.contains(venue), "--venue must be one of: {}", Vec::from_iter(known).join(", "));
    Ok(())
}

pub(super) fn print_table<R: MarketRow>(store: &Store<'_>, rows: &[R]) -> Result<()> {
    let tokens = Tokens::read(store, rows.iter().flat_map(R::mints))?;
    Ok(output::result(false, &(), table(&R::headings(), rows.iter().map(|row| row.cells(&tokens))))?)
}

/// Prints the rows that `each_page` gives, as CSV or else as JSON.
pub(super) fn print_lines<R: MarketRow>(
    store: &Store<'_>,
    as_csv: bool,
    each_page: impl FnOnce(&mut dyn FnMut(&[R]) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let columns = finality::columns::<R>();
    let each_row = |print: &mut dyn FnMut(Vec<Value>) -> Result<()>| {
        each_page(&mut |rows| finality::values(store, rows)?.into_iter().try_for_each(&mut *print))
    };
    if as_csv {
        let mut out = csv::Writer::from_writer(output::stdout());
        out.write_record(&columns)?;
        each_row(&mut |row| Ok(out.write_record(row.iter().map(cell))?))?;
        return Ok(out.flush()?);
    }
    let mut out = JsonLines::new();
    each_row(&mut |row| {
        let mut line = Vec::new();
        serde_json::Serializer::new(&mut line).collect_map(columns.iter().zip(row))?;
        Ok(out.line(str::from_utf8(&line)?)?)
    })?;
    Ok(out.finish()?)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => output::csv_text(text),
        number => number.to_string(),
    }
}
