//! One JSON value, as the inputs that it holds.

use std::ops::Range;

use kb_sol_engine::canonical::U64;
use kb_sol_engine::{CanonicalTransaction, Commitment, Digest, Input, Sighting, Source};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::ReadOptions;
use crate::entry::{self, Landed, Place};
use crate::envelope::{self, Content};
use crate::fault::{Fault, MAX_BLOCK_BYTES, MAX_TRANSACTION_BYTES, parse_json};
use crate::options::NameHint;

/// Reads one JSON object: a `getTransaction` or `getBlock` reply or its result, a Helius or `blockSubscribe`
/// notification, a web3.js dump, a canonical document or a line of an export.
///
/// The sightings' provider is `rpc`. Change their `source` to say more.
pub fn read_json(json: &str, options: &ReadOptions) -> Vec<Input> {
    match open(json, Source::new("rpc"), options, &NameHint::default()) {
        Opened::One(input) => vec![input],
        Opened::Block(mut block) => std::iter::from_fn(|| block.next(json)).collect(),
    }
}

#[expect(clippy::large_enum_variant, reason = "it is matched as soon as it is returned")]
pub(crate) enum Opened {
    One(Input),
    Block(Block),
}

pub(crate) fn open(json: &str, mut source: Source, options: &ReadOptions, name: &NameHint) -> Opened {
    let given = Place { slot: options.slot.map(U64), ..Place::default() };
    // Most records are a getTransaction reply or its result. Those need only one pass.
    if json.len() <= MAX_TRANSACTION_BYTES
        && let Some(landed) = entry::read_reply(json, given)
    {
        source.method = Some("getTransaction".into());
        return Opened::One(finish(Ok((landed, options.commitment)), json, source));
    }

    let at_commitment = |landed| (landed, options.commitment);
    let content = if json.len() > MAX_BLOCK_BYTES { Err(block_too_large()) } else { envelope::open(json) };
    let (method, read) = match content {
        Ok(Content::Block { entries, place, parent_slot, is_subscription }) => {
            let method = if is_subscription { "blockSubscribe" } else { "getBlock" };
            match place.slot.map_or_else(|| options.block_slot(parent_slot, name).map(U64), Ok) {
                Err(fault) => (Some(method), Err(fault)),
                Ok(slot) => {
                    source.method = Some(method.into());
                    return Opened::Block(Block {
                        entries: entries.iter().map(|entry| range_in(json, entry)).collect(),
                        next: 0,
                        place: Place {
                            slot: Some(slot),
                            block_time: place.block_time,
                            transaction_index: None,
                        },
                        // A subscription may be filtered, and a bare list of transactions is no block at all.
                        is_whole: !is_subscription && parent_slot.is_some(),
                        commitment: options.commitment,
                        source,
                    });
                }
            }
        }
        Ok(Content::Entry { json, place, method }) => (
            Some(method),
            within_limit(json).and_then(|json| entry::read(json, place.or(given))).map(at_commitment),
        ),
        Ok(Content::Canonical(json)) => {
            let transaction = within_limit(json).and_then(|json| Ok(CanonicalTransaction::from_json(json)?));
            (
                Some("canonical"),
                transaction.map(|transaction| at_commitment((transaction, Default::default()))),
            )
        }
        Ok(Content::Export(json)) => (Some("export"), within_limit(json).and_then(read_export)),
        Err(fault) => (None, Err(fault)),
    };
    source.method = method.map(String::from);
    Opened::One(finish(read, json, source))
}

/// A block's entries, which are converted one at a time.
pub(crate) struct Block {
    entries: Vec<Range<usize>>,
    next: usize,
    place: Place,
    is_whole: bool,
    commitment: Commitment,
    source: Source,
}

impl Block {
    /// `record` is the text that the block was opened from.
    pub(crate) fn next(&mut self, record: &str) -> Option<Input> {
        let position = self.next;
        let json = &record[self.entries.get(position)?.clone()];
        self.next += 1;
        let place = Place { transaction_index: self.is_whole.then_some(U64(position as u64)), ..self.place };
        let mut source = self.source.clone();
        source.origin = source.origin.map(|origin| format!("{origin}, transaction {position}"));
        let read = within_limit(json).and_then(|json| entry::read(json, place));
        Some(finish(read.map(|landed| (landed, self.commitment)), json, source))
    }
}

fn finish(read: Result<(Landed, Commitment), Fault>, json: &str, mut source: Source) -> Input {
    source.size = Some(json.len() as u64);
    match read {
        Ok(((transaction, context), commitment)) => {
            let mut sighting = Sighting::new(transaction, commitment, source);
            sighting.context = context;
            Ok(sighting)
        }
        Err(fault) => Err(fault.refuse(json.as_bytes(), source)),
    }
}

fn read_export(json: &str) -> Result<(Landed, Commitment), Fault> {
    #[derive(Deserialize)]
    struct Line<'a> {
        #[serde(borrow)]
        canonical: &'a RawValue,
        canonical_hash: Digest,
        commitment: Commitment,
        block_time: Option<U64>,
        transaction_index: Option<U64>,
        cost_units: Option<U64>,
    }

    let line: Line<'_> = parse_json(json).map_err(|(path, error)| Fault::unparsable(&path, &error))?;
    let transaction = CanonicalTransaction::from_json(line.canonical.get())?;
    if transaction.hash() != line.canonical_hash {
        return Err(Fault::hash_mismatch().about(Some(*transaction.signature())));
    }
    let place = Place { slot: None, block_time: line.block_time, transaction_index: line.transaction_index };
    Ok(((transaction, place.context(line.cost_units)?), line.commitment))
}

fn within_limit(transaction: &str) -> Result<&str, Fault> {
    if transaction.len() <= MAX_TRANSACTION_BYTES {
        return Ok(transaction);
    }
    Err(Fault::too_large("the transaction is over the limit of 8 MiB"))
}

pub(crate) fn block_too_large() -> Fault {
    Fault::too_large("the record is over the limit of 512 MiB for a block")
}

fn range_in(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
