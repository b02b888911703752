//! Finds the transactions inside a reply, a notification, an export or a user's own wrapping, without parsing them.

use crate::fault::Fault;
use crate::json::{self, Members, is_named, is_quoted};
use crate::place::{Place, integer};

/// A `blockSubscribe` notification, the deepest envelope, has five layers. The rest are for users' lists and strings.
const MAX_LAYERS: u8 = 10;

/// The kinds of Yellowstone update that have no transaction in them.
const OTHER_UPDATES: [&str; 7] =
    ["account", "blockMeta", "entry", "ping", "pong", "slot", "transactionStatus"];

/// What the layers around a value have said.
#[derive(Clone, Copy, Default)]
pub(crate) struct Envelope {
    pub(crate) place: Place,
    pub(crate) is_subscription: bool,
    layers: u8,
}

pub(crate) enum Content<'a> {
    Entry(&'a str),
    Block {
        entries: Vec<&'a str>,
        parent_slot: u64,
    },
    Canonical(&'a str),
    Export(&'a str),
    /// Values, each of which is a record of its own.
    List(Vec<&'a str>),
    /// The JSON that a string held.
    Unquoted(String),
}

/// Takes off layers, and adds what they say to `envelope`.
pub(crate) fn open<'a>(json: &'a str, envelope: &mut Envelope) -> Result<Content<'a>, Fault> {
    let json = json.trim();
    envelope.layers += 1;
    match json.as_bytes() {
        _ if envelope.layers > MAX_LAYERS => Err(Fault::no_transaction_here()),
        [b'{', ..] => open_object(json, envelope),
        [b'[', ..] if envelope.layers > 1 => json::items(json).map(Content::List),
        _ if is_quoted(json) => json::parse(json).map(Content::Unquoted),
        b"null" => Err(Fault::null_result()),
        _ => Err(Fault::not_a_transaction("this is not a JSON object")),
    }
}

fn open_object<'a>(json: &'a str, envelope: &mut Envelope) -> Result<Content<'a>, Fault> {
    let layer = json::members(json)?;
    if is_other_update(&layer) {
        return Ok(Content::List(Vec::new()));
    }
    envelope.place = Place::of(&layer).or(envelope.place);

    if let Some(transaction) = layer.get("transaction") {
        // Helius and Yellowstone put a whole entry, meta included, under `transaction`.
        let is_wrapper = match json::members(transaction) {
            Ok(inner) => inner.has("transaction") || inner.has("result"),
            Err(_) => is_quoted(transaction) && layer.find("meta").is_none(),
        };
        envelope.is_subscription |= is_wrapper;
        return if is_wrapper { open(transaction, envelope) } else { Ok(Content::Entry(json)) };
    }
    if let Some(transactions) = layer.get("transactions") {
        return match layer.get("parentSlot").and_then(integer) {
            Some(parent_slot) => Ok(Content::Block { entries: json::items(transactions)?, parent_slot }),
            None if transactions.starts_with('[') => open(transactions, envelope),
            None => search(&layer, None, *envelope),
        };
    }
    if layer.has("canonical") {
        return Ok(Content::Export(json));
    }
    if layer.has("format") && layer.has("message") {
        return Ok(Content::Canonical(json));
    }
    let objects = ["result", "block", "params", "value"]
        .map(|name| layer.get(name).filter(|json| json.starts_with('{')));
    match objects.into_iter().flatten().next() {
        Some(inner) => {
            // Of the values that have a `block`, only a subscription's has an `err` or `filters` too.
            let is_saved_block = layer.has("block") && layer.find("err").or(layer.find("filters")).is_none();
            envelope.is_subscription |= !layer.has("result") && !is_saved_block;
            let mut inside = *envelope;
            match open(inner, &mut inside) {
                // A request's `params` may have been saved beside its reply.
                Err(fault) if fault.is_foreign() => search(&layer, Some(inner), *envelope),
                content => {
                    *envelope = inside;
                    content
                }
            }
        }
        None => search(&layer, None, *envelope),
    }
}

fn is_other_update(layer: &Members<'_>) -> bool {
    let mut kinds =
        layer.0.iter().filter(|(key, _)| !is_named(key, "filters") && !is_named(key, "createdAt"));
    let is_other = |(key, json): &(String, &str)| {
        json.starts_with('{') && OTHER_UPDATES.iter().any(|name| is_named(key, name))
    };
    (layer.has("filters") || layer.has("createdAt"))
        && kinds.next().is_some_and(is_other)
        && kinds.next().is_none()
}

/// The members that hold transactions, whatever their names: a page's `data`, a user's list, a map by signature.
fn search<'a>(layer: &Members<'a>, tried: Option<&str>, envelope: Envelope) -> Result<Content<'a>, Fault> {
    let values = layer.0.iter().map(|(_, json)| *json).filter(|json| Some(*json) != tried);
    let found: Vec<_> = values.filter(|json| holds_a_reply(json, envelope)).collect();
    // The last page of an address's history may be empty.
    let is_empty_page = layer.find("paginationToken").is_some()
        && layer.get("data").is_some_and(|data| json::items(data).is_ok_and(|items| items.is_empty()));
    if found.is_empty() && !is_empty_page { Err(why_empty(layer)) } else { Ok(Content::List(found)) }
}

/// Whether there is a transaction in `json`, or a reply that should have had one.
fn holds_a_reply(json: &str, mut envelope: Envelope) -> bool {
    (json.starts_with(['{', '[']) || is_quoted(json))
        && match open(json, &mut envelope) {
            // An object's members have been searched already.
            Ok(Content::List(items)) if json.starts_with('{') => !items.is_empty(),
            Ok(Content::List(items)) => items.iter().any(|item| holds_a_reply(item, envelope)),
            Ok(Content::Unquoted(text)) => holds_a_reply(&text, envelope),
            Ok(_) => true,
            Err(fault) => !fault.is_foreign(),
        }
}

fn why_empty(layer: &Members<'_>) -> Fault {
    if let Some(error) = layer.get("error").filter(|error| error.starts_with(['{', '"'])) {
        Fault::rpc_error(json::members(error).ok().and_then(|error| error.get("code")?.parse().ok()))
    } else if layer.find("result").or(layer.find("block")) == Some("null") {
        Fault::null_result()
    } else if layer.has("parentSlot") {
        Fault::partial_details()
    } else if layer.has("signature") && layer.has("slot") {
        Fault::signature_only()
    } else {
        Fault::no_transaction_here()
    }
}
