//! Which refused input may be copied into the store.
//!
//! A folder of transactions often holds a keypair or a settings file too. Secrets have no form by which to know them,
//! so the rule lists what a transaction looks like, and everything else stays out.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

/// The size of the largest input that [`may_quarantine`] accepts.
pub const MAX_QUARANTINED_BYTES: usize = 8 << 20;

/// The deepest envelope, a `blockSubscribe` notification, has its messages eight levels down.
const MAX_JSON_DEPTH: u8 = 10;
/// A `SubscribeUpdate` has its transaction three levels down.
const MAX_PROTOBUF_DEPTH: u8 = 4;

/// What nodes and clients write beside a transaction, in lower case and without underscores.
const KNOWN_FIELDS: &str = "
    accountkeys blockhash blockheight blocktime canonicalhash commitment context costunits createdat err filters
    id index jsonrpc method paginationtoken parentslot previousblockhash rewards signature signatures slot
    subscription transactionindex version";

/// Whether refused input is recognisably a transaction or a block and nothing else, so that its bytes may be kept.
///
/// That is one whole JSON value or protobuf message, of at most [`MAX_QUARANTINED_BYTES`]. A record that is cut off
/// does not count, because what follows the cut cannot be told from the record.
///
/// ```
/// use kb_sol_engine::canonical::may_quarantine;
///
/// assert!(may_quarantine(br#"{"slot": 5, "transaction": ["AQID", "base64"]}"#));
/// assert!(!may_quarantine(br#"{"slot": 5, "transaction": ["AQID", "base64"], "secretKey": [1, 2]}"#));
/// assert!(!may_quarantine(b"[174, 47, 154, 16]"));
/// ```
pub fn may_quarantine(bytes: &[u8]) -> bool {
    bytes.len() <= MAX_QUARANTINED_BYTES
        && match serde_json::from_slice(bytes) {
            Ok(json) => classify("", json, MAX_JSON_DEPTH) == Content::Transaction,
            Err(_) => is_protobuf_transaction(bytes, MAX_PROTOBUF_DEPTH),
        }
}

/// A list or an object is the greatest of its parts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Harmless,
    Transaction,
    Unknown,
}

fn classify(name: &str, value: &RawValue, depth: u8) -> Content {
    let (name, json) = (name.replace('_', "").to_ascii_lowercase(), value.get());
    let fields: Option<BTreeMap<String, &RawValue>> = serde_json::from_str(json).ok();
    let has = |field| fields.as_ref().is_some_and(|fields| fields.contains_key(field));
    let is_encoded =
        || matches!(serde_json::from_str::<(&RawValue, &str)>(json), Ok((_, "base64" | "base58")));
    match &*name {
        "message" if has("header") || has("accountKeys") => Content::Transaction,
        "meta" if has("fee") || has("preBalances") => Content::Transaction,
        "transaction" if is_encoded() => Content::Transaction,
        "parentslot" if json.parse::<u64>().is_ok() => Content::Transaction,
        // The `binary` encoding is bare base58, which only the meta beside it marks as a transaction.
        "transaction" if json.starts_with('"') => Content::Harmless,
        name if KNOWN_FIELDS.split_ascii_whitespace().any(|known| known == name) => Content::Harmless,
        _ if !json.starts_with(['{', '[', '"']) => Content::Harmless,
        _ if depth == 0 => Content::Unknown,
        _ => {
            let parts = match (fields, serde_json::from_str::<Vec<&RawValue>>(json)) {
                (Some(fields), _) => {
                    fields.iter().map(|(name, value)| classify(name, value, depth - 1)).max()
                }
                // Numbers are harmless one at a time, but a list of them may be a key.
                (_, Ok(items)) => items
                    .iter()
                    .map(|item| match classify("", item, depth - 1) {
                        Content::Transaction => Content::Transaction,
                        _ => Content::Unknown,
                    })
                    .max(),
                _ => Some(Content::Unknown),
            };
            match parts {
                // JavaScript writes a key's bytes as an object of numbers.
                Some(Content::Harmless) if name != "transaction" => Content::Unknown,
                parts => parts.unwrap_or(Content::Harmless),
            }
        }
    }
}

/// Whether the message is or holds one whose field 1 is a signature, and whose field 2 or 3 is a message.
fn is_protobuf_transaction(bytes: &[u8], depth: u8) -> bool {
    let Some(fields) = length_delimited_fields(bytes) else { return false };
    let is_signed = fields.iter().any(|(number, value)| *number == 1 && value.len() == 64);
    (is_signed && fields.iter().any(|(number, _)| matches!(number, 2 | 3)))
        || (depth > 0 && fields.iter().any(|(_, value)| is_protobuf_transaction(value, depth - 1)))
}

/// `None` unless all of `bytes` is protobuf fields.
fn length_delimited_fields(mut bytes: &[u8]) -> Option<Vec<(u64, &[u8])>> {
    const VARINT: u64 = 0;
    const FIXED_64: u64 = 1;
    const LENGTH_DELIMITED: u64 = 2;
    const FIXED_32: u64 = 5;

    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let tag = varint(&mut bytes)?;
        let len = match tag & 7 {
            VARINT => varint(&mut bytes).map(|_| 0)?,
            FIXED_64 => 8,
            LENGTH_DELIMITED => varint(&mut bytes)?.try_into().ok()?,
            FIXED_32 => 4,
            _ => return None,
        };
        let value = bytes.split_off(..len)?;
        if tag & 7 == LENGTH_DELIMITED {
            fields.push((tag >> 3, value));
        }
    }
    Some(fields)
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let last = bytes.iter().take(10).position(|byte| *byte < 0x80)?;
    Some(bytes.split_off(..=last)?.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}
