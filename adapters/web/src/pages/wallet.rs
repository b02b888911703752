//! A wallet, or any other account.

use std::cmp::Reverse;
use std::sync::Arc;

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Swap, Transfer, Usd, WRAPPED_SOL};
use kb_sol_engine::read::{self, Pnl, PnlFigures, TokenPnl};
use kb_sol_views::text::{self, counted};
use kb_sol_views::wallets::{self, PnlReport};
use kb_sol_views::{Tokens, Valued};
use maud::{Markup, html};

use super::layout::Page;
use super::lists::{List, ROWS_IN_A_PART};
use super::parts::{self, advice, claim, dollars, facts, heading, number, toned};
use super::table::Heading::{self, Figure, Text};
use super::table::{card, table};
use crate::parameters::{self, Arguments, Kind, Parameter};
use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

const TOKENS_SHOWN: usize = 20;
const PAGE: Parameter =
    Parameter::new("page", Kind::Count { default: 1, most: 1_000_000 }, "Which page of its tokens");

pub(crate) fn read_pnl(store: &Snapshot<'_>, address: Pubkey) -> Result<Arc<PnlReport>> {
    store.summary(format!("pnl {address}"), || Ok(wallets::pnl(store, address)?))
}

pub(super) fn page(store: &Snapshot<'_>, name: &str, query: &str) -> Result<Page> {
    let (address, page) = (parameters::wallet(store, name)?, Arguments::parse(query, &[PAGE])?.count(PAGE)?);
    let watched = read::wallets(store)?.into_iter().find(|wallet| wallet.address == address);
    let filter = Arguments::default().with("trader", address);
    let swaps = List::<Valued<Swap>>::read(store, filter.clone(), ROWS_IN_A_PART)?;
    let transfers = List::<Valued<Transfer>>::read(store, filter.clone(), ROWS_IN_A_PART)?;
    let transactions = List::with_key(store, address)?;
    if watched.is_none() && swaps.rows.is_empty() && transfers.rows.is_empty() && transactions.rows.is_empty()
    {
        return Err(Failure::not_found(format_args!(
            "no stored transaction has this address; `kb-sol backfill --wallet {address}` fetches its history"
        )));
    }
    let lists = html! {
        (swaps.show(store, "Swaps")?)
        (transfers.show(store, "Transfers")?)
        (transactions.entries(store, "/transactions", "Transactions")?)
    };
    // It reads all of the wallet's history, so it comes last, and the page does without it if need be.
    let profit = match read_pnl(store, address) {
        Ok(report) => profit(store, &address, &report.pnl, page as usize)?,
        Err(failure) if failure.is_not_kept() => {
            let text = format!("Not shown: {}.", failure.message);
            card("pnl", "Profit and loss", html! {}, html! { p.empty { (advice(&text)) } })
        }
        Err(failure) if failure.cause.is_none() || !store.health().is_healthy() => {
            let text =
                format!("Not shown: {}. `kb-sol wallet pnl {address}` has no time limit.", failure.message);
            html! { div #totals data-live {} (card("pnl", "Profit and loss", html! {}, html! { p.empty { (advice(&text)) } })) }
        }
        Err(failure) => return Err(failure),
    };
    let title = watched.and_then(|wallet| wallet.label).unwrap_or_else(|| parts::ends(address.as_str()));
    let below = html! {
        p { (parts::whole("wallet", address.as_str())) }
        nav.tabs aria-label="Its rows" {
            @for (kind, name) in [("/trades", "Trades"), ("/failed-swaps", "Failed swaps"), ("/launches", "Launches"), ("/liquidity", "Liquidity")] {
                a href=(filter.url(kind)) { (name) }
            }
        }
    };
    let kind = if address.is_on_curve() { "Wallet" } else { "Account" };
    Ok(Page::new(
        format!("{kind} {title}"),
        html! { (heading(kind, claim(&title, 64), below)) (profit) (lists) },
    ))
}

fn in_sol(lamports: i128) -> Markup {
    toned(lamports, html! { (number(text::signed(lamports, text::SOL_DECIMALS))) " SOL" })
}

fn totals(pnl: &Pnl) -> Markup {
    type Figure = fn(&PnlFigures) -> i128;
    let (realized, fees): (Figure, Figure) = (|one| one.realized, |one| -one.fees - one.failed_fees);
    let total = |parts: &[Figure]| {
        let sol = pnl.tokens.iter().flat_map(|token| parts.iter().map(|part| part(&token.sol))).sum();
        let usd = |part: &Figure| pnl.tokens.iter().map(|token| part(&token.usd)).sum::<i128>();
        // With no sale priced, the fees alone would pass for a loss.
        let has_dollars = usd(&parts[0]) != 0 || pnl.tokens.iter().all(|token| token.usd.unpriced == 0);
        Some(
            html! { (in_sol(sol)) @if has_dollars { small { (dollars(Some(Usd(parts.iter().map(usd).sum())))) } } },
        )
    };
    let swaps =
        html! { (number(pnl.swaps)) small { (counted(pnl.failed_transactions, "failed transaction")) } };
    let is_partial = pnl.tokens.iter().any(|token| token.sol.sold_at_unknown_profit > 0);
    facts([
        (if is_partial { "Realized, where the cost is known" } else { "Realized" }, total(&[realized])),
        ("Fees and tips", total(&[fees])),
        ("Net", total(&[realized, fees])),
        ("Swaps", Some(swaps)),
    ])
}

fn profit(store: &Snapshot<'_>, address: &Pubkey, pnl: &Pnl, page: usize) -> Result<Markup> {
    const HEADINGS: [Heading; 7] = [
        Text("Token"),
        Figure("Bought"),
        Figure("Sold"),
        Figure("Held"),
        Figure("Its cost"),
        Figure("Realized"),
        Figure("In dollars"),
    ];
    let mut all = Vec::from_iter(
        pnl.tokens.iter().filter(|token| token.mint != WRAPPED_SOL || token.sol.realized != 0),
    );
    all.sort_by_key(|token| Reverse((token.sol.realized.abs(), token.sol.spent)));
    let page = page.min(all.len().div_ceil(TOKENS_SHOWN)).max(1);
    let shown = all.chunks(TOKENS_SHOWN).nth(page - 1).unwrap_or_default();
    let tokens = Tokens::read(store, shown.iter().map(|token| token.mint))?;
    let history = match pnl.history.is_complete {
        true => format!("The history is complete through slot {}.", pnl.history.last_slot),
        false => format!(
            "The history has {}, so these figures may be partial. `kb-sol backfill --wallet {address}` fetches the rest.",
            counted(pnl.history.gaps.len() as u64, "gap")
        ),
    };
    let content = html! {
        (table(&HEADINGS, shown.iter().map(|token| cells(token, &tokens)), "No stored transaction has a swap or a token of this address."))
        @if all.len() > TOKENS_SHOWN {
            nav.pager aria-label="Pages of tokens" {
                @if page > 1 { a href={ "?page=" (page - 1) } { "← Larger" } }
                @if page * TOKENS_SHOWN < all.len() { a rel="next" href={ "?page=" (page + 1) } { "Smaller →" } }
            }
        }
        p.note { (advice(&history)) }
    };
    Ok(html! {
        div #totals data-live { (totals(pnl)) }
        (card("pnl", "Profit and loss", html! { "first in, first out" }, content))
    })
}

fn cells(token: &TokenPnl, tokens: &Tokens) -> Vec<Markup> {
    // A sum that leaves something out is marked, and one that leaves everything out is no zero.
    let known = |sum: Markup, left_out: i128, of: i128| {
        html! {
            @if left_out > 0 && left_out >= of { span.dim { "unknown" } }
            @else { (sum) @if left_out > 0 { abbr title="Leaves out tokens whose cost or price is unknown" { "*" } } }
        }
    };
    let realized = |sum: Markup, figures: &PnlFigures| match token.mint {
        WRAPPED_SOL => known(sum, figures.unpriced.min(1).into(), figures.realized.abs()),
        _ => known(sum, figures.sold_at_unknown_profit, token.sold),
    };
    let [bought, sold, held] = [token.bought, token.sold, token.held]
        .map(|units| number(tokens.amount(&token.mint, units, token.decimals)));
    vec![
        html! { (parts::token(tokens, &token.mint)) @if token.mint == WRAPPED_SOL { span.dim { " arbitrage" } } },
        bought,
        sold,
        held,
        known(parts::sol(token.sol.cost), token.sol.held_at_unknown_cost, token.held),
        realized(in_sol(token.sol.realized), &token.sol),
        realized(toned(token.usd.realized, dollars(Some(Usd(token.usd.realized)))), &token.usd),
    ]
}
