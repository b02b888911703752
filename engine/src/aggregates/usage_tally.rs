//! Counts instructions in memory.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::usage_totals::{Profiles, SlotUsage};
use crate::materialize::Derived;
use crate::{Pubkey, Signature, programs};

/// Counts by program, discriminator and slot. Of several names or signatures the least counts, so the order does not.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) rows: BTreeMap<(Pubkey, String, u64), SlotUsage>,
}

impl Tally {
    pub(super) fn add_transaction(
        &mut self,
        Derived { bundle, events, .. }: &Derived,
        profiles: &Profiles<'_>,
    ) {
        // Both are in call order.
        let mut firsts = events.iter().filter(|event| event.event_index == 0).peekable();
        for call in &bundle.instructions {
            let own =
                std::iter::from_fn(|| firsts.next_if(|event| event.execution_index == call.execution_index));
            let own = own.map(|event| (&*event.name, event.has_fields));
            self.add_call((bundle.signature, bundle.slot), call.program_id, &call.data, own, profiles);
        }
    }

    /// `firsts` has the name of each decoder's first event of the call, and whether that has fields.
    pub(super) fn add_call<'a>(
        &mut self,
        (signature, slot): (Signature, u64),
        program_id: Pubkey,
        data: &[u8],
        firsts: impl Iterator<Item = (&'a str, bool)>,
        profiles: &Profiles<'_>,
    ) {
        let (tag, mut is_decoded) = (&data[..data.len().min(profiles.width(&program_id).into())], false);
        let name = firsts.inspect(|(_, has_fields)| is_decoded |= has_fields).map(|(name, _)| name).min();
        // Every event that an Anchor program sends to itself has the same discriminator, so none of them names it.
        let name = name
            .map(|name| if tag == programs::EVENT_INSTRUCTION { programs::EVENT_CALL_NAME } else { name });
        self.add(SlotUsage {
            program_id,
            discriminator: const_hex::encode(tag),
            slot,
            name: name.map(String::from),
            instruction_count: 1,
            decoded_count: is_decoded.into(),
            sample_signature: signature,
        });
    }

    pub(super) fn add(&mut self, more: SlotUsage) {
        match self.rows.entry((more.program_id, more.discriminator.clone(), more.slot)) {
            Entry::Vacant(entry) => drop(entry.insert(more)),
            Entry::Occupied(entry) => {
                let row = entry.into_mut();
                row.instruction_count += more.instruction_count;
                row.decoded_count += more.decoded_count;
                row.sample_signature = row.sample_signature.min(more.sample_signature);
                row.name = row.name.take().into_iter().chain(more.name).min();
            }
        }
    }
}
