//! A wallet's profit and loss.

use kb_sol_engine::Pubkey;
use kb_sol_engine::materialize::{Usd, WRAPPED_SOL};
use kb_sol_engine::read::{Pnl, PnlFigures, TokenPnl};
use kb_sol_views::Tokens;
use kb_sol_views::text::{SOL_DECIMALS, signed, with_decimals};

use super::tokens::Labels;
use super::usd::DOLLARS_ADVICE;
use super::{HEADING, history, table};
use crate::output::counted;

type Figure = fn(&PnlFigures) -> i128;

const SUMS: [(&str, Figure); 6] = [
    ("spent", |figures| figures.spent),
    ("proceeds", |figures| figures.proceeds),
    ("cost", |figures| figures.cost),
    ("realized", |figures| figures.realized),
    ("fees", |figures| figures.fees),
    ("failed_fees", |figures| figures.failed_fees),
];

fn currencies(token: &TokenPnl) -> [(&'static str, &PnlFigures, u8); 2] {
    [("sol", &token.sol, SOL_DECIMALS), ("usd", &token.usd, Usd::DECIMALS)]
}

/// The header of the CSV, then a record for each token. Tokens are in base units, and money is in whole SOL and dollars.
pub(crate) fn pnl_records(pnl: &Pnl) -> Vec<Vec<String>> {
    let mut header =
        Vec::from(["mint", "decimals", "bought", "sold", "received", "sent", "held"].map(String::from));
    for currency in ["sol", "usd"] {
        let counts = ["held_at_unknown_cost", "sold_at_unknown_profit", "unpriced"];
        header.extend(
            SUMS.iter().map(|(name, _)| name).chain(&counts).map(|name| format!("{currency}_{name}")),
        );
    }
    header.push("is_history_complete".into());
    let record = |token: &TokenPnl| {
        let mut record =
            vec![token.mint.to_string(), token.decimals.map(|n| n.to_string()).unwrap_or_default()];
        record.extend(
            [token.bought, token.sold, token.received, token.sent, token.held].map(|n| n.to_string()),
        );
        for (_, figures, decimals) in currencies(token) {
            record.extend(SUMS.map(|(_, sum)| with_decimals(sum(figures), decimals)));
            let counts =
                [figures.held_at_unknown_cost, figures.sold_at_unknown_profit, figures.unpriced.into()];
            record.extend(counts.map(|n| n.to_string()));
        }
        record.push(pnl.history.is_complete.to_string());
        record
    };
    [header].into_iter().chain(pnl.tokens.iter().map(record)).collect()
}

pub(crate) fn pnl(address: &Pubkey, pnl: &Pnl, names: &Tokens) -> String {
    let history = history(address, &pnl.history);
    if pnl.tokens.is_empty() {
        return format!("No stored transaction has a swap or a token of {address}.\n\n{history}");
    }
    let headings = [
        "token",
        "bought",
        "sold",
        "received",
        "sent",
        "held",
        "cost SOL",
        "cost USD",
        "realized SOL",
        "realized USD",
        "fees SOL",
    ];
    let tokens = pnl
        .tokens
        .iter()
        .filter(|token| token.mint != WRAPPED_SOL || token.sol.realized != 0 || token.sol.fees != 0);
    let tokens = table(&headings, tokens.map(|token| row(token, names)));

    let total = |label: String, figure: Figure, has_sales: bool| {
        let sums = [0, 1].map(|currency| {
            let all = || pnl.tokens.iter().map(|token| currencies(token)[currency].1);
            let is_partial = all().any(|one| one.unpriced > 0 || has_sales && one.sold_at_unknown_profit > 0);
            let (sum, is_partial) = (all().map(figure).sum(), is_partial && (has_sales || currency == 1));
            // With no sale known, the fees alone would pass for a loss.
            let known: i128 = if has_sales { all().map(|one| one.realized).sum() } else { sum };
            if is_partial && known == 0 {
                return "unknown".into();
            }
            format!(
                "{}{}",
                signed(sum, currencies(&pnl.tokens[0])[currency].2),
                if is_partial { "*" } else { "" }
            )
        });
        [label].into_iter().chain(sums).collect::<Vec<String>>()
    };
    let failed = format!("fees of {}", counted(pnl.failed_transactions, "failed transaction"));
    let totals = [
        Some(total("realized".into(), |figures| figures.realized, true)),
        Some(total("fees and tips".into(), |figures| -figures.fees, false)),
        (pnl.failed_transactions > 0).then(|| total(failed, |figures| -figures.failed_fees, false)),
        Some(total("net".into(), |figures| figures.realized - figures.fees - figures.failed_fees, true)),
    ];
    let totals = table(&["total", "SOL", "USD"], totals.into_iter().flatten());
    let swaps = counted(pnl.swaps, "swap");
    let notes: String = notes(pnl).map(|note| format!("{note}\n")).collect();
    format!(
        "{HEADING}Profit and loss of {address} in {swaps}, first in, first out{HEADING:#}\n{tokens}\n\n{totals}\n\n{notes}{history}"
    )
}

fn row(token: &TokenPnl, names: &Tokens) -> Vec<String> {
    // A sum that leaves something out is marked, and one that leaves everything out is no zero.
    let known = |text: String, left_out: i128, of: i128| match left_out {
        0 => text,
        _ if left_out >= of => "unknown".into(),
        _ => format!("{text}*"),
    };
    let mut cells = vec![if token.mint == WRAPPED_SOL { "SOL".into() } else { names.short(&token.mint) }];
    cells.extend(
        [token.bought, token.sold, token.received, token.sent, token.held]
            .map(|units| names.amount(&token.mint, units, token.decimals)),
    );
    cells.extend(currencies(token).map(|(_, figures, decimals)| {
        known(with_decimals(figures.cost, decimals), figures.held_at_unknown_cost, token.held)
    }));
    cells.extend(currencies(token).map(|(_, figures, decimals)| match token.mint {
        WRAPPED_SOL => {
            known(signed(figures.realized, decimals), figures.unpriced.min(1).into(), figures.realized.abs())
        }
        _ => known(signed(figures.realized, decimals), figures.sold_at_unknown_profit, token.sold),
    }));
    cells.push(with_decimals(token.sol.fees, SOL_DECIMALS));
    cells
}

fn notes(pnl: &Pnl) -> impl Iterator<Item = String> {
    let any = |has: fn(&TokenPnl) -> bool, note: &str| pnl.tokens.iter().any(has).then(|| note.to_owned());
    let inexact = (pnl.inexact_swaps > 0)
        .then(|| format!("The amounts of {} are not exact.", counted(pnl.inexact_swaps, "swap")));
    let notes = [
        any(
            |token| token.received > 0,
            "Tokens that came by transfer, or before the stored history, have an unknown cost. * marks a sum that leaves some out.",
        ),
        any(
            |token| token.sol.unpriced + token.usd.unpriced > 0,
            "Some swaps or fees have no stored price near their time, and are left out of the currency that lacks one, with a *.",
        ),
        any(|token| token.usd.unpriced > 0, DOLLARS_ADVICE),
        inexact,
    ];
    notes.into_iter().flatten()
}
