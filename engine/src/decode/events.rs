//! Decoded events in their place in a transaction.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::{Call, Decoded};
use crate::codec::has_nul;
use crate::store::without_nul;
use crate::{
    Decoder, Diagnostic, ExtractionBundle, Instruction, InstructionPath, Outcome, Pubkey, Signature,
    TransactionStatus, programs,
};

crate::row! {
    /// An event, with its place in its transaction. It serializes as `kb-sol show --json` prints it.
    #[derive(Debug, Clone, PartialEq, Eq, Serialize)]
    #[non_exhaustive]
    pub struct EventRow in "kb_sol_decode_decoded_events" {
        /// Its transaction.
        #[serde(skip)]
        pub signature: Signature,
        /// The slot in which that landed.
        #[serde(skip)]
        pub slot: u64,
        /// Its instruction's place in the call tree.
        pub instruction_path: InstructionPath,
        /// Its instruction's place in call order.
        #[serde(skip)]
        pub execution_index: u32,
        /// Its instruction's program.
        #[serde(skip)]
        pub program_id: Pubkey,
        /// Who decoded it.
        pub decoder_name: String,
        /// That decoder's version.
        #[serde(skip)]
        pub decoder_version: String,
        /// The protocol that it belongs to.
        pub surface: String,
        /// 0 for the instruction itself. Later ones are what it announced.
        pub event_index: u32,
        /// Its name within the surface.
        pub name: String,
        /// How far its instruction ran.
        #[serde(skip)]
        pub outcome: Outcome,
        /// Whether its transaction's effects were kept.
        #[serde(skip)]
        pub transaction_status: TransactionStatus,
        /// Its fields.
        pub payload = "payload_json": Value,
        /// False if only its name is known.
        #[serde(skip)]
        pub has_fields: bool,
    }
}

/// The rows that `decoder` gives for `call`, or a note on why there are none. An error is the decoder's failure.
pub(crate) fn decode(
    decoder: &dyn Decoder,
    call: Call<'_>,
) -> Result<Result<Vec<EventRow>, Diagnostic>, Diagnostic> {
    let (bundle, instruction) = (call.bundle(), call.instruction());
    let events = match decoder.decode(call) {
        Decoded::Events(events) => events,
        Decoded::Unknown => {
            let width = call.data().len().min(decoder.discriminator_width().into());
            let message = format!("the discriminator is {:?}", const_hex::encode(&call.data()[..width]));
            return Ok(Err(Diagnostic::new("unknown_discriminator", message)));
        }
        Decoded::Malformed(message) => {
            let diagnostic = Diagnostic::new("malformed_data", message);
            // Anyone can send nonsense. The decoder is at fault only if the program may have accepted it.
            let was_refused = matches!(instruction.outcome, Outcome::Failed | Outcome::NotExecuted);
            return if was_refused { Ok(Err(diagnostic)) } else { Err(diagnostic) };
        }
    };
    let rows = events.into_iter().zip(0..).map(|(mut event, event_index)| {
        replace_nul(&mut event.payload);
        EventRow {
            signature: bundle.signature,
            slot: bundle.slot,
            instruction_path: instruction.path.clone(),
            execution_index: instruction.execution_index,
            program_id: instruction.program_id,
            decoder_name: decoder.name().into(),
            decoder_version: decoder.version().into(),
            surface: decoder.surface().into(),
            event_index,
            name: if has_nul(&event.name) { without_nul(&event.name).into() } else { event.name },
            outcome: instruction.outcome,
            transaction_status: bundle.transaction.status,
            payload: event.payload,
            has_fields: event.has_fields,
        }
    });
    Ok(Ok(rows.collect()))
}

/// Leaves out each event of a fallback decoder that another decoder gives too, so that one event is one row.
///
/// Two events are one if the same instruction emitted them under the same name. An event that a program sends to itself
/// is emitted by the caller, and a decoder may put it under either call.
pub(crate) fn drop_repeats(events: &mut Vec<EventRow>, bundle: &ExtractionBundle, fallbacks: &[&str]) {
    let is_fallback = |event: &EventRow| fallbacks.contains(&&*event.decoder_name);
    let shared: BTreeSet<_> =
        events.iter().filter(|event| is_fallback(event)).map(|event| event.program_id).collect();
    let mut given = HashSet::new();
    for event in events.iter().filter(|event| !is_fallback(event) && shared.contains(&event.program_id)) {
        let path = &event.instruction_path;
        given.insert((path.clone(), event.name.clone()));
        if let Some(emitter) = emitter(&bundle.instructions[..=event.execution_index as usize]) {
            given.extend([
                (emitter.clone(), event.name.clone()),
                (path.clone(), programs::EVENT_CALL_NAME.into()),
            ]);
        }
    }
    if !given.is_empty() {
        events.retain(|event| {
            !(is_fallback(event) && given.contains(&(event.instruction_path.clone(), event.name.clone())))
        });
    }
}

/// Who made the last of `calls`, if that is an event which a program sent to itself. Without stack heights the two are
/// siblings, and the program's last other call is taken.
fn emitter(calls: &[Instruction]) -> Option<&InstructionPath> {
    let is_event = |call: &Instruction| call.data.starts_with(&programs::EVENT_INSTRUCTION);
    let (event, earlier) = calls.split_last().filter(|(last, _)| is_event(last))?;
    let mut own = earlier.iter().rev().filter(|call| call.program_id == event.program_id && !is_event(call));
    let parent = event.path.parent()?;
    own.clone().find(|call| call.path == parent).or_else(|| own.next()).map(|call| &call.path)
}

/// JSONB cannot hold NUL. The instruction's data still has the bytes.
fn replace_nul(value: &mut Value) {
    match value {
        Value::String(text) if has_nul(text) => *text = without_nul(text).into(),
        Value::Array(items) => items.iter_mut().for_each(replace_nul),
        Value::Object(members) => {
            members.values_mut().for_each(replace_nul);
            if members.keys().any(|key| has_nul(key)) {
                *members = std::mem::take(members)
                    .into_iter()
                    .map(|(key, value)| (without_nul(&key).into(), value))
                    .collect();
            }
        }
        _ => {}
    }
}
