//! What a transaction did, in a sentence or two.

use kb_sol_engine::materialize::{LiquidityEvent, LiquidityKind, Transfer, TransferKind};
use kb_sol_engine::{TransactionStatus, programs};
use kb_sol_views::text::{counted, escaped};
use kb_sol_views::{Tokens, TransactionReport, Valued};
use maud::{Markup, html};

use super::parts::{self, address, optional_amount};
use super::rows::{moved, sides};
use super::transaction::Rows;

const SENTENCES: usize = 2;

pub(super) fn tell(report: &TransactionReport, rows: &Rows, tokens: &Tokens) -> Markup {
    let summary = &report.graph.bundle.transaction;
    let sentences = match summary.status {
        TransactionStatus::Failed => vec![attempt(report, rows, tokens), failure(report)],
        TransactionStatus::Succeeded => deeds(report, rows, tokens),
        _ => vec![calls(report, "asked to call"), html! { "The source has no record of how that ended." }],
    };
    html! {
        @for (index, sentence) in sentences.iter().take(SENTENCES).enumerate() {
            p {
                (sentence)
                @if index + 1 == SENTENCES && sentences.len() > SENTENCES { " " span.dim { (sentences.len() - SENTENCES) " more below." } }
            }
        }
    }
}

/// The most telling come first. Transfers are told only where they are not a part of something larger.
fn deeds(report: &TransactionReport, rows: &Rows, tokens: &Tokens) -> Vec<Markup> {
    let launches = rows.launches.iter().map(|view| &view.launch).map(|launch| {
        html! { (address(&launch.creator)) " launched " (parts::token(tokens, &launch.mint)) " on " (parts::program(&launch.program_id)) "." }
    });
    let graduations = rows.graduations.iter().map(|moved| {
        html! { (parts::token(tokens, &moved.mint)) " graduated to the pool " (parts::key("pool", moved.pool.as_str())) " on " (escaped(&moved.pool_surface)) "." }
    });
    let swaps = rows.swaps.iter().map(|Valued { row: swap, usd }| {
        let [paid, got] = sides(swap, tokens);
        let venue = rows.trades.iter().find(|trade| trade.row.swap_index == Some(swap.swap_index));
        html! {
            @if let Some(trader) = &swap.trader { (address(trader)) } @else { "A program's account" }
            " swapped " (paid) " for " (got)
            @if usd.is_some() { ", worth " (parts::dollars(*usd)) "," }
            @if let Some(router) = &swap.router {
                " through " (parts::program(router)) " in " (counted(swap.leg_count.into(), "pool"))
            } @else if let Some(trade) = venue {
                " on " (parts::program(&trade.row.program_id))
            } @else {
                " directly"
            }
            "."
        }
    });
    let mut deeds = Vec::from_iter(launches.chain(graduations).chain(swaps));
    deeds.extend(rows.liquidity.iter().map(|event| liquidity(event, tokens)));
    if deeds.is_empty() {
        let mut transfers = Vec::from_iter(rows.transfers.iter().map(|valued| &valued.row));
        transfers.sort_by_key(|transfer| transfer.mint.is_none());
        deeds.extend(transfers.into_iter().filter_map(|one| transfer(one, tokens)));
    }
    if deeds.is_empty() {
        let summary = &report.graph.bundle.transaction;
        deeds.push(if summary.is_vote {
            html! { "The validator " (address(&summary.fee_payer)) " voted." }
        } else {
            calls(report, "called")
        });
    }
    deeds
}

fn liquidity(event: &LiquidityEvent, tokens: &Tokens) -> Markup {
    let sides = [
        (event.base_mint, event.base_amount, event.base_decimals),
        (event.quote_mint, event.quote_amount, event.quote_decimals),
    ];
    let known =
        sides.into_iter().filter(|(mint, units, _)| mint.is_some() && units.is_some_and(|units| units > 0));
    let amounts =
        Vec::from_iter(known.map(|(mint, units, decimals)| optional_amount(tokens, mint, units, decimals)));
    let what = if amounts.is_empty() {
        html! { "liquidity" }
    } else {
        listed(&amounts)
    };
    html! {
        (address(&event.provider))
        @match event.kind {
            LiquidityKind::Add => { " put " (what) " into" }
            LiquidityKind::Remove => { " took " (what) " out of" }
            _ => " created",
        }
        " the pool " (parts::key("pool", event.pool.as_str())) " on " (parts::program(&event.program_id)) "."
    }
}

fn transfer(transfer: &Transfer, tokens: &Tokens) -> Option<Markup> {
    let party = |owner: Option<_>, account| owner.or(account).as_ref().map(address);
    let (from, to) = (
        party(transfer.source_owner, transfer.source),
        party(transfer.destination_owner, transfer.destination),
    );
    let what = moved(transfer, tokens);
    match transfer.kind {
        TransferKind::Mint => Some(html! { (to?) " got " (what) ", newly minted." }),
        TransferKind::Burn => Some(html! { (from?) " burned " (what) "." }),
        TransferKind::Transfer | TransferKind::Confidential | TransferKind::UnknownMint => {
            Some(html! { (from?) " sent " (what) " to " (to?) "." })
        }
        _ => None,
    }
}

fn calls(report: &TransactionReport, verb: &str) -> Markup {
    const NAMED: usize = 3;
    let (bundle, mut called) = (&report.graph.bundle, Vec::new());
    for call in bundle.instructions.iter().filter(|call| call.path.parent().is_none()) {
        if !called.contains(&call.program_id) {
            called.push(call.program_id);
        }
    }
    if called.len() > 1 {
        called.retain(|program| *program != programs::COMPUTE_BUDGET);
    }
    let mut items = Vec::from_iter(called.iter().take(NAMED).map(parts::program));
    items.extend((called.len() > NAMED).then(|| html! { (called.len() - NAMED) " more" }));
    html! { (address(&bundle.transaction.fee_payer)) " " (verb) " " @if items.is_empty() { "no program" } @else { (listed(&items)) } "." }
}

fn attempt(report: &TransactionReport, rows: &Rows, tokens: &Tokens) -> Markup {
    let Some(swap) =
        rows.failed_swaps.iter().find(|swap| swap.input_mint.is_some() && swap.output_mint.is_some())
    else {
        return calls(report, "called");
    };
    html! {
        (address(&swap.trader.unwrap_or(swap.fee_payer))) " tried to swap "
        @if swap.is_exact_out && swap.amount_in.is_some() { "at most " }
        (optional_amount(tokens, swap.input_mint, swap.amount_in, swap.input_decimals)) " for "
        @if !swap.is_exact_out && swap.min_amount_out.is_some() { "at least " }
        (optional_amount(tokens, swap.output_mint, swap.min_amount_out, swap.output_decimals)) "."
    }
}

fn failure(report: &TransactionReport) -> Markup {
    let summary = &report.graph.bundle.transaction;
    let cause =
        summary.error.as_ref().map(|error| match (report.error_name.as_deref(), error.custom_code()) {
            (Some(name), Some(code)) => format!("{name} ({code})"),
            (None, Some(code)) => format!("the program's error {code}"),
            (name, None) => name.map_or_else(|| error.to_string(), String::from),
        });
    html! {
        "It failed"
        @if let Some((path, program)) = summary.failed_path.as_ref().zip(summary.failed_program_id) {
            " in " (parts::program(&program)) ", at " a href={ "#call-" (path) } { "call " (path) } ","
        }
        @if let Some(cause) = cause { " with " b.down.cause { (escaped(cause)) } "," }
        " and all but the fee was rolled back."
    }
}

fn listed(items: &[Markup]) -> Markup {
    html! { @for (index, item) in items.iter().enumerate() { @if index > 0 { @if index + 1 == items.len() { " and " } @else { ", " } } (item) } }
}
