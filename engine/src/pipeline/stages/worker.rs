//! Calls a decoder or a venue, and keeps its faults to that one instruction.

use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::Value;

use crate::dtos::observed::PlacedEvent;
use crate::dtos::work::Output;
use crate::materialize::TokenAccount;
use crate::ports::Venue;
use crate::{Call, Decoded, Decoder, Diagnostic, ExtractionBundle, Outcome};

pub(super) enum Worker {
    Decoder(Box<dyn Decoder>),
    Venue(Box<dyn Venue>),
}

impl Worker {
    pub(super) fn processor(&self) -> Result<crate::dtos::work::Processor, crate::StoreError> {
        use crate::dtos::work::{Processor, label};
        match self {
            Self::Decoder(decoder) => Processor::of(crate::dtos::ledger::Stage::Decode, &**decoder),
            Self::Venue(venue) => Ok(Processor {
                stage: crate::dtos::ledger::Stage::Materialization,
                name: label(venue.name())?.into(),
                version: label(venue.version())?.into(),
                surface: venue.name().into(),
                discriminator_width: 0,
                programs: venue.programs().iter().copied().collect(),
            }),
        }
    }

    pub(super) fn attempt(&self, call: Call<'_>, listed: &[TokenAccount]) -> Result<Output, Diagnostic> {
        guarded(|| match self {
            Self::Decoder(decoder) => decode(&**decoder, call),
            Self::Venue(venue) => venue.swaps(call, listed).map(|trades| Output::Trades(Box::new(trades))),
        })
    }
}

/// The events that `decoders` give for a bundle, in call order, with no store.
pub fn decode_bundle(decoders: &[Box<dyn Decoder>], bundle: &ExtractionBundle) -> Vec<PlacedEvent> {
    let mut placed = Vec::new();
    for call in bundle.calls() {
        for decoder in decoders.iter().filter(|decoder| decoder.programs().contains(call.program_id())) {
            let Ok(Output::Events(events)) = guarded(|| decode(&**decoder, call)) else { continue };
            placed.extend(events.into_iter().zip(0..).map(|(event, event_index)| PlacedEvent {
                instruction_path: call.path().clone(),
                decoder_name: decoder.name().into(),
                surface: decoder.surface().into(),
                event_index,
                name: event.name,
                payload: event.payload,
            }));
        }
    }
    placed
}

fn guarded(work: impl FnOnce() -> Result<Output, Diagnostic>) -> Result<Output, Diagnostic> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Diagnostic::new("panic", text.unwrap_or("the decoder panicked")))
    })
}

fn decode(decoder: &dyn Decoder, call: Call<'_>) -> Result<Output, Diagnostic> {
    match decoder.decode(call) {
        Decoded::Events(mut events) => {
            for event in &mut events {
                replace_nul(&mut event.name);
                replace_nul_within(&mut event.payload);
            }
            Ok(Output::Events(events))
        }
        Decoded::Unknown => {
            let width = call.data().len().min(decoder.discriminator_width().into());
            let message = format!("the discriminator is {:?}", const_hex::encode(&call.data()[..width]));
            Ok(Output::Nothing(Diagnostic::new("unknown_discriminator", message)))
        }
        Decoded::Malformed(message) => {
            let diagnostic = Diagnostic::new("malformed_data", message);
            // Anyone can send nonsense. The decoder is at fault only if the program may have accepted it.
            match call.instruction().outcome {
                Outcome::Failed | Outcome::NotExecuted => Ok(Output::Nothing(diagnostic)),
                _ => Err(diagnostic),
            }
        }
    }
}

/// JSONB cannot hold NUL. The instruction's data still has the bytes.
fn replace_nul(text: &mut String) {
    if text.contains('\0') {
        *text = text.replace('\0', "\u{fffd}");
    }
}

fn replace_nul_within(value: &mut Value) {
    match value {
        Value::String(text) => replace_nul(text),
        Value::Array(items) => items.iter_mut().for_each(replace_nul_within),
        Value::Object(members) => {
            members.values_mut().for_each(replace_nul_within);
            if members.keys().any(|key| key.contains('\0')) {
                let rename = |(mut key, value)| {
                    replace_nul(&mut key);
                    (key, value)
                };
                *members = std::mem::take(members).into_iter().map(rename).collect();
            }
        }
        _ => {}
    }
}
