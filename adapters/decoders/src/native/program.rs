//! Decodes a core program's instructions from its tables.

use kb_sol_engine::{Call, Decoded, DecodedEvent, Decoder, Pubkey};
use serde_json::json;

use super::instruction::CoreInstruction;
use crate::layout::{DataError, Reader};
use crate::payload::{Body, Object};

pub(super) struct CoreProgram {
    /// Its decoder's name and its surface.
    pub(super) name: &'static str,
    /// Its name as people write it.
    pub(super) title: &'static str,
    /// Raise it with any change to the program's payloads.
    pub(super) version: &'static str,
    pub(super) ids: &'static [Pubkey],
    pub(super) discriminator_width: u8,
    pub(super) tables: &'static [&'static [CoreInstruction]],
    /// The tag of an instruction that holds others.
    pub(super) batch_tag: Option<u8>,
}

impl CoreProgram {
    fn find(&self, data: &[u8]) -> Option<&CoreInstruction> {
        // Where instructions have tags, an empty one stands for empty data.
        let first = data.first().filter(|_| self.discriminator_width > 0);
        let mut known = self.tables.iter().copied().flatten();
        known.find(|instruction| instruction.tag.first() == first && data.starts_with(instruction.tag))
    }

    /// The batch itself, then each instruction in it.
    fn read_batch<'k>(
        &self,
        mut data: Reader<'_>,
        mut keys: impl Iterator<Item = &'k Pubkey>,
    ) -> Result<Vec<DecodedEvent>, DataError> {
        let mut events = Vec::new();
        while events.is_empty() || !data.0.is_empty() {
            let event = self.read_batched(&mut data, &mut keys);
            events.push(event.map_err(|error| error.within(events.len()).within("batch"))?);
        }
        let body = Body { fields: json!({"count": events.len()}), trailing: &[], is_partial: false };
        events.insert(0, body.into_instruction("batch", Object::new(), keys));
        Ok(events)
    }

    fn read_batched<'k>(
        &self,
        batch: &mut Reader<'_>,
        keys: impl Iterator<Item = &'k Pubkey>,
    ) -> Result<DecodedEvent, DataError> {
        let [key_count, len] = batch.array()?;
        let data = batch.take(len.into())?;
        let instruction = self.find(data).ok_or_else(|| DataError::other("the instruction is not known"))?;
        instruction.read(data, keys.take(key_count.into()))
    }
}

impl Decoder for CoreProgram {
    fn name(&self) -> &str {
        self.name
    }

    fn version(&self) -> &str {
        self.version
    }

    fn surface(&self) -> &str {
        self.name
    }

    fn programs(&self) -> &[Pubkey] {
        self.ids
    }

    fn discriminator_width(&self) -> u8 {
        self.discriminator_width
    }

    fn error_name(&self, code: u32) -> Option<&str> {
        crate::error_names::of_core_program(self.ids.first()?, code)
    }

    fn decode(&self, call: Call<'_>) -> Decoded {
        let (data, keys) = (call.data(), call.accounts().map(|key| &key.pubkey));
        let events = match (self.find(data), data) {
            (Some(instruction), _) => instruction.read(data, keys).map(|event| vec![event]),
            (None, [tag, rest @ ..]) if Some(*tag) == self.batch_tag => self.read_batch(Reader(rest), keys),
            (None, _) => return Decoded::Unknown,
        };
        events.map_or_else(Decoded::from, Decoded::Events)
    }
}
