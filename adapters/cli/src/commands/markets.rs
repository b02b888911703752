//! `trades` and `candles`.

use std::io;

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::StoreError;
use kb_sol_engine::internal::{MarketReader, Page, Stage};
use serde_json::Value;

use super::stages::note_if_behind;
use crate::Exit;
use crate::args::{Candles, Global, Listing};
use crate::output::{self, JsonLines};
use crate::render::{MarketRow, table};

const ROWS_IN_A_TABLE: u32 = 50;
const ROWS_AT_ONCE: u32 = 10_000;

pub(super) fn trades(global: &Global, args: &Listing) -> Result<Exit> {
    list(global, args, |store, page| store.trades(&args.filter(), page))
}

pub(super) fn candles(global: &Global, args: &Candles) -> Result<Exit> {
    list(global, &args.listing, |store, page| store.candles(&args.listing.filter(), args.resolution, page))
}

fn list<R: MarketRow>(
    global: &Global,
    args: &Listing,
    read: impl Fn(&Store<'_>, Page<'_, R>) -> Result<Vec<R>, StoreError>,
) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let each_row = |print: &mut dyn FnMut(&R) -> Result<()>| {
        if let Some(limit) = args.limit {
            return read(&store, Page::Last(limit))?.iter().try_for_each(print);
        }
        let mut rows = read(&store, Page::After(None, ROWS_AT_ONCE))?;
        while let Some(last) = rows.last() {
            rows.iter().try_for_each(&mut *print)?;
            rows = read(&store, Page::After(Some(last), ROWS_AT_ONCE))?;
        }
        Ok(())
    };
    if args.csv {
        let mut out = csv::Writer::from_writer(io::stdout());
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
        let rows = read(&store, Page::Last(args.limit.unwrap_or(ROWS_IN_A_TABLE)))?;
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
