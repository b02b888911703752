//! `tail`.

use std::io::Write;

use anyhow::Result;
use kb_sol_diesel::Store;
use kb_sol_engine::Stage;
use kb_sol_engine::feed::{Advance, Change, Feed};
use kb_sol_engine::materialize::{
    FailedSwap, Graduation, Launch, LiquidityEvent, Swap, Trade, Transfer, Usd,
};
use kb_sol_engine::read::Listed;
use kb_sol_runtime::Tail;

use super::listing;
use super::stages::note_if_behind;
use crate::args::{self, Global, Kind};
use crate::output::{self, JsonLines};
use crate::render::{ChangeLine, ChangeTable, MarketRow, Tokens, Valued};
use crate::{Exit, interrupt};

pub(super) fn run(global: &Global, args: &args::Tail) -> Result<Exit> {
    match args.kind {
        Kind::Trades => tail(global, args, valued::<Trade>),
        Kind::Swaps => tail(global, args, valued::<Swap>),
        Kind::FailedSwaps => tail(global, args, plain::<FailedSwap>),
        Kind::Transfers => tail(global, args, valued::<Transfer>),
        Kind::Launches => tail(global, args, plain::<Launch>),
        Kind::Graduations => tail(global, args, plain::<Graduation>),
        Kind::Liquidity => tail(global, args, plain::<LiquidityEvent>),
    }
}

fn plain<R>(row: R, _: Option<Usd>) -> R {
    row
}

fn valued<R>(row: R, usd: Option<Usd>) -> Valued<R> {
    Valued { row, usd }
}

/// `view` gives a row as its listing prints it.
fn tail<R: Listed, V: MarketRow>(
    global: &Global,
    args: &args::Tail,
    view: fn(R, Option<Usd>) -> V,
) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let feed = Feed::<R>::new(&store).matching(listing::filter_of(&store, &args.filter)?);
    let mut feed = if args.from_end { feed.after_end()? } else { feed.after(args.after) };
    let (cancel, mut json, mut table) =
        (interrupt::install_quietly()?, JsonLines::new(), ChangeTable::default());
    let mut print = |change: Change<R>| -> Result<()> {
        let change = change.map(view);
        if global.json {
            json.value(&ChangeLine::new(&change))?;
            json.flush()?;
        } else {
            let tokens = Tokens::read(&store, change.rows.iter().flat_map(V::mints))?;
            output::stdout().write_all(table.lines(&change, &tokens).as_bytes())?;
        }
        if output::is_closed() {
            cancel.cancel();
        }
        Ok(())
    };

    while !cancel.is_cancelled() {
        match feed.advance()? {
            Advance::Change(change) => print(change)?,
            Advance::Skipped => {}
            Advance::End => break,
        }
    }
    let cursor = if args.follow {
        let mut tail = Tail::new(feed, cancel.clone());
        tail.by_ref().try_for_each(|change| print(change?))?;
        tail.cursor()
    } else {
        note_if_behind(&store, Stage::Materialization)?;
        feed.cursor()
    };
    if output::is_closed() {
        return Ok(Exit::Done);
    }
    // Lines of JSON have their cursors. This one is also past all that the filter left out.
    if let Some(cursor) = cursor.filter(|_| !global.json || args.from_end || interrupt::is_requested()) {
        output::message("note", format_args!("to go on from here, add --after {cursor}"));
    }
    Ok(Exit::after(0))
}
