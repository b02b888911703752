//! The transaction's index space, and what the runtime lets it do with each key.

use super::bundle::AccountKey;
use super::same_length;
use crate::canonical::model::{Document, Lookup};
use crate::canonical::normal_form::MAX_ACCOUNTS;
use crate::{DocumentError, ErrorCode, Pubkey, programs};

/// Gives at least one key: the fee payer.
pub(super) fn resolve(document: &Document) -> Result<Vec<AccountKey>, DocumentError> {
    let message = &document.message;
    let static_count = message.account_keys.len();
    let signers = usize::from(message.header.required_signatures);
    let readonly_signed = usize::from(message.header.readonly_signed);
    let readonly_unsigned = usize::from(message.header.readonly_unsigned);
    if readonly_signed >= signers || signers + readonly_unsigned > static_count {
        let text = format!(
            "{signers} signers, {readonly_signed} of them readonly, and {readonly_unsigned} readonly others \
             do not fit {static_count} keys with a writable fee payer"
        );
        return Err(DocumentError::new(ErrorCode::InvalidHeader, "message.header", text));
    }
    same_length("signatures", document.signatures.len(), signers, "signers")?;

    let total = document.keys().count();
    if total > MAX_ACCOUNTS {
        let text = format!("{total} keys, where the limit is {MAX_ACCOUNTS}");
        return Err(DocumentError::new(ErrorCode::LimitExceeded, "meta.loaded_addresses", text));
    }
    let mut keys = Vec::with_capacity(total);
    keys.extend(message.account_keys.iter().enumerate().map(|(i, pubkey)| {
        let is_writable =
            if i < signers { i < signers - readonly_signed } else { i < static_count - readonly_unsigned };
        AccountKey { is_signer: i < signers, ..key(i, pubkey, is_writable) }
    }));
    add_loaded(&mut keys, document)?;
    demote(&mut keys, document);
    Ok(keys)
}

fn add_loaded(keys: &mut Vec<AccountKey>, document: &Document) -> Result<(), DocumentError> {
    let lookups = &document.message.lookups;
    let loaded = document.meta.as_ref().and_then(|meta| meta.loaded_addresses.as_ref());
    let (writable, readonly) = loaded.map_or((&[][..], &[][..]), |keys| (&keys.writable, &keys.readonly));
    let wants_keys = |lookup: &Lookup| !lookup.writable.is_empty() || !lookup.readonly.is_empty();
    if writable.is_empty() && readonly.is_empty() && lookups.iter().any(wants_keys) {
        let text = "the message uses lookup tables, and this source did not record the keys that they held";
        return Err(DocumentError::new(ErrorCode::MissingLoadedAddresses, "meta.loaded_addresses", text));
    }

    for (is_writable, addresses, path) in [
        (true, writable, "meta.loaded_addresses.writable"),
        (false, readonly, "meta.loaded_addresses.readonly"),
    ] {
        let origins = lookups.iter().flat_map(|lookup| {
            let indexes = if is_writable { &lookup.writable } else { &lookup.readonly };
            indexes.iter().map(|&index| (&lookup.table, index))
        });
        same_length(path, addresses.len(), origins.clone().count(), "lookup indexes")?;
        let first = keys.len();
        keys.extend(addresses.iter().enumerate().map(|(i, pubkey)| key(first + i, pubkey, is_writable)));
        for (key, (table, index)) in keys[first..].iter_mut().zip(origins) {
            (key.lookup_table, key.lookup_index) = (Some(*table), Some(index));
        }
    }
    Ok(())
}

fn key(position: usize, pubkey: &Pubkey, is_writable: bool) -> AccountKey {
    AccountKey {
        account_index: position as u8,
        pubkey: *pubkey,
        is_signer: false,
        is_writable,
        is_write_demoted: false,
        lookup_table: None,
        lookup_index: None,
    }
}

/// The runtime never writes a reserved key, nor a top-level program unless the upgradeable loader is a key.
fn demote(keys: &mut [AccountKey], document: &Document) {
    let mut is_locked_program = [false; MAX_ACCOUNTS];
    if !keys.iter().any(|key| key.pubkey.as_bytes() == programs::UPGRADEABLE_LOADER.as_bytes()) {
        for instruction in &document.message.instructions {
            is_locked_program[usize::from(instruction.program_index)] = true;
        }
    }
    for (key, is_locked) in keys.iter_mut().zip(is_locked_program) {
        key.is_write_demoted = key.is_writable && (is_locked || programs::is_reserved(&key.pubkey));
    }
}
