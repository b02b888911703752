//! Finds the transactions inside a reply, a notification or an export, without parsing them.

use std::fmt;

use kb_sol_engine::canonical::U64;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::entry::Place;
use crate::fault::{Fault, parse_json};

/// A `blockSubscribe` notification, the deepest envelope, has five layers.
const MAX_LAYERS: usize = 6;
const MAX_BLOCK_ENTRIES: usize = 1_000_000;

pub(crate) enum Content<'a> {
    Entry { json: &'a str, place: Place, method: &'static str },
    Block { entries: Vec<&'a str>, place: Place, parent_slot: Option<u64>, is_subscription: bool },
    Canonical(&'a str),
    Export(&'a str),
}

/// One layer, of any envelope. Fields stay raw, because a name may be just some provider's extra field.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Layer<'a> {
    #[serde(borrow, default, deserialize_with = "even_null")]
    result: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "even_null")]
    block: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "even_null")]
    err: Option<&'a RawValue>,
    params: Option<&'a RawValue>,
    value: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
    transaction: Option<&'a RawValue>,
    transactions: Option<&'a RawValue>,
    canonical: Option<IgnoredAny>,
    format: Option<IgnoredAny>,
    message: Option<IgnoredAny>,
    signature: Option<IgnoredAny>,
    slot: Option<U64>,
    parent_slot: Option<U64>,
    block_time: Option<U64>,
    transaction_index: Option<U64>,
}

fn even_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

pub(crate) fn open(mut json: &str) -> Result<Content<'_>, Fault> {
    let (mut place, mut is_subscription) = (Place::default(), false);
    for _ in 0..MAX_LAYERS {
        let layer = parse_layer(json)?;
        let Layer { slot, block_time, transaction_index, .. } = layer;
        place = Place { slot, block_time, transaction_index }.or(place);

        let inner = if let Some(transaction) = layer.transaction {
            // Helius puts a whole entry, meta included, under `transaction`.
            if !parse_layer(transaction.get()).is_ok_and(|inner| inner.transaction.is_some()) {
                let method = if is_subscription { "transactionSubscribe" } else { "getTransaction" };
                return Ok(Content::Entry { json, place, method });
            }
            is_subscription = true;
            transaction
        } else if let Some(transactions) = layer.transactions {
            let parent_slot = layer.parent_slot.map(|slot| slot.0);
            return Ok(Content::Block {
                entries: entries(transactions)?,
                place,
                parent_slot,
                is_subscription,
            });
        } else if layer.canonical.is_some() {
            return Ok(Content::Export(json));
        } else if layer.format.is_some() && layer.message.is_some() {
            return Ok(Content::Canonical(json));
        } else {
            // Of the values that have a `block`, only a subscription's has an `err` too.
            is_subscription |= layer.result.is_none() && (layer.block.is_none() || layer.err.is_some());
            let candidates = [layer.result, layer.block, layer.params, layer.value];
            candidates
                .into_iter()
                .flatten()
                .find(|raw| raw.get().starts_with('{'))
                .ok_or_else(|| why_empty(&layer))?
        };
        json = inner.get();
    }
    Err(Fault::not_a_transaction("there is no transaction here"))
}

fn parse_layer(json: &str) -> Result<Layer<'_>, Fault> {
    match json.trim_start().as_bytes() {
        [b'{', ..] => parse_json(json).map_err(|(path, error)| Fault::unparsable(&path, &error)),
        [b'n', b'u', b'l', b'l', ..] => Err(Fault::null_result()),
        _ => Err(Fault::not_a_transaction("this is not a JSON object")),
    }
}

fn why_empty(layer: &Layer<'_>) -> Fault {
    if let Some(error) = layer.error {
        Fault::rpc_error(&error.get().split_whitespace().take(100).collect::<Vec<_>>().join(" "))
    } else if layer.result.or(layer.block).is_some_and(|raw| raw.get() == "null") {
        Fault::null_result()
    } else if layer.parent_slot.is_some() || (layer.signature.is_some() && layer.slot.is_some()) {
        Fault::partial_details()
    } else {
        Fault::not_a_transaction("there is no transaction here")
    }
}

fn entries(transactions: &RawValue) -> Result<Vec<&str>, Fault> {
    struct Entries;

    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<&'de str>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a list of transactions")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
            let mut entries = Vec::new();
            while let Some(entry) = seq.next_element::<&RawValue>()? {
                if entries.len() == MAX_BLOCK_ENTRIES {
                    return Err(de::Error::custom("there are more than a million"));
                }
                entries.push(entry.get());
            }
            Ok(entries)
        }
    }

    transactions
        .deserialize_seq(Entries)
        .map_err(|error| Fault::not_a_transaction(format_args!("transactions: {error}")))
}
