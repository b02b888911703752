//! Exact changes of lamports and tokens.

use super::bundle::{AccountKey, BalanceChange, BalanceKind};
use super::{key_at, same_length};
use crate::canonical::model::{Meta, TokenBalance};
use crate::token::SOL_DECIMALS;
use crate::{DocumentError, ErrorCode, Pubkey, programs};

pub(super) fn changes(meta: &Meta, keys: &[AccountKey]) -> Result<Vec<BalanceChange>, DocumentError> {
    same_length("meta.pre_balances", meta.pre_balances.len(), keys.len(), "keys")?;
    same_length("meta.post_balances", meta.post_balances.len(), keys.len(), "keys")?;
    let changed = meta.pre_balances.iter().zip(&meta.post_balances).filter(|(pre, post)| pre != post).count();
    // A transaction that fails changes no token balance.
    let token_accounts =
        meta.post_token_balances.as_ref().filter(|_| meta.error.is_none()).map_or(0, Vec::len);
    let mut rows = Vec::with_capacity(changed + token_accounts.min(keys.len()));
    for ((key, pre), post) in keys.iter().zip(&meta.pre_balances).zip(&meta.post_balances) {
        if pre != post {
            rows.push(row(rows.len(), key, Some(pre.0), Some(post.0)));
        }
    }

    let (Some(pre), Some(post)) = (&meta.pre_token_balances, &meta.post_token_balances) else {
        return Ok(rows);
    };
    check_list("meta.pre_token_balances", pre, keys)?;
    check_list("meta.post_token_balances", post, keys)?;
    let (mut pre, mut post) = (pre.iter().peekable(), post.iter().peekable());
    for key in keys {
        let before = pre.next_if(|balance| balance.account_index == key.account_index);
        let after = post.next_if(|balance| balance.account_index == key.account_index);
        let mut add = |before, after| {
            if let Some(row) = token_row(rows.len(), key, before, after, keys) {
                rows.push(row);
            }
        };
        // An account can be closed and opened again for another mint.
        if before.zip(after).is_some_and(|(before, after)| before.mint != after.mint) {
            add(before, None);
            add(None, after);
        } else {
            add(before, after);
        }
    }
    Ok(rows)
}

/// The oldest history has no token balances. Only a transaction that succeeds, with a token program, can change one.
pub(super) fn are_token_changes_known(meta: &Meta, keys: &[AccountKey]) -> bool {
    meta.pre_token_balances.is_some() && meta.post_token_balances.is_some()
        || meta.error.is_some()
        || keys.iter().all(|key| kind_of(&key.pubkey).is_none())
}

/// `balances` are sorted by account index.
fn check_list(path: &str, balances: &[TokenBalance], keys: &[AccountKey]) -> Result<(), DocumentError> {
    for (i, balance) in balances.iter().enumerate() {
        let path = || format!("{path}[{i}].account_index");
        key_at(keys, balance.account_index, path)?;
        if i > 0 && balances[i - 1].account_index == balance.account_index {
            let message = format!("account {} is listed twice", balance.account_index);
            return Err(DocumentError::new(ErrorCode::DuplicateIndex, path(), message));
        }
    }
    Ok(())
}

fn token_row(
    position: usize,
    key: &AccountKey,
    before: Option<&TokenBalance>,
    after: Option<&TokenBalance>,
    keys: &[AccountKey],
) -> Option<BalanceChange> {
    let latest = after.or(before)?;
    if before
        .zip(after)
        .is_some_and(|(before, after)| before.amount == after.amount && before.owner == after.owner)
    {
        return None;
    }
    let program = latest.program_id.as_ref().or(before.and_then(|before| before.program_id.as_ref()));
    Some(BalanceChange {
        kind: program
            .or_else(|| only_token_program(keys))
            .and_then(kind_of)
            .unwrap_or(BalanceKind::UnknownToken),
        mint: Some(latest.mint),
        pre_owner: before.and_then(|balance| balance.owner),
        post_owner: after.and_then(|balance| balance.owner),
        decimals: latest.decimals,
        ..row(position, key, before.map(|balance| balance.amount.0), after.map(|balance| balance.amount.0))
    })
}

fn row(
    position: usize,
    key: &AccountKey,
    pre_amount: Option<u64>,
    post_amount: Option<u64>,
) -> BalanceChange {
    BalanceChange {
        balance_change_index: position as u32,
        kind: BalanceKind::Native,
        account_index: key.account_index,
        account: key.pubkey,
        mint: None,
        pre_owner: None,
        post_owner: None,
        decimals: SOL_DECIMALS,
        pre_amount,
        post_amount,
        inferred_owner: None,
        delta: i128::from(post_amount.unwrap_or(0)) - i128::from(pre_amount.unwrap_or(0)),
    }
}

fn only_token_program(keys: &[AccountKey]) -> Option<&Pubkey> {
    let mut found = keys.iter().map(|key| &key.pubkey).filter(|key| kind_of(key).is_some());
    found.next().filter(|first| found.all(|other| other == *first))
}

fn kind_of(program: &Pubkey) -> Option<BalanceKind> {
    match *program {
        programs::SPL_TOKEN => Some(BalanceKind::SplToken),
        programs::TOKEN_2022 => Some(BalanceKind::Token2022),
        _ => None,
    }
}
