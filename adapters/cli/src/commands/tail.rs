//! `tail`.

use std::io::Write;

use anyhow::{Context, Result};
use clap::ValueEnum;
use kb_sol_diesel::Store;
use kb_sol_engine::Stage;
use kb_sol_engine::feed::{Advance, Change, Feed};
use kb_sol_engine::materialize::{FailedSwap, Graduation, Launch, LiquidityEvent, Swap, Trade, Transfer};
use kb_sol_engine::read::Listed;
use kb_sol_runtime::Tail;
use kb_sol_views::{ChangeLine, Followed, Tokens, Valued};

use super::listing;
use super::stages::note_if_behind;
use crate::args::{self, Global, Kind};
use crate::output::{self, JsonLines};
use crate::render::{ChangeTable, MarketRow};
use crate::{Exit, interrupt};

pub(super) fn run(global: &Global, args: &args::Tail) -> Result<Exit> {
    match args.kind {
        Kind::Trades => tail::<Valued<Trade>>(global, args),
        Kind::Swaps => tail::<Valued<Swap>>(global, args),
        Kind::FailedSwaps => tail::<FailedSwap>(global, args),
        Kind::Transfers => tail::<Valued<Transfer>>(global, args),
        Kind::Launches => tail::<Launch>(global, args),
        Kind::Graduations => tail::<Graduation>(global, args),
        Kind::Liquidity => tail::<LiquidityEvent>(global, args),
    }
}

fn tail<R: Followed + MarketRow>(global: &Global, args: &args::Tail) -> Result<Exit> {
    let store = Store::open_existing(&global.database)?;
    let filter = listing::filter_of(&store, &args.filter)?;
    let kind = args.kind.to_possible_value().expect("every kind has a name");
    filter.refuse(<R::Row as Listed>::REFUSED).with_context(|| format!("--kind {}", kind.get_name()))?;
    let feed = Feed::<R::Row>::new(&store).matching(filter);
    let mut feed = if args.from_end { feed.after_end()? } else { feed.after(args.after) };
    let (cancel, mut json, mut table) =
        (interrupt::install_quietly()?, JsonLines::new(), ChangeTable::default());
    let mut print = |change: Change<R::Row>| -> Result<()> {
        let change = change.map(R::of_change);
        if global.json {
            json.value(&ChangeLine::new(&change))?;
            json.flush()?;
        } else {
            let tokens = Tokens::read(&store, change.rows.iter().flat_map(R::mints))?;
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
    if let Some(cursor) = cursor {
        output::message("note", format_args!("to go on from here, add --after {cursor}"));
    }
    Ok(Exit::after(0))
}
