//! Joins two sightings of one transaction. Each function gives `None` where they disagree.

use super::LogText;
use super::model::{Document, InnerGroup, InnerInstruction, LoadedAddresses, Meta, TokenBalance};

pub(super) fn documents(a: &Document, b: &Document) -> Option<Document> {
    Some(Document {
        format: equal(&a.format, &b.format)?,
        message: equal(&a.message, &b.message)?,
        meta: optional(&a.meta, &b.meta, metas)?,
        signatures: equal(&a.signatures, &b.signatures)?,
        slot: equal(&a.slot, &b.slot)?,
    })
}

fn metas(a: &Meta, b: &Meta) -> Option<Meta> {
    let token_lists = |a: &Vec<_>, b: &Vec<_>| lists(a, b, token_balances);
    Some(Meta {
        compute_units: optional(&a.compute_units, &b.compute_units, equal)?,
        error: equal(&a.error, &b.error)?,
        fee: equal(&a.fee, &b.fee)?,
        inner_instructions: optional(&a.inner_instructions, &b.inner_instructions, |a, b| {
            lists(a, b, groups)
        })?,
        loaded_addresses: optional(&a.loaded_addresses, &b.loaded_addresses, loaded_addresses)?,
        logs: optional(&a.logs, &b.logs, |a, b| logs(a, b))?,
        post_balances: equal(&a.post_balances, &b.post_balances)?,
        post_token_balances: optional(&a.post_token_balances, &b.post_token_balances, token_lists)?,
        pre_balances: equal(&a.pre_balances, &b.pre_balances)?,
        pre_token_balances: optional(&a.pre_token_balances, &b.pre_token_balances, token_lists)?,
        return_data: optional(&a.return_data, &b.return_data, equal)?,
    })
}

fn groups(a: &InnerGroup, b: &InnerGroup) -> Option<InnerGroup> {
    let calls = |a: &InnerInstruction, b: &InnerInstruction| {
        Some(InnerInstruction {
            accounts: equal(&a.accounts, &b.accounts)?,
            data: equal(&a.data, &b.data)?,
            program_index: equal(&a.program_index, &b.program_index)?,
            stack_height: optional(&a.stack_height, &b.stack_height, equal)?,
        })
    };
    Some(InnerGroup {
        index: equal(&a.index, &b.index)?,
        instructions: lists(&a.instructions, &b.instructions, calls)?,
    })
}

fn loaded_addresses(a: &LoadedAddresses, b: &LoadedAddresses) -> Option<LoadedAddresses> {
    let empty = LoadedAddresses::default();
    if *a == empty || *b == empty { Some(if *a == empty { b } else { a }.clone()) } else { equal(a, b) }
}

fn token_balances(a: &TokenBalance, b: &TokenBalance) -> Option<TokenBalance> {
    Some(TokenBalance {
        account_index: equal(&a.account_index, &b.account_index)?,
        amount: equal(&a.amount, &b.amount)?,
        decimals: equal(&a.decimals, &b.decimals)?,
        mint: equal(&a.mint, &b.mint)?,
        owner: optional(&a.owner, &b.owner, equal)?,
        program_id: optional(&a.program_id, &b.program_id, equal)?,
    })
}

/// Nodes cut logs at different sizes, and keep short lines after the cut, so one log is kept whole.
fn logs(a: &[LogText], b: &[LogText]) -> Option<Vec<LogText>> {
    if a.is_empty() || b.is_empty() {
        return Some(a.max(b).to_vec());
    }
    let rank = |lines| {
        let head = before_marker(lines);
        (head.len() == lines.len(), head.len(), lines.len(), lines)
    };
    let (kept, other) = if rank(a) >= rank(b) { (a, b) } else { (b, a) };
    let other_is_complete = before_marker(other).len() == other.len();
    let agree =
        if other_is_complete { kept == other } else { before_marker(kept).starts_with(before_marker(other)) };
    agree.then(|| kept.to_vec())
}

fn before_marker(lines: &[LogText]) -> &[LogText] {
    &lines[..lines.iter().position(|line| line.0 == LogText::TRUNCATED).unwrap_or(lines.len())]
}

fn equal<T: PartialEq + Clone>(a: &T, b: &T) -> Option<T> {
    (a == b).then(|| a.clone())
}

/// Null gives way to a value.
fn optional<T: Clone>(a: &Option<T>, b: &Option<T>, join: impl Fn(&T, &T) -> Option<T>) -> Option<Option<T>> {
    match (a, b) {
        (Some(a), Some(b)) => join(a, b).map(Some),
        _ => Some(a.as_ref().or(b.as_ref()).cloned()),
    }
}

/// An empty list gives way to a filled one. Two filled ones are joined item by item.
fn lists<T: Clone>(a: &[T], b: &[T], join: impl Fn(&T, &T) -> Option<T>) -> Option<Vec<T>> {
    match (a, b) {
        ([], only) | (only, []) => Some(only.to_vec()),
        _ if a.len() == b.len() => a.iter().zip(b).map(|(a, b)| join(a, b)).collect(),
        _ => None,
    }
}
