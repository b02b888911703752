//! A declared venue as a decoder.

use kb_sol_engine::programs::EVENT_INSTRUCTION;
use kb_sol_engine::{Call, Decoded, DecodedEvent, Decoder, Pubkey};
use serde_json::Value;

use super::context::calls_under;
use super::spec::VenueSpec;
use crate::layout;

impl Decoder for &VenueSpec {
    fn name(&self) -> &str {
        self.surface
    }

    fn version(&self) -> &str {
        self.version
    }

    fn surface(&self) -> &str {
        self.surface
    }

    fn programs(&self) -> &[Pubkey] {
        std::slice::from_ref(&self.id)
    }

    fn discriminator_width(&self) -> u8 {
        self.width as u8
    }

    fn is_fallback(&self) -> bool {
        true
    }

    fn error_name(&self, code: u32) -> Option<&str> {
        crate::error_names::of_venue(self.surface, code)
    }

    fn decode(&self, call: Call<'_>) -> Decoded {
        let Some(known) = self.lookup(call.instruction()).filter(|_| self.width > 0) else {
            return Decoded::Unknown;
        };
        let Some(swap) = known.variant(call.instruction()) else {
            let mut event = DecodedEvent::name_only(known.name);
            event.has_fields = carries_decoded_event(self, call);
            return Decoded::Events(vec![event]);
        };
        let args = match layout::read(swap.args, &call.data()[self.width..]) {
            Ok(body) => body.fields,
            Err(error) => return error.within(known.name).into(),
        };
        let instruction = if swap.accounts.is_empty() {
            DecodedEvent::name_only(known.name)
        } else {
            let accounts: Value =
                swap.accounts.iter().copied().zip(call.accounts().map(|key| key.pubkey.as_str())).collect();
            DecodedEvent::new(known.name, Value::from_iter([("accounts", accounts), ("args", args)]))
        };
        let events = self.events_of(call, calls_under(call).0).into_iter();
        let events = events
            .map(|event| DecodedEvent::new(event.spec.name, Value::from_iter([("fields", event.fields)])));
        Decoded::Events(std::iter::once(instruction).chain(events).collect())
    }
}

/// Whether `call` carries an event whose fields are given under the swap that emitted it.
fn carries_decoded_event(venue: &VenueSpec, call: Call<'_>) -> bool {
    let index = call.instruction().execution_index;
    let is_its_swap = |swap: Call<'_>| {
        let (under, _) = calls_under(swap);
        let Some(position) = under.iter().position(|callee| callee.execution_index == index) else {
            return false;
        };
        let spec = venue.lookup(swap.instruction()).and_then(|known| known.variant(swap.instruction()));
        spec.is_some_and(|spec| layout::read(spec.args, &swap.data()[venue.width..]).is_ok())
            && venue
                .events_of(swap, &under[position..=position])
                .iter()
                .any(|event| event.carrier == Some(index))
    };
    let mut earlier =
        call.bundle().calls().take(index as usize).filter(|other| *other.program_id() == venue.id);
    call.data().starts_with(&EVENT_INSTRUCTION) && earlier.any(is_its_swap)
}
