//! `kb_sol_decode_decoded_events`.

use diesel::prelude::*;
use kb_sol_engine::DecodedEvent;
use kb_sol_engine::internal::{Attempted, PlacedEvent};

use super::{Result, load, parse, store};
use crate::error::{corrupt, rejected};
use crate::schema::decoded_events;
use crate::sql_types::JsonText;

#[derive(Insertable)]
#[diesel(table_name = decoded_events, treat_none_as_default_value = false)]
pub(crate) struct NewEventRow<'a> {
    signature: &'a str,
    slot: i64,
    instruction_path: &'a str,
    execution_index: i32,
    program_id: &'a str,
    decoder_name: &'a str,
    decoder_version: &'a str,
    event_index: i32,
    surface: &'a str,
    name: &'a str,
    outcome: &'a str,
    transaction_status: &'a str,
    payload_json: JsonText<'a>,
}

impl<'a> NewEventRow<'a> {
    pub(crate) fn new(attempt: &'a Attempted<'_>, index: usize, event: &'a DecodedEvent) -> Result<Self> {
        let (bundle, instruction) = (attempt.call.bundle(), attempt.call.instruction());
        Ok(Self {
            signature: bundle.signature.as_str(),
            slot: store(bundle.slot)?,
            instruction_path: instruction.path.as_str(),
            execution_index: store(instruction.execution_index)?,
            program_id: instruction.program_id.as_str(),
            decoder_name: &attempt.processor.name,
            decoder_version: &attempt.processor.version,
            event_index: store(index)?,
            surface: &attempt.processor.surface,
            name: &event.name,
            outcome: instruction.outcome.as_str(),
            transaction_status: bundle.transaction.status.as_str(),
            payload_json: JsonText(serde_json::to_string(&event.payload).map_err(rejected)?.into()),
        })
    }
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = decoded_events)]
pub(crate) struct EventRow {
    instruction_path: String,
    decoder_name: String,
    surface: String,
    event_index: i32,
    name: String,
    payload_json: JsonText<'static>,
}

impl EventRow {
    pub(crate) fn load(self) -> Result<PlacedEvent> {
        Ok(PlacedEvent {
            instruction_path: parse(self.instruction_path)?,
            decoder_name: self.decoder_name,
            surface: self.surface,
            event_index: load(self.event_index)?,
            name: self.name,
            payload: serde_json::from_str(&self.payload_json.0).map_err(corrupt)?,
        })
    }
}
