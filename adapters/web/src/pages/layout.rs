//! What surrounds every page.

use hyper::StatusCode;
use kb_sol_engine::{CoreExtractionSelectionFilter, CoreExtractionStore, ProcessingState, read};
use kb_sol_views::text::escaped;
use maud::{DOCTYPE, Markup, html};

use super::parts::advice;
use crate::assets;
use crate::reply::{self, Failure, Response, Result};
use crate::snapshot::Snapshot;

const HTML: &str = "text/html; charset=utf-8";
const SECTIONS: [(&str, &str); 6] = [
    ("swaps", "Swaps"),
    ("trades", "Trades"),
    ("transfers", "Transfers"),
    ("launches", "Launches"),
    ("transactions", "Transactions"),
    ("programs", "Programs"),
];

pub(super) struct Page {
    pub(super) title: String,
    pub(super) body: Markup,
}

impl Page {
    pub(super) fn new(title: impl Into<String>, body: Markup) -> Self {
        Self { title: title.into(), body }
    }

    /// `section` is the first segment of its path.
    pub(super) fn respond(self, store: &Snapshot<'_>, section: &str) -> Result<Response> {
        Ok(self.document(section, work_left(store)?))
    }

    fn document(self, section: &str, notice: Option<&str>) -> Response {
        let document = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta name="color-scheme" content="light dark";
                    title { (escaped(&self.title)) " · kb-sol" }
                    link rel="icon" href=(assets::path("icon.svg"));
                    link rel="stylesheet" href=(assets::path("explorer.css"));
                    script type="module" src=(assets::path("explorer.js")) {}
                }
                body {
                    a.skip href="#main" { "Skip to the content" }
                    header.site {
                        a.brand href="/" { img src=(assets::path("icon.svg")) alt="" width="24" height="24"; "kb-sol" }
                        form action="/search" role="search" {
                            input #search type="search" name="q" required autocomplete="off" autocapitalize="off"
                                spellcheck="false" aria-label="Search" aria-keyshortcuts="/"
                                placeholder="Signature, address, symbol or slot";
                            button { "Search" }
                        }
                        nav aria-label="Lists" {
                            @for (path, name) in SECTIONS {
                                a href={ "/" (path) } aria-current=[(path == section).then_some("page")] { (name) }
                            }
                        }
                    }
                    main #main {
                        div #work-left data-live { @if let Some(notice) = notice { p.notice { (advice(notice)) } } }
                        (self.body)
                    }
                    footer.site {
                        p { "Your own store, read only. Times are UTC. " a href="/api/v1/openapi.json" { "API" } }
                        p {
                            a href="https://www.tradingview.com/" rel="noreferrer" { "TradingView" }
                            " Lightweight Charts™, copyright TradingView, Inc. "
                            a href=(assets::path("lightweight-charts.txt")) { "Licence" }
                        }
                    }
                    div #toast role="status" {}
                }
            }
        };
        reply::whole(HTML, document.into_string())
    }
}

/// A page that is out of date must say so.
fn work_left(store: &Snapshot<'_>) -> Result<Option<&'static str>> {
    if !store.health().pending_migrations.is_empty() {
        return Ok(Some(
            "This store needs `kb-sol migrate`, and then `kb-sol materialize`. Until then, much is missing here.",
        ));
    }
    if store.is_late() {
        return Ok(None);
    }
    let mut pending = CoreExtractionSelectionFilter::default();
    (pending.state, pending.limit) = (Some(ProcessingState::Pending), Some(1));
    Ok(if !store.list_raw_transactions_for_core_extraction(&pending)?.is_empty() {
        Some("Some transactions are left out until `kb-sol extract` has run.")
    } else if read::has_queued_work(store)? {
        Some("Some rows are missing until `kb-sol materialize` has run.")
    } else if read::has_unfilled(store)? {
        Some(
            "Some transactions were stored with fewer tables. `kb-sol extract` fills in those that have their document.",
        )
    } else {
        None
    })
}

pub(crate) fn of_failure(failure: &Failure) -> Response {
    let title = match failure.status {
        StatusCode::BAD_REQUEST => "That cannot be shown",
        StatusCode::NOT_FOUND => "Not in this store",
        status => status.canonical_reason().unwrap_or("Error"),
    };
    let mut sentence = failure.message.clone();
    // A parameter's name keeps its spelling.
    if let Some(first) = sentence.get_mut(..1).filter(|_| failure.status != StatusCode::BAD_REQUEST) {
        first.make_ascii_uppercase();
    }
    let body = html! {
        section.card.failure {
            p.kind { (failure.status.as_u16()) }
            h1 { (title) }
            p { (advice(&sentence)) "." }
            p { a href="/" { "Go to the overview" } }
        }
    };
    Page::new(title, body).document("", None)
}
