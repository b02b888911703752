//! The summary, keys and balance changes around the call tree.

use std::fmt::{self, Display, Formatter};

use indicatif::HumanCount;
use kb_sol_engine::{AccountKey, BalanceChange, StoredGraph, TransactionStatus};
use kb_sol_views::text::{SOL_DECIMALS, escaped, with_decimals};
use kb_sol_views::{Tokens, TransactionReport, names};

use super::tokens::Labels;
use super::{BAD, DIM, DOUBTFUL, GOOD, HEADING, call_tree};

pub(crate) struct TransactionView<'a> {
    pub(crate) report: &'a TransactionReport,
    pub(crate) tokens: &'a Tokens,
}

impl Display for TransactionView<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let TransactionReport { graph, events, error_name, .. } = self.report;
        let bundle = &graph.bundle;
        write_summary(f, graph, error_name.as_deref())?;
        call_tree::write(f, bundle, events)?;

        writeln!(f, "\n{HEADING}Keys{HEADING:#}")?;
        bundle.account_keys.iter().try_for_each(|key| write_key(f, key))?;

        if !bundle.balance_changes.is_empty() {
            writeln!(f, "\n{HEADING}Balance changes{HEADING:#}")?;
        }
        let width =
            bundle.balance_changes.iter().map(|change| delta(change, self.tokens).len()).max().unwrap_or(0);
        bundle.balance_changes.iter().try_for_each(|change| write_change(f, change, self.tokens, width))
    }
}

fn write_summary(
    f: &mut Formatter<'_>,
    StoredGraph { bundle, context, .. }: &StoredGraph,
    error_name: Option<&str>,
) -> fmt::Result {
    let summary = &bundle.transaction;
    writeln!(f, "{HEADING}{}{HEADING:#}", bundle.signature)?;
    let mut row = |label: &str, parts: &[Option<String>]| {
        let text = parts.iter().flatten().map(String::as_str).collect::<Vec<_>>().join(", ");
        if text.is_empty() { Ok(()) } else { writeln!(f, "  {DIM}{label:<7}{DIM:#} {text}") }
    };

    let status = match (summary.status, &summary.error) {
        (_, Some(error)) => {
            let name = error_name.filter(|_| error.custom_code().is_some());
            let cause = name.map_or_else(|| error.to_string(), |name| format!("{name} {error}"));
            format!("{BAD}failed{BAD:#} and was rolled back: {}", escaped(cause))
        }
        (TransactionStatus::Succeeded, _) => format!("{GOOD}succeeded{GOOD:#}"),
        _ => format!("{DOUBTFUL}unknown{DOUBTFUL:#}: the source has no record of the execution"),
    };
    row("status", &[Some(status)])?;
    let time = context.block_time.and_then(|seconds| jiff::Timestamp::from_second(seconds).ok());
    let position = context.transaction_index.map(|index| format!("position {index}"));
    row("slot", &[Some(bundle.slot.to_string()), position, time.map(|time| time.to_string())])?;
    let priority =
        summary.priority_fee.filter(|fee| *fee > 0).map(|fee| format!("of which {} for priority", sol(fee)));
    row("fee", &[summary.fee.map(sol), priority])?;
    row(
        "units",
        &[
            summary.compute_units.map(|units| format!("{} used", HumanCount(units))),
            summary.compute_unit_limit.map(|limit| format!("limit {}", HumanCount(limit.into()))),
            summary.compute_unit_price.map(|price| format!("{} micro-lamports each", HumanCount(price))),
        ],
    )?;
    let doubt = |is_so: Option<bool>, text: &str| {
        [(is_so == Some(false)).then(|| format!("{DOUBTFUL}{text}{DOUBTFUL:#}"))]
    };
    row(
        "calls",
        &doubt(
            summary.logs_match_calls,
            "the logs do not match the recorded inner instructions (logs_match_calls is false)",
        ),
    )?;
    row("tokens", &doubt(summary.token_changes_known, "unknown: the source recorded no token balances"))?;
    row("message", &[Some(summary.version.to_string()), summary.is_vote.then(|| "vote".into())])
}

fn write_key(f: &mut Formatter<'_>, key: &AccountKey) -> fmt::Result {
    let notes = [
        names::of(&key.pubkey).map(String::from),
        (key.account_index == 0).then(|| "fee payer".into()),
        key.is_signer.then(|| "signer".into()),
        key.is_writable.then(|| if key.is_write_demoted { "write demoted" } else { "writable" }.into()),
        key.lookup_table.zip(key.lookup_index).map(|(table, index)| format!("from {table}[{index}]")),
    ];
    let notes = notes.into_iter().flatten().collect::<Vec<_>>().join(", ");
    if notes.is_empty() {
        writeln!(f, "{:>4} {}", key.account_index, key.pubkey)
    } else {
        writeln!(f, "{:>4} {:<44} {DIM}{notes}{DIM:#}", key.account_index, key.pubkey)
    }
}

fn write_change(f: &mut Formatter<'_>, change: &BalanceChange, tokens: &Tokens, width: usize) -> fmt::Result {
    let style = if change.delta < 0 { DOUBTFUL } else { GOOD };
    let asset = tokens.asset(change.mint.as_ref());
    writeln!(
        f,
        "{:>4} {:<44} {style}{:>width$}{style:#} {asset}",
        change.account_index,
        change.account,
        delta(change, tokens)
    )?;
    if change.mint.is_none() {
        return Ok(());
    }
    let amount = |amount: Option<u64>, absent: &str| {
        amount.map_or(absent.into(), |n| {
            tokens.asset_amount(change.mint.as_ref(), n.into(), Some(change.decimals))
        })
    };
    let owner = match (change.pre_owner, change.post_owner) {
        (Some(before), Some(after)) if before != after => format!(", owner {before} → {after}"),
        (before, after) => after
            .or(before)
            .or(change.inferred_owner)
            .map(|owner| format!(", owner {owner}"))
            .unwrap_or_default(),
    };
    writeln!(
        f,
        "       {DIM}{} → {}{owner}{DIM:#}",
        amount(change.pre_amount, "opened"),
        amount(change.post_amount, "closed")
    )
}

fn delta(change: &BalanceChange, tokens: &Tokens) -> String {
    tokens.change(change.mint.as_ref(), change.delta, change.decimals)
}

fn sol(lamports: u64) -> String {
    format!("{} SOL", with_decimals(lamports, SOL_DECIMALS))
}
