//! One JSON value, as the inputs that it holds.

use std::borrow::Cow;
use std::iter::once;
use std::ops::Range;
use std::sync::Arc;

use kb_sol_engine::sources::Update;
use kb_sol_engine::{CanonicalTransaction, Commitment, Digest, Input, Multiplier, Sighting, Source};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::entry::{self, Converted};
use crate::envelope::{self, Content, Envelope};
use crate::fault::{Fault, MAX_BLOCK_BYTES, MAX_TRANSACTION_BYTES};
use crate::json;
use crate::options::ReadOptions;
use crate::place::Place;
use crate::slot_hint::SlotHint;

/// Reads one JSON object: a `getTransaction` or `getBlock` reply or its result, a page of Helius's
/// `getTransactionsForAddress`, a notification, a Yellowstone update, a canonical document or a line of an export. It
/// may have been saved by a client library, in a list under any key, or inside a string.
///
/// The sightings' provider is `rpc`. Change their `source` to say more.
pub fn read_json(json: &str, options: &ReadOptions) -> Vec<Input> {
    let record = Record::new(json.into(), Source::new("rpc"), options.clone(), SlotHint::default());
    record.inputs().filter_map(input_of).collect()
}

/// A record's transactions, which are converted one at a time, and after those of a whole block that block.
pub(crate) type Inputs<'a> = Box<dyn Iterator<Item = Update> + Send + 'a>;

pub(crate) fn input_of(update: Update) -> Option<Input> {
    if let Update::Input(input) = update { Some(input) } else { None }
}

/// A JSON value, and what is known of it from outside. The values inside it share its text.
#[derive(Clone)]
pub(crate) struct Record<'a> {
    text: Arc<Cow<'a, str>>,
    range: Range<usize>,
    envelope: Envelope,
    source: Source,
    options: ReadOptions,
    hint: SlotHint,
}

impl<'a> Record<'a> {
    pub(crate) fn new(text: Cow<'a, str>, source: Source, options: ReadOptions, hint: SlotHint) -> Self {
        Self {
            range: 0..text.len(),
            text: Arc::new(text),
            envelope: Envelope::default(),
            source,
            options,
            hint,
        }
    }

    pub(crate) fn inputs(mut self) -> Inputs<'a> {
        let text = Arc::clone(&self.text);
        let json = &text[self.range.clone()];
        // Most records are a getTransaction reply or its result. Those need only one pass.
        if json.len() <= MAX_TRANSACTION_BYTES
            && let Some(converted) = entry::read_reply(json, self.place())
        {
            return self.one(Some("getTransaction"), Ok(converted));
        }
        if json.len() > MAX_BLOCK_BYTES {
            return self.one(None, Err(Fault::block_too_large()));
        }
        match envelope::open(json, &mut self.envelope) {
            Ok(Content::Entry(json)) => {
                let method =
                    if self.envelope.is_subscription { "transactionSubscribe" } else { "getTransaction" };
                let read = within_limit(json).and_then(|json| entry::read(json, self.place()));
                self.one(Some(method), read)
            }
            Ok(Content::Block { entries, parent_slot }) => self.block(&entries, parent_slot),
            Ok(Content::Canonical(json)) => {
                let read = within_limit(json).and_then(|json| Ok(CanonicalTransaction::from_json(json)?));
                self.one(
                    Some("canonical"),
                    read.map(|transaction| (transaction, Default::default(), Vec::new())),
                )
            }
            Ok(Content::Export(json)) => {
                let read = within_limit(json).and_then(read_export).map(|(converted, commitment)| {
                    self.options.commitment = commitment;
                    converted
                });
                self.one(Some("export"), read)
            }
            Ok(Content::List(items)) => {
                self.hint.is_only_record &= items.len() == 1;
                Box::new(self.parts(&items, "item").flat_map(Self::inputs))
            }
            Ok(Content::Unquoted(json)) => {
                Self { range: 0..json.len(), text: Arc::new(json.into()), ..self }.inputs()
            }
            Err(fault) => self.one(None, Err(fault)),
        }
    }

    fn block(mut self, entries: &[&str], parent_slot: u64) -> Inputs<'a> {
        let Envelope { place, is_subscription, .. } = self.envelope;
        let method = Some(if is_subscription { "blockSubscribe" } else { "getBlock" });
        let slot = place
            .stated_slot()
            .transpose()
            .unwrap_or_else(|| self.options.block_slot(parent_slot, &self.hint));
        let slot = match slot {
            Ok(slot) => slot,
            Err(fault) => return self.one(method, Err(fault)),
        };
        self.envelope.place.slot = Some(slot);
        let mut whole =
            (!is_subscription).then_some(Update::Block { slot, parent_slot, block_time: place.block_time });
        let mut inputs = self.parts(entries, "transaction").zip(0..).map(move |(entry, position)| {
            // A subscription may be filtered.
            let transaction_index = (!is_subscription).then_some(position);
            let place = Place { transaction_index, ..entry.envelope.place };
            let read = within_limit(entry.json()).and_then(|json| entry::read(json, place));
            entry.finish(method, read)
        });
        Box::new(std::iter::from_fn(move || {
            let Some(input) = inputs.next() else { return whole.take() };
            whole.take_if(|_| input.is_err());
            Some(Update::Input(input))
        }))
    }

    /// A record for each of `parts`, which lie in this one's text.
    fn parts(self, parts: &[&str], noun: &'static str) -> impl Iterator<Item = Self> + use<'a> {
        let start_of = |part: &str| part.as_ptr().addr() - self.text.as_ptr().addr();
        let ranges: Vec<_> = parts.iter().map(|part| start_of(part)..start_of(part) + part.len()).collect();
        ranges.into_iter().enumerate().map(move |(position, range)| {
            let mut part = Self { range, ..self.clone() };
            part.source.origin = part.source.origin.map(|origin| format!("{origin}, {noun} {position}"));
            part
        })
    }

    pub(crate) fn json(&self) -> &str {
        &self.text[self.range.clone()]
    }

    fn place(&self) -> Place {
        self.envelope.place.or(Place { slot: self.options.slot, ..Place::default() })
    }

    fn one(self, method: Option<&str>, read: Result<Converted, Fault>) -> Inputs<'a> {
        Box::new(once(Update::Input(self.finish(method, read))))
    }

    fn finish(self, method: Option<&str>, read: Result<Converted, Fault>) -> Input {
        let (json, mut source) = (&self.text[self.range], self.source);
        (source.method, source.size) = (method.map(String::from), Some(json.len() as u64));
        match read {
            Ok((transaction, context, multipliers)) => {
                let mut sighting = Sighting::new(transaction, self.options.commitment, source);
                (sighting.context, sighting.multipliers) = (context, multipliers);
                Ok(sighting)
            }
            Err(fault) => Err(fault.refuse(json.as_bytes(), source)),
        }
    }
}

fn read_export(json: &str) -> Result<(Converted, Commitment), Fault> {
    #[derive(Deserialize)]
    struct Line<'a> {
        #[serde(borrow)]
        canonical: &'a RawValue,
        canonical_hash: Digest,
        commitment: Commitment,
        #[serde(default)]
        multipliers: Vec<Multiplier>,
    }

    let (line, members): (Line<'_>, _) = (json::parse(json)?, json::members(json)?);
    let transaction = CanonicalTransaction::from_json(line.canonical.get())?;
    if transaction.hash() != line.canonical_hash {
        return Err(Fault::hash_mismatch().about(Some(*transaction.signature())));
    }
    Ok((
        (transaction, Place::of(&members).context(members.get("costUnits")), line.multipliers),
        line.commitment,
    ))
}

fn within_limit(transaction: &str) -> Result<&str, Fault> {
    if transaction.len() <= MAX_TRANSACTION_BYTES {
        return Ok(transaction);
    }
    Err(Fault::too_large("the transaction is over the limit of 8 MiB"))
}
