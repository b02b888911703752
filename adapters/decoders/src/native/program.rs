//! Decodes a core program's instructions from its tables.

use kb_sol_engine::{Call, Decoded, DecodedEvent, Decoder, Pubkey};
use serde_json::json;

use super::layout::Layout;
use crate::payload::{Body, Misfit, Object, Reader};

pub(super) struct Program {
    /// Its decoder's name and its surface.
    pub(super) name: &'static str,
    /// Raise it with any change to the program's payloads.
    pub(super) version: &'static str,
    pub(super) ids: &'static [Pubkey],
    pub(super) discriminator_width: u8,
    pub(super) tables: &'static [&'static [Layout]],
    /// The tag of an instruction that holds others.
    pub(super) batch_tag: Option<u8>,
}

impl Program {
    fn layout_of(&self, data: &[u8]) -> Option<&Layout> {
        // Where instructions have tags, an empty one stands for empty data.
        let first = data.first().filter(|_| self.discriminator_width > 0);
        let mut layouts = self.tables.iter().copied().flatten();
        layouts.find(|layout| layout.tag.first() == first && data.starts_with(layout.tag))
    }

    /// The batch itself, then each instruction in it.
    fn read_batch<'k>(
        &self,
        mut data: Reader<'_>,
        mut keys: impl Iterator<Item = &'k Pubkey>,
    ) -> Result<Vec<DecodedEvent>, Misfit> {
        let mut events = Vec::new();
        while events.is_empty() || !data.0.is_empty() {
            let event = self.read_batched(&mut data, &mut keys);
            events.push(event.map_err(|misfit| misfit.within(events.len()).within("batch"))?);
        }
        let body = Body { fields: json!({"count": events.len()}), trailing: &[], is_partial: false };
        events.insert(0, body.into_instruction("batch", Object::new(), keys));
        Ok(events)
    }

    fn read_batched<'k>(
        &self,
        batch: &mut Reader<'_>,
        keys: impl Iterator<Item = &'k Pubkey>,
    ) -> Result<DecodedEvent, Misfit> {
        let [key_count, len] = batch.array()?;
        let data = batch.take(len.into())?;
        let layout = self.layout_of(data).ok_or_else(|| Misfit::other("the instruction is not known"))?;
        layout.read(data, keys.take(key_count.into()))
    }
}

impl Decoder for Program {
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

    fn decode(&self, call: Call<'_>) -> Decoded {
        let (data, keys) = (call.data(), call.accounts().map(|key| &key.pubkey));
        let events = match (self.layout_of(data), data) {
            (Some(layout), _) => layout.read(data, keys).map(|event| vec![event]),
            (None, [tag, rest @ ..]) if Some(*tag) == self.batch_tag => self.read_batch(Reader(rest), keys),
            (None, _) => return Decoded::Unknown,
        };
        events.map_or_else(Decoded::from, Decoded::Events)
    }
}
