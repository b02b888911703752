//! The endpoints that give pages of rows.

use kb_sol_engine::materialize::{FailedSwap, Graduation, LiquidityEvent, Resolution, Swap, Trade, Transfer};
use kb_sol_engine::read::{self, Bookmark, Listed, Page, ProgramFilter};
use kb_sol_engine::store::Row;
use kb_sol_views::{
    CandleView, LaunchView, Listing, Ranks, Record, Sheet, TopPool, TopToken, TopTrader, Valued,
};
use serde::Serialize;
use serde_json::Value;

use super::openapi::{either, page_of, row, same_as};
use super::{Answer, Call, Endpoint};
use crate::parameters::{Arguments, Kind, Parameter, RESOLUTION, filter_and};
use crate::reply::{self, Failure, Response, Result};
use crate::snapshot::Snapshot;

const LIMIT: Parameter = Parameter::new("limit", Kind::Count { default: 100, most: 1000 }, "The most items");
const AFTER: Parameter =
    Parameter::text("after", "The `next` of the page before, which had the same parameters");
const ORDER: Parameter =
    Parameter::new("order", Kind::OneOf(&["asc", "desc"]), "With desc, the latest come first");
const NAMES: Parameter = Parameter::new("names", Kind::Flag, "Add each token's name, symbol and multiplier");
const FAILED: Parameter =
    Parameter::new("failed", Kind::Flag, "Those that were asked for in failed transactions");
const GRADUATIONS: Parameter =
    Parameter::new("graduations", Kind::Flag, "The moves from a bonding curve to a pool");
const PROGRAM: Parameter = Parameter::text("program", "Only this one, with up to 100 of its discriminators");
const UNDECODED: Parameter =
    Parameter::new("undecoded", Kind::Flag, "Rank by the instructions that are not decoded");
const UNDECLARED: Parameter = Parameter::new(
    "undeclared",
    Kind::Flag,
    "Only those that swap tokens and have no venue, by the dollar volume of their inferred trades",
);
const DISCRIMINATORS: Parameter =
    Parameter::new("discriminators", Kind::UpTo(1000), "The most of each; 5 by default, or 100 with program");

pub(super) fn endpoints() -> Vec<Endpoint> {
    let paged =
        |refused, more: &[Parameter]| filter_and(refused, &[more, &[NAMES, ORDER, LIMIT, AFTER]].concat());
    let ranked = || filter_and(&[], &[NAMES, LIMIT, AFTER]);
    let list = |path, summary, parameters, item: Value, answer| Endpoint {
        path,
        summary,
        parameters,
        schema: page_of(item),
        answer: Answer::Read(answer),
    };
    vec![
        list(
            "trades",
            "Trades, one for each pool",
            paged(Trade::REFUSED, &[]),
            row::<Valued<Trade>>(),
            rows::<Valued<Trade>>,
        ),
        list(
            "swaps",
            "Swaps as their traders see them",
            paged(Swap::REFUSED, &[FAILED]),
            either(row::<Valued<Swap>>(), row::<FailedSwap>()),
            rows_or::<Valued<Swap>, FailedSwap>,
        ),
        list(
            "transfers",
            "Movements of SOL and tokens",
            paged(Transfer::REFUSED, &[]),
            row::<Valued<Transfer>>(),
            rows::<Valued<Transfer>>,
        ),
        list(
            "launches",
            "New coins",
            paged(<LaunchView as Listing>::Row::REFUSED, &[GRADUATIONS]),
            either(row::<LaunchView>(), row::<Graduation>()),
            rows_or::<LaunchView, Graduation>,
        ),
        list(
            "liquidity",
            "The creation of pools, deposits and withdrawals",
            paged(LiquidityEvent::REFUSED, &[]),
            row::<LiquidityEvent>(),
            rows::<LiquidityEvent>,
        ),
        list(
            "candles",
            "Candles of pairs, or of one pool",
            paged(CandleView::REFUSED, &[RESOLUTION]),
            row::<CandleView>(),
            candles,
        ),
        list("top/tokens", "Tokens by dollar volume", ranked(), row::<TopToken>(), top::<TopToken>),
        list("top/pools", "Pools by dollar volume", ranked(), row::<TopPool>(), top::<TopPool>),
        list("top/traders", "Traders by dollar volume", ranked(), row::<TopTrader>(), top::<TopTrader>),
        list(
            "programs",
            "Programs by use",
            vec![PROGRAM, UNDECODED, UNDECLARED, DISCRIMINATORS, LIMIT, AFTER],
            same_as("an item of `programs`"),
            programs,
        ),
        list(
            "wallets",
            "The watched wallets",
            vec![LIMIT, AFTER],
            same_as("an item of `wallet list`"),
            wallets,
        ),
    ]
}

#[derive(Serialize)]
struct List<T> {
    items: T,
    next: Option<String>,
}

fn rows<L: Listing>(store: &Snapshot<'_>, call: &Call) -> Result<Response> {
    if L::Row::TABLE.name != Trade::TABLE.name {
        kb_sol_views::require_migrated(store, "these rows")?;
    }
    let filter = call.arguments.filter(store)?;
    let fetch = |page: Page<'_, L>| Ok(kb_sol_views::list(store, &filter, page)?);
    page(store, &call.arguments, fetch, |row| row.row().place().into())
}

/// The rows of `Other` if the endpoint's flag asks for them.
fn rows_or<L: Listing, Other: Listing>(store: &Snapshot<'_>, call: &Call) -> Result<Response> {
    match call.arguments.flag(FAILED)? || call.arguments.flag(GRADUATIONS)? {
        true => rows::<Other>(store, call),
        false => rows::<L>(store, call),
    }
}

fn candles(store: &Snapshot<'_>, Call { arguments, .. }: &Call) -> Result<Response> {
    let (filter, resolution) =
        (arguments.filter(store)?, arguments.get(RESOLUTION)?.unwrap_or(Resolution::Minute));
    page(
        store,
        arguments,
        |page| Ok(kb_sol_views::candles(store, &filter, resolution, page)?),
        |view| (&view.candle).into(),
    )
}

/// It reads one row too many, to know whether there is a next page.
fn page<R: Record>(
    store: &Snapshot<'_>,
    arguments: &Arguments,
    fetch: impl FnOnce(Page<'_, R>) -> Result<Vec<R>>,
    bookmark: impl Fn(&R) -> Bookmark,
) -> Result<Response> {
    let (limit, is_descending) = (arguments.count(LIMIT)?, arguments.choice(ORDER)? == "desc");
    let mut rows = fetch(match (arguments.get(AFTER)?, is_descending) {
        (None, false) => Page::After(None, limit + 1),
        (None, true) => Page::Last(limit + 1),
        (Some(after), false) => Page::Following(after, limit + 1),
        (Some(after), true) => Page::Preceding(after, limit + 1),
    })?;
    if is_descending {
        rows.reverse();
    }
    let has_more = rows.len() > limit as usize;
    rows.truncate(limit as usize);
    let next = rows.last().filter(|_| has_more).map(|row| bookmark(row).to_string());
    reply::json(&List { items: Sheet::read(store, &rows, arguments.flag(NAMES)?)?, next })
}

/// A part of a ranking. Its cursor is a rank.
struct Part {
    skipped: usize,
    limit: usize,
}

impl Part {
    /// A ranking is made whole and kept, so it must have an end.
    const LAST_RANK: usize = 10_000;

    fn of(arguments: &Arguments) -> Result<Self> {
        let skipped = arguments.read(AFTER, |text| {
            let rank = text.strip_prefix('n').and_then(|rank| rank.parse::<u32>().ok());
            rank.ok_or("expected a cursor that this listing gave")
        })?;
        Ok(Self { skipped: skipped.unwrap_or(0) as usize, limit: arguments.count(LIMIT)? as usize })
    }

    /// How many rows it takes to give it, and to know whether more follow.
    fn reach(&self) -> usize {
        (self.skipped + self.limit + 1).next_power_of_two().min(Self::LAST_RANK)
    }

    fn cut<'a, T>(&self, all: &'a [T]) -> List<&'a [T]> {
        let [start, end] = [self.skipped, self.skipped + self.limit].map(|index| index.min(all.len()));
        List { items: &all[start..end], next: (end < all.len()).then(|| format!("n{end}")) }
    }
}

fn top<R: Ranks + Send + Sync + 'static>(
    store: &Snapshot<'_>,
    Call { arguments, .. }: &Call,
) -> Result<Response> {
    let (filter, part) = (arguments.filter(store)?, Part::of(arguments)?);
    let key = format!("top {} {} {filter:?}", R::RANKING, part.reach());
    let ranked = store.summary(key, || Ok(kb_sol_views::top::<R>(store, &filter, part.reach())?))?;
    let List { items, next } = part.cut(&ranked);
    reply::json(&List { items: Sheet::read(store, items, arguments.flag(NAMES)?)?, next })
}

fn programs(store: &Snapshot<'_>, Call { arguments, .. }: &Call) -> Result<Response> {
    let part = Part::of(arguments)?;
    let mut filter = ProgramFilter::default();
    (filter.program_id, filter.only_undecoded) = (arguments.get(PROGRAM)?, arguments.flag(UNDECODED)?);
    filter.programs = part.reach();
    let discriminators = arguments.up_to(DISCRIMINATORS)?.map(|most| most as usize);
    if arguments.flag(UNDECLARED)? {
        if filter.only_undecoded || discriminators.is_some() {
            return Err(Failure::bad_request("undeclared cannot be used with undecoded or discriminators"));
        }
        let all = store.summary("undeclared".into(), || Ok(read::undeclared_programs(store)?))?;
        let wanted = all.iter().filter(|program| filter.program_id.is_none_or(|id| id == program.program_id));
        let items = Vec::from_iter(wanted.take(part.reach()).map(kb_sol_views::undeclared_json));
        return reply::json(&part.cut(&items));
    }
    filter.discriminators = discriminators
        .or(filter.program_id.map(|_| kb_sol_views::DISCRIMINATORS_OF_ONE))
        .unwrap_or(filter.discriminators);
    let ranked = store.summary(format!("{filter:?}"), || Ok(read::programs(store, filter)?))?;
    reply::json(&part.cut(&ranked))
}

fn wallets(store: &Snapshot<'_>, call: &Call) -> Result<Response> {
    let part = Part::of(&call.arguments)?;
    reply::json(&part.cut(&store.summary("wallets".into(), || Ok(read::wallets(store)?))?))
}
