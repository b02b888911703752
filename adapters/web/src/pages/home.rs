//! The overview.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Pair, Resolution, Swap, Usd};
use kb_sol_engine::read::{self, Extent, MarketFilter};
use kb_sol_views::text::{counted, escaped};
use kb_sol_views::{LaunchView, Tokens, Valued};
use maud::{Markup, html};

use super::layout::Page;
use super::lists::{ROWS_IN_A_PART, latest};
use super::parts::{self, advice, badge, dollars, facts, number};
use super::table::Heading::{Figure, Text};
use super::table::{card, table};
use crate::parameters::Arguments;
use crate::reply::Result;
use crate::snapshot::Snapshot;

/// The pairs are ranked over the whole minutes that about so many of the latest candles reach back.
const RECENT_CANDLES: u32 = 2_000;
const LINES_OF_COVERAGE: usize = 10;

pub(super) fn page(store: &Snapshot<'_>) -> Result<Page> {
    let extent = store.summary("extent".into(), || Ok(read::extent(store)?))?;
    let body = html! {
        header.subject { h1 { "Overview" } }
        div #reach data-live { (reach(&extent)) }
        (pairs(store)?)
        (latest::<Valued<Swap>>(store, "Latest swaps", Arguments::default())?)
        (latest::<LaunchView>(store, "Latest launches", Arguments::default())?)
        (coverage(&extent))
    };
    Ok(Page::new("Overview", body))
}

fn reach(extent: &Extent) -> Markup {
    let Some((first, last)) = extent.first_slot.zip(extent.last_slot) else {
        let start = "This store is empty. `kb-sol ingest FILE` reads files, `kb-sol backfill` fetches history, and \
                     `kb-sol stream` follows the chain. This page fills as they run.";
        return html! { p.notice { (advice(start)) } };
    };
    let lag = |time: i64| html! { span data-since=(time) { (age(jiff::Timestamp::now().as_second().saturating_sub(time))) } };
    let gaps = match (extent.gaps.len(), extent.coverage.is_empty()) {
        (0, true) => html! { span.dim { "not tracked" } },
        (0, false) => html! { span.up { "none" } },
        (count, _) => html! { a.down href="#coverage" { (counted(count as u64, "gap")) } },
    };
    facts([
        ("First slot", Some(parts::slot(first))),
        ("Last slot", Some(parts::slot(last))),
        ("Latest block", extent.last_block_time.map(parts::time)),
        ("Lag behind now", extent.last_block_time.map(lag)),
        ("Gaps", Some(gaps)),
    ])
}

/// The script keeps it up to date, in the same words.
fn age(seconds: i64) -> String {
    let units = [(86_400, "d"), (3_600, "h"), (60, "min")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2 * size).unwrap_or((1, "s"));
    format!("{} {unit}", seconds.max(0) / size)
}

/// A scope's name, with the addresses in it as links.
fn linked(scope: &str) -> Markup {
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    html! {
        span.scope {
            @for part in scope.split_inclusive(is_break) {
                @let word = part.trim_end_matches(is_break);
                @if let Ok(address) = word.parse::<Pubkey>() { (parts::address(&address)) } @else { (word) }
                (escaped(&part[word.len()..]))
            }
        }
    }
}

fn coverage(extent: &Extent) -> Markup {
    let scopes = extent.coverage.iter().take(LINES_OF_COVERAGE).map(|(scope, slots)| {
        let counts = ["covered", "skipped", "missing"].map(|state| number(slots.get(state).unwrap_or(&0)));
        [linked(scope)].into_iter().chain(counts).collect()
    });
    let gaps = extent.gaps.iter().take(LINES_OF_COVERAGE).map(|gap| {
        let slots = html! { (gap.first_slot) ".." (gap.last_slot) };
        vec![linked(&gap.scope), slots, badge("doubt", &escaped(&gap.reason))]
    });
    let untracked = "Files do not say which slots they cover. `kb-sol backfill`, `kb-sol follow` and `kb-sol stream` record that.";
    let content = html! {
        (table(&[Text("Scope"), Figure("Slots covered"), Figure("Skipped"), Figure("Missing")], scopes, untracked))
        @if !extent.gaps.is_empty() {
            (table(&[Text("Gap in"), Text("Slots"), Text("Cause")], gaps, ""))
            p.note { (advice("Running `kb-sol backfill` again fills gaps.")) }
        }
        @if extent.gaps.len().max(extent.coverage.len()) > LINES_OF_COVERAGE {
            p.note { "There are more, which " a href="/api/v1/status" { "the status" } " lists." }
        }
    };
    card("coverage", "Coverage and gaps", html! {}, content)
}

#[derive(Default)]
struct Traded {
    volume: Option<Usd>,
    trades: u64,
    open: Option<f64>,
    close: Option<f64>,
}

/// The busiest pairs, and the time from which they are counted.
struct Busiest {
    pairs: Vec<(Pair, Traded)>,
    since: Option<i64>,
}

fn busiest(store: &Snapshot<'_>) -> Result<Busiest> {
    let mut filter = MarketFilter::default();
    let recent = read::candles(store, &filter, Resolution::Minute, read::Page::Last(RECENT_CANDLES))?;
    filter.since = recent.first().map(|candle| candle.start_time);
    let mut pairs = BTreeMap::<_, Traded>::new();
    for (candle, usd) in
        read::candles_with_usd(store, &filter, Resolution::Minute, read::Page::After(None, u32::MAX))?
    {
        let traded = pairs.entry(candle.pair()).or_default();
        traded.volume =
            traded.volume.into_iter().chain(usd.volume).reduce(|a, b| Usd(a.0.saturating_add(b.0)));
        traded.trades += candle.trade_count;
        (traded.open, traded.close) = (traded.open.or(candle.open), candle.close.or(traded.close));
    }
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_by_key(|(_, traded)| Reverse((traded.volume, traded.trades)));
    pairs.truncate(ROWS_IN_A_PART as usize);
    Ok(Busiest { pairs, since: filter.since })
}

fn pairs(store: &Snapshot<'_>) -> Result<Markup> {
    let busiest = store.summary("busiest pairs".into(), || busiest(store))?;
    let tokens = Tokens::read(store, busiest.pairs.iter().flat_map(|(pair, _)| pair.mints()))?;
    let rows = busiest.pairs.iter().map(|(pair, traded)| {
        let percent = traded.open.zip(traded.close).map(|(open, close)| (close / open - 1.0) * 100.0);
        let change =
            |percent: f64| parts::toned((percent * 100.0).round() as i128, number(format!("{percent:+.2}%")));
        vec![
            parts::pair_to_copy(&tokens, *pair),
            number(tokens.price(*pair, traded.close)),
            percent.filter(|percent| percent.is_finite()).map_or_else(parts::none, change),
            dollars(traded.volume),
            number(traded.trades),
        ]
    });
    let headings = [Text("Pair"), Figure("Last price"), Figure("Change"), Figure("Volume"), Figure("Trades")];
    let when_empty = "No trade with a block time is stored. `kb-sol stream` or `kb-sol backfill` stores more transactions.";
    let period = html! { @if let Some(since) = busiest.since { "since " (parts::time(since)) } };
    Ok(card("pairs", "Most traded pairs", period, table(&headings, rows, when_empty)))
}
