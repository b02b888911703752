//! Lists of rows and of transactions, with the latest first: as pages of their own, and as parts of others.

use std::collections::BTreeSet;

use kb_sol_engine::feed::Feed;
use kb_sol_engine::materialize::{Place, Trade, Transfer};
use kb_sol_engine::read::{self, Bookmark, Involving, Listed, TransactionEntry};
use kb_sol_engine::store::Row;
use kb_sol_engine::{Position, Pubkey, TransactionStatus};
use kb_sol_views::Tokens;
use kb_sol_views::text::escaped;
use maud::{Markup, html};

use super::layout::Page;
use super::parts::{self, badge, heading, number};
use super::rows::Shown;
use super::table::Heading::{self, Figure, Text};
use super::table::{card, table};
use crate::api::{FEED_AFTER, FEED_KIND};
use crate::parameters::{Arguments, Parameter, filter_and, segment};
use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

const ROWS_ON_A_PAGE: u32 = 50;
/// In a list that is a part of a page.
pub(super) const ROWS_IN_A_PART: u32 = 10;

const BEFORE: Parameter = Parameter::text("before", "The rows before this cursor");
const ADDRESS: Parameter = Parameter::text("address", "Those that have this key");

const GET_SOME: &str = "`kb-sol stream`, `kb-sol backfill` or `kb-sol ingest` stores more transactions.";

/// Lists that belong together.
const RELATED: [&[(&str, &str)]; 2] = [
    &[("swaps", "Swaps"), ("failed-swaps", "Failed")],
    &[("launches", "Launches"), ("graduations", "Graduations"), ("liquidity", "Liquidity")],
];

/// Some rows of a list, and the way to the others.
pub(super) struct List<R> {
    pub(super) rows: Vec<R>,
    has_older: bool,
    arguments: Arguments,
    /// Why it is empty, if the store does not keep its table.
    not_kept: Option<String>,
}

impl<R> List<R> {
    fn fetch(
        arguments: Arguments,
        limit: u32,
        fetch: impl FnOnce(read::Page<'_, R>) -> Result<Vec<R>>,
    ) -> Result<Self> {
        let before = arguments.get(BEFORE)?;
        let page =
            before.map_or(read::Page::Last(limit + 1), |before| read::Page::Preceding(before, limit + 1));
        let (mut rows, not_kept) = match fetch(page) {
            Err(failure) if failure.is_not_kept() => {
                (Vec::new(), Some(format!("Not shown: {}.", failure.message)))
            }
            rows => (rows?, None),
        };
        let has_older = rows.len() > limit as usize;
        rows.reverse();
        rows.truncate(limit as usize);
        Ok(Self { rows, has_older, arguments, not_kept })
    }

    fn is_latest(&self) -> bool {
        self.arguments.iter().all(|(name, _)| name != BEFORE.name)
    }

    /// `path` is the list's own page. `feed` is the kind whose changes it follows, with the filter to follow them by.
    fn card<D: Row>(
        &self,
        store: &Snapshot<'_>,
        (path, title): (&str, &str),
        feed: (&str, Arguments),
        (headings, when_empty): (&[Heading], &str),
        row: impl Fn(&R) -> (Place, Option<i64>, Vec<Markup>),
    ) -> Result<Markup> {
        let rows = Vec::from_iter(self.rows.iter().map(row));
        let position = |place: &Place| Position { slot: place.slot, signature: place.signature };
        let provisional =
            read::provisional(store, &BTreeSet::from_iter(rows.iter().map(|(place, ..)| position(place))))?;
        let older = rows.last().filter(|_| self.has_older).map(|(place, ..)| Bookmark::from(*place));
        let cells = rows.into_iter().map(|(place, time, cells)| {
            let signature = html! {
                (parts::signature(&place.signature))
                @if provisional.contains(&position(&place)) { span.provisional role="img" aria-label="Not finalized" title="Not finalized" {} }
            };
            [parts::when(time, place.slot)].into_iter().chain(cells).chain([signature]).collect()
        });
        // The cursor is of the same snapshot as the rows, so no change falls between them.
        let cursor = match self.is_latest() && self.not_kept.is_none() && store.health().is_healthy() {
            true => Feed::<D>::new(store).after_end()?.cursor(),
            false => None,
        };
        let feed = cursor.map(|cursor| {
            feed.1.with(FEED_KIND.name, feed.0).with(FEED_AFTER.name, cursor).url("/api/v1/feed")
        });
        let aside = html! { @if self.is_latest() { (parts::live(feed.as_deref())) } };
        let content = html! {
            (table(&[&[Text("Time (UTC)")], headings, &[Text("Transaction")]].concat(), cells, self.not_kept.as_deref().unwrap_or(when_empty)))
            @if older.is_some() || !self.is_latest() {
                nav.pager aria-label={ "Pages of " (title) } {
                    @if !self.is_latest() { a href=(self.arguments.clone().without(BEFORE).url(path)) { "← Latest" } }
                    @if let Some(older) = older {
                        a rel="next" href=(self.arguments.clone().with(BEFORE.name, older).url(path)) { "Older →" }
                    }
                }
            }
        };
        Ok(card(path.split('/').nth(1).unwrap_or_default(), title, aside, content))
    }
}

impl<L: Shown> List<L> {
    pub(super) fn read(store: &Snapshot<'_>, arguments: Arguments, limit: u32) -> Result<Self> {
        let filter = arguments.filter(store)?;
        // The page says that the store needs migrating.
        let is_lacking =
            L::Row::TABLE.name != Trade::TABLE.name && !store.health().pending_migrations.is_empty();
        Self::fetch(arguments, limit, |page| {
            Ok(if is_lacking { Vec::new() } else { kb_sol_views::list(store, &filter, page)? })
        })
    }

    pub(super) fn show(&self, store: &Snapshot<'_>, title: &str) -> Result<Markup> {
        let tokens = Tokens::read(store, self.rows.iter().flat_map(L::mints))?;
        let scope = if self.arguments.iter().next().is_some() { "here" } else { "are stored" };
        let when_empty = format!("No {} {scope}. {GET_SOME}", L::TITLE.to_lowercase());
        let row = |view: &L| (view.row().place(), view.row().block_time(), view.cells(&tokens));
        let feed = (L::KIND, self.arguments.clone());
        self.card::<L::Row>(store, (&format!("/{}", L::KIND), title), feed, (L::HEADINGS, &when_empty), row)
    }
}

/// The latest few, as a part of a page.
pub(super) fn latest<L: Shown>(store: &Snapshot<'_>, title: &str, filter: Arguments) -> Result<Markup> {
    List::<L>::read(store, filter, ROWS_IN_A_PART)?.show(store, title)
}

pub(super) fn page<L: Shown>(store: &Snapshot<'_>, query: &str) -> Result<Page> {
    let arguments = Arguments::parse(query, &filter_and(L::Row::REFUSED, &[BEFORE]))?;
    let list = List::<L>::read(store, arguments.clone(), ROWS_ON_A_PAGE)?;
    let related = RELATED.into_iter().find(|lists| lists.iter().any(|(kind, _)| *kind == L::KIND));
    let body = html! {
        header.subject {
            h1 { (L::TITLE) }
            @if let Some(related) = related {
                nav.tabs aria-label="Related lists" {
                    @for (kind, name) in related {
                        a href={ "/" (kind) } aria-current=[(*kind == L::KIND).then_some("page")] { (name) }
                    }
                }
            }
            (conditions(&arguments, L::KIND))
        }
        (list.show(store, if list.is_latest() { "Latest" } else { "Earlier" })?)
    };
    Ok(Page::new(L::TITLE, body))
}

fn conditions(arguments: &Arguments, kind: &str) -> Markup {
    let filter = arguments.clone().without(BEFORE);
    html! {
        @if filter.iter().next().is_some() {
            p.conditions {
                @for (name, value) in filter.iter() {
                    span.badge {
                        (name) " "
                        @for (index, part) in value.split('/').enumerate() {
                            @if index > 0 { " / " }
                            @if let Ok(address) = part.parse::<Pubkey>() { (parts::address(&address)) } @else { b { (escaped(part)) } }
                        }
                    }
                }
                a href={ "/" (kind) } { "Show all" }
            }
        }
    }
}

impl List<TransactionEntry> {
    fn of(store: &Snapshot<'_>, involving: Involving, arguments: Arguments, limit: u32) -> Result<Self> {
        Self::fetch(arguments, limit, |page| Ok(read::transactions(store, involving, page)?))
    }

    /// The latest few that have `key`.
    pub(super) fn with_key(store: &Snapshot<'_>, key: Pubkey) -> Result<Self> {
        Self::of(store, Involving::Key(key), Arguments::default().with(ADDRESS.name, key), ROWS_IN_A_PART)
    }

    /// Transactions have no feed, so it follows that of transfers, which nearly all of them have.
    pub(super) fn entries(&self, store: &Snapshot<'_>, path: &str, title: &str) -> Result<Markup> {
        const HEADINGS: [Heading; 5] =
            [Text("Slot"), Text("Result"), Text("Fee payer"), Figure("Fee"), Figure("Units")];
        let row = |entry: &TransactionEntry| {
            let cells = vec![
                parts::slot(entry.slot),
                html! { (status(entry.status)) @if entry.is_vote { " " (badge("", "vote")) } },
                parts::address(&entry.fee_payer),
                entry.fee.map_or_else(parts::none, parts::sol),
                entry.compute_units.map_or_else(parts::none, number),
            ];
            (entry.place(), entry.block_time, cells)
        };
        let when_empty = format!("No transactions here. {GET_SOME}");
        self.card::<Transfer>(
            store,
            (path, title),
            ("transfers", Arguments::default()),
            (&HEADINGS, &when_empty),
            row,
        )
    }
}

pub(super) fn status(status: TransactionStatus) -> Markup {
    let class = match status {
        TransactionStatus::Succeeded => "good",
        TransactionStatus::Failed => "bad",
        _ => "doubt",
    };
    badge(class, status.as_str())
}

pub(super) fn transactions(store: &Snapshot<'_>, query: &str) -> Result<Page> {
    let arguments = Arguments::parse(query, &[ADDRESS, BEFORE])?;
    let involving = arguments.get(ADDRESS)?.map_or(Involving::Any, Involving::Key);
    let list = List::of(store, involving, arguments.clone(), ROWS_ON_A_PAGE)?;
    let body = html! {
        header.subject { h1 { "Transactions" } (conditions(&arguments, "transactions")) }
        (list.entries(store, "/transactions", if list.is_latest() { "Latest" } else { "Earlier" })?)
    };
    Ok(Page::new("Transactions", body))
}

pub(super) fn slot(store: &Snapshot<'_>, slot: &str, query: &str) -> Result<Page> {
    let slot = u64::try_from(segment::<i64>("slot", slot)?)
        .map_err(|_| Failure::bad_request("slot: it is below 0"))?;
    let list = List::of(store, Involving::Slot(slot), Arguments::parse(query, &[BEFORE])?, ROWS_ON_A_PAGE)?;
    if list.rows.is_empty() && list.is_latest() {
        return Err(Failure::not_found(format_args!(
            "no transaction of slot {slot} is stored; `kb-sol backfill --slots {slot}..{slot}` fetches its block"
        )));
    }
    let of_slot = |kind: &str| Arguments::default().with("slots", slot).url(&format!("/{kind}"));
    let links = html! { nav.tabs aria-label="Its rows" { @for kind in ["Swaps", "Trades", "Transfers"] { a href=(of_slot(&kind.to_lowercase())) { (kind) } } } };
    let body = html! {
        (heading("Slot", html! { (slot) }, links))
        (list.entries(store, &format!("/slot/{slot}"), "Stored transactions")?)
    };
    Ok(Page::new(format!("Slot {slot}"), body))
}
