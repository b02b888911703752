//! `trades` and `candles`.

use std::io;

use anyhow::{Context, Result, ensure};
use kb_sol_diesel::Store;
use kb_sol_engine::StoreError;
use kb_sol_engine::internal::{Candle, MarketFilter, MarketReader, Page, Stage, WalletStore};
use serde_json::Value;

use super::stages::note_if_behind;
use super::wallet;
use crate::Exit;
use crate::args::{Candles, Global, Listing};
use crate::output::{self, JsonLines};
use crate::render::{CandleView, MarketRow, table};

const ROWS_IN_A_TABLE: u32 = 50;
const ROWS_AT_ONCE: u32 = 10_000;

pub(super) fn trades(global: &Global, args: &Listing) -> Result<Exit> {
    list(global, args, |store, filter, page| store.trades(filter, page))
}

pub(super) fn candles(global: &Global, args: &Candles) -> Result<Exit> {
    list(global, &args.listing, |store, filter, page: Page<'_, CandleView>| {
        let page = match page {
            Page::After(row, limit) => Page::After(row.map(|row| &row.candle), limit),
            Page::Last(limit) => Page::Last(limit),
        };
        let candles = store.candles(filter, args.resolution, page)?;
        let mints = candles.iter().flat_map(|candle| [candle.pair.base_mint, candle.pair.quote_mint]);
        let decimals = store.decimals(&mints.collect())?;
        let view = |candle: Candle| CandleView {
            base_decimals: decimals.get(&candle.pair.base_mint).copied(),
            quote_decimals: decimals.get(&candle.pair.quote_mint).copied(),
            candle,
        };
        Ok(candles.into_iter().map(view).collect())
    })
}

fn list<R: MarketRow>(
    global: &Global,
    args: &Listing,
    read: impl Fn(&Store<'_>, &MarketFilter, Page<'_, R>) -> Result<Vec<R>, StoreError>,
) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let trader =
        args.trader.as_ref().map(|name| wallet::resolve(&store.wallets()?, name).context("--trader"));
    let filter = args.filter(trader.transpose()?);
    ensure!(filter.until.is_none() || filter.since < filter.until, "--since must be before --until");
    let each_row = |print: &mut dyn FnMut(&R) -> Result<()>| {
        if let Some(limit) = args.limit {
            return read(&store, &filter, Page::Last(limit))?.iter().try_for_each(print);
        }
        let mut rows = read(&store, &filter, Page::After(None, ROWS_AT_ONCE))?;
        while let Some(last) = rows.last() {
            rows.iter().try_for_each(&mut *print)?;
            rows = read(&store, &filter, Page::After(Some(last), ROWS_AT_ONCE))?;
        }
        Ok(())
    };
    if args.csv {
        let mut out = csv::Writer::from_writer(output::stdout());
        out.write_record(R::COLUMNS).map_err(as_io)?;
        each_row(&mut |row| {
            let fields = serde_json::to_value(row)?;
            Ok(out.write_record(R::COLUMNS.iter().map(|name| cell(&fields[name]))).map_err(as_io)?)
        })?;
        out.flush()?;
    } else if global.json {
        let mut out = JsonLines::new();
        each_row(&mut |row| Ok(out.value(row)?))?;
        out.finish()?;
    } else {
        let rows = read(&store, &filter, Page::Last(args.limit.unwrap_or(ROWS_IN_A_TABLE)))?;
        output::result(false, &(), table(R::HEADINGS, rows.iter().map(R::cells)))?;
        if args.limit.is_none() && rows.len() == ROWS_IN_A_TABLE as usize {
            output::message("note", "these are the latest; --limit, --json or --csv gives more");
        }
    }
    note_if_behind(&store, Stage::Materialization)?;
    Ok(Exit::Done)
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        number => number.to_string(),
    }
}

/// A closed pipe is no failure, and `main` knows it by its kind.
fn as_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
