//! One transaction.

use kb_sol_engine::materialize::{FailedSwap, Graduation, LiquidityEvent, Swap, Trade, Transfer};
use kb_sol_engine::read::{self, Listed};
use kb_sol_engine::store::{Column, Query};
use kb_sol_engine::{AccountKey, BalanceChange, Position, Signature};
use kb_sol_views::{Absent, LaunchView, Listing, Tokens, TransactionReport, Valued};
use maud::{Markup, html};

use super::layout::Page;
use super::parts::{self, badge, facts, number, sol};
use super::rows::Shown;
use super::table::Heading::{Figure, Text};
use super::table::{card, table};
use super::{call_tree, lists, story};
use crate::parameters::segment;
use crate::reply::{Failure, Result};
use crate::snapshot::Snapshot;

pub(crate) fn read_transaction(store: &Snapshot<'_>, signature: &str) -> Result<TransactionReport> {
    let signature: Signature = segment("signature", signature)?;
    TransactionReport::read(store, signature)?.map_err(|cause| match cause {
        Absent::NotStored => Failure::not_found(format_args!(
            "this transaction {cause}; `kb-sol fetch {signature}` gets it from a node"
        )),
        _ => Failure::not_found(format_args!("this transaction {cause}")),
    })
}

/// A transaction's stored rows of each dataset.
pub(super) struct Rows {
    pub(super) swaps: Vec<Valued<Swap>>,
    pub(super) failed_swaps: Vec<FailedSwap>,
    pub(super) trades: Vec<Valued<Trade>>,
    pub(super) transfers: Vec<Valued<Transfer>>,
    pub(super) launches: Vec<LaunchView>,
    pub(super) graduations: Vec<Graduation>,
    pub(super) liquidity: Vec<LiquidityEvent>,
}

fn rows_of<L: Listing>(
    store: &Snapshot<'_>,
    signature: &Signature,
    mints: &mut Vec<kb_sol_engine::Pubkey>,
) -> Result<Vec<L>> {
    let mut rows = read::rows::<L::Row>(store, &Query::of::<L::Row>().equal(Column::SIGNATURE, signature))?;
    rows.sort_by_key(Listed::place);
    let rows = L::of_rows(store, rows)?;
    mints.extend(rows.iter().flat_map(L::mints));
    Ok(rows)
}

pub(super) fn page(store: &Snapshot<'_>, signature: &str) -> Result<Page> {
    let report = read_transaction(store, signature)?;
    let (bundle, context) = (&report.graph.bundle, report.graph.context);
    let (signature, summary) = (&bundle.signature, &bundle.transaction);
    let mut mints = Vec::from_iter(bundle.balance_changes.iter().filter_map(|change| change.mint));
    let rows = Rows {
        swaps: rows_of(store, signature, &mut mints)?,
        failed_swaps: rows_of(store, signature, &mut mints)?,
        trades: rows_of(store, signature, &mut mints)?,
        transfers: rows_of(store, signature, &mut mints)?,
        launches: rows_of(store, signature, &mut mints)?,
        graduations: rows_of(store, signature, &mut mints)?,
        liquidity: rows_of(store, signature, &mut mints)?,
    };
    let tokens = Tokens::read(store, mints)?;
    let is_provisional =
        !read::provisional(store, &[Position { slot: bundle.slot, signature: *signature }].into())?
            .is_empty();

    let with_note = |value: Markup, note: Option<Markup>| html! { (value) @if let Some(note) = note { small { (note) } } };
    let priority =
        summary.priority_fee.filter(|fee| *fee > 0).map(|fee| html! { (sol(fee)) " for priority" });
    let limit = summary.compute_unit_limit.map(|limit| html! { "of " (number(limit)) });
    let position = context.transaction_index.map(|index| html! { "position " (index) });
    let no_changes = match summary.token_changes_known {
        Some(false) => "The source recorded no token balances.",
        _ => "The source recorded none.",
    };
    let changes = html! {
        (table(
            &[Text("Account"), Text("Owner"), Figure("Before"), Figure("After"), Figure("Change")],
            bundle.balance_changes.iter().map(|change| change_cells(change, &tokens)),
            no_changes,
        ))
        @if summary.token_changes_known == Some(false) && !bundle.balance_changes.is_empty() { p.note { (no_changes) } }
    };
    let body = html! {
        header.subject #subject data-live {
            p.kind { "Transaction" }
            h1 {
                (parts::ends(signature.as_str())) " " (lists::status(summary.status))
                @if is_provisional { " " (badge("doubt", "not finalized")) }
            }
            @if is_provisional { p { (parts::live(None)) } }
            p { (parts::whole("tx", signature.as_str())) }
        }
        section.card.story #story data-live { (story::tell(&report, &rows, &tokens)) }
        div #about data-live { (facts([
            ("Time", context.block_time.map(parts::time)),
            ("Slot", Some(with_note(parts::slot(bundle.slot), position))),
            ("Fee payer", Some(parts::address(&summary.fee_payer))),
            ("Fee", summary.fee.map(|fee| with_note(sol(fee), priority))),
            ("Compute units", summary.compute_units.map(|units| with_note(number(units), limit))),
        ])) }
        (card("calls", "Calls", html! { a href={ "/api/v1/transactions/" (signature) } { "JSON" } }, call_tree::show(&report)))
        (dataset(&rows.trades, &tokens))
        (dataset(&rows.liquidity, &tokens))
        (dataset(&rows.transfers, &tokens))
        (card("balances", "Balance changes", html! {}, changes))
        (card("keys", "Keys", html! { "message " (summary.version) }, table(&[Text("Key"), Text("Role"), Text("Lookup table")], bundle.account_keys.iter().map(key_cells), "")))
    };
    Ok(Page::new(format!("Transaction {}", parts::ends(signature.as_str())), body))
}

fn dataset<L: Shown>(rows: &[L], tokens: &Tokens) -> Markup {
    html! {
        @if !rows.is_empty() { (card(L::KIND, L::TITLE, html! {}, table(L::HEADINGS, rows.iter().map(|row| row.cells(tokens)), ""))) }
    }
}

fn change_cells(change: &BalanceChange, tokens: &Tokens) -> Vec<Markup> {
    let balance = |units: Option<u64>, absent: &str| {
        units.map_or_else(
            || html! { span.dim { (absent) } },
            |units| number(tokens.asset_amount(change.mint.as_ref(), units.into(), Some(change.decimals))),
        )
    };
    let owner = match (change.pre_owner, change.post_owner) {
        (Some(before), Some(after)) if before != after => {
            html! { (parts::address(&before)) " → " (parts::address(&after)) }
        }
        (before, after) => parts::optional_address(after.or(before).or(change.inferred_owner)),
    };
    let delta = html! {
        (parts::toned(change.delta, number(tokens.change(change.mint.as_ref(), change.delta, change.decimals)))) " "
        @if let Some(mint) = &change.mint { (parts::token(tokens, mint)) } @else { "SOL" }
    };
    vec![
        parts::address(&change.account),
        owner,
        balance(change.pre_amount, "opened"),
        balance(change.post_amount, "closed"),
        delta,
    ]
}

fn key_cells(key: &AccountKey) -> Vec<Markup> {
    let roles = [
        (key.account_index == 0, "fee payer"),
        (key.is_signer, "signer"),
        (key.is_writable && !key.is_write_demoted, "writable"),
        (key.is_write_demoted, "write demoted"),
    ];
    vec![
        html! { span.index { (key.account_index) } (parts::address(&key.pubkey)) },
        html! { @for (_, role) in roles.into_iter().filter(|(has, _)| *has) { (badge("", role)) " " } },
        html! { @if let Some((table, index)) = key.lookup_table.zip(key.lookup_index) { (parts::address(&table)) span.dim { " [" (index) "]" } } },
    ]
}
