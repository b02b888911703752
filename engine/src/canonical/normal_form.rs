//! What every document obeys: the limits of the wire format, and one spelling for each fact.

use super::model::{Document, LoadedAddresses, Message, Meta, Version};
use crate::codec::UNSAFE_INTEGER;
use crate::{DocumentError, ErrorCode};

/// Accounts are named by a `u8`.
pub(crate) const MAX_ACCOUNTS: usize = 256;
const MAX_SIGNATURES: usize = 127;
const MAX_U8: usize = u8::MAX as usize;
const MAX_U16: usize = u16::MAX as usize;

pub(super) fn check_shape(document: &Document) -> Result<(), DocumentError> {
    if document.signatures.is_empty() {
        return Err(DocumentError::new(ErrorCode::InvalidDocument, "signatures", "there is no signature"));
    }
    at_most(MAX_SIGNATURES, document.signatures.len(), || "signatures".into())?;
    safe_integer(document.slot, "slot")?;
    check_message(&document.message)?;
    document.meta.as_ref().map_or(Ok(()), check_meta)
}

fn check_message(message: &Message) -> Result<(), DocumentError> {
    let misplaced = |path: &str, what: &str| {
        let text = format!("a {} message cannot have {what}", message.version);
        Err(DocumentError::new(ErrorCode::InvalidDocument, path, text))
    };
    if message.version != Version::V0 && !message.lookups.is_empty() {
        return misplaced("message.lookups", "lookup tables");
    }
    if message.version != Version::V1 && message.config.is_some() {
        return misplaced("message.config", "a config");
    }

    // v1 writes these counts in one byte.
    let (max_keys, max_items) =
        if message.version == Version::V1 { (MAX_U8, MAX_U8) } else { (MAX_ACCOUNTS, MAX_U16) };
    at_most(max_keys, message.account_keys.len(), || "message.account_keys".into())?;
    at_most(max_items, message.instructions.len(), || "message.instructions".into())?;
    for (i, instruction) in message.instructions.iter().enumerate() {
        at_most(max_items, instruction.accounts.len(), || format!("message.instructions[{i}].accounts"))?;
        at_most(MAX_U16, instruction.data.len(), || format!("message.instructions[{i}].data"))?;
    }
    at_most(MAX_ACCOUNTS, message.lookups.len(), || "message.lookups".into())?;
    for (i, lookup) in message.lookups.iter().enumerate() {
        at_most(MAX_ACCOUNTS, lookup.writable.len() + lookup.readonly.len(), || {
            format!("message.lookups[{i}]")
        })?;
    }
    Ok(())
}

fn check_meta(meta: &Meta) -> Result<(), DocumentError> {
    safe_integer(meta.compute_units.unwrap_or(0), "meta.compute_units")?;
    let inner = || meta.inner_instructions.iter().flatten().flat_map(|group| &group.instructions);
    at_most(MAX_U16, inner().count(), || "meta.inner_instructions".into())?;
    let most_accounts = inner().map(|call| call.accounts.len()).max().unwrap_or(0);
    at_most(MAX_U16, most_accounts, || "meta.inner_instructions[].instructions[].accounts".into())?;
    at_most(MAX_U16, meta.logs.as_ref().map_or(0, Vec::len), || "meta.logs".into())
}

fn at_most(limit: usize, len: usize, path: impl FnOnce() -> String) -> Result<(), DocumentError> {
    if len <= limit {
        return Ok(());
    }
    Err(DocumentError::new(
        ErrorCode::LimitExceeded,
        path(),
        format!("{len} items, where the limit is {limit}"),
    ))
}

fn safe_integer(value: u64, path: &str) -> Result<(), DocumentError> {
    if value < UNSAFE_INTEGER {
        return Ok(());
    }
    Err(DocumentError::new(ErrorCode::LimitExceeded, path, format!("{value} is not below 2^53")))
}

pub(super) fn normalize(document: &mut Document) {
    if document.message.version == Version::V1 {
        document.message.config.get_or_insert_default();
    }
    let Some(meta) = &mut document.meta else { return };
    if document.message.lookups.is_empty() {
        meta.loaded_addresses.get_or_insert_with(LoadedAddresses::default);
    }
    if let Some(groups) = &mut meta.inner_instructions {
        groups.retain(|group| !group.instructions.is_empty());
        groups.sort_by_key(|group| group.index);
        for call in groups.iter_mut().flat_map(|group| &mut group.instructions) {
            // No inner call is that shallow: it is some source's way to write "not recorded".
            call.stack_height.take_if(|height| *height < 2);
        }
    }
    for balances in [&mut meta.pre_token_balances, &mut meta.post_token_balances].into_iter().flatten() {
        if !balances.is_sorted_by_key(|balance| balance.account_index) {
            balances.sort_by_key(|balance| balance.account_index);
        }
    }
    meta.return_data.take_if(|returned| returned.data.is_empty());
}
