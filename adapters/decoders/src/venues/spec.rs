//! What is declared of a venue, and how an instruction is looked up in it.

use std::collections::HashMap;

use kb_sol_engine::programs::{EVENT_CALL_NAME, EVENT_INSTRUCTION};
use kb_sol_engine::{Call, Instruction, Pubkey};

use super::events::{self, AmountReader, EmittedEvent, EventSpec};
use super::swap_kind::SwapKind;
use crate::anchor::{self, anchor_discriminator};
use crate::layout::Layout;

pub(super) struct VenueSpec {
    pub(super) surface: &'static str,
    /// Its name as people write it.
    pub(super) title: &'static str,
    /// Raise it when one of its instructions would give other events or trades than before.
    pub(super) version: &'static str,
    pub(super) id: Pubkey,
    /// The length of a discriminator, of instructions and events alike.
    pub(super) width: usize,
    /// Whether all its instructions are declared. If not, a swap is inferred in the others.
    pub(super) is_complete: bool,
    /// Whether a pool's vaults hold its tokens alone.
    pub(super) has_own_vaults: bool,
    /// What may come before an event's base64 in a log line, in order of preference.
    log_prefixes: &'static [&'static str],
    /// In order of preference.
    events: Vec<EventSpec>,
    /// For a program whose discriminator is a position in a list, that list.
    numbered: Vec<&'static str>,
    instructions: HashMap<Vec<u8>, InstructionSpec>,
}

/// How an instruction's data starts.
#[derive(Clone, Copy)]
pub(super) enum Tag {
    /// With the Anchor discriminator of one of these names.
    Anchor(&'static str),
    /// With this byte, which has this name.
    Byte(u8, &'static str),
    /// With anything, because the program scrambles its data.
    Hidden,
}

pub(super) struct InstructionSpec {
    pub(super) name: &'static str,
    /// None, unless it is a swap or a route.
    variants: Vec<SwapSpec>,
}

/// The shape of a swap or a route.
pub(super) struct SwapSpec {
    /// Empty if its accounts are known only by position.
    pub(super) accounts: Vec<&'static str>,
    pub(super) args: Layout,
    pub(super) kind: SwapKind,
}

impl VenueSpec {
    /// A program with Anchor's discriminators and events.
    pub(super) fn anchor(
        surface: &'static str,
        title: &'static str,
        version: &'static str,
        id: Pubkey,
    ) -> Self {
        let event_call = InstructionSpec { name: EVENT_CALL_NAME, variants: Vec::new() };
        Self {
            surface,
            title,
            version,
            id,
            width: anchor::WIDTH,
            is_complete: true,
            has_own_vaults: true,
            log_prefixes: &[anchor::DATA_PREFIX, anchor::TEXT_PREFIX],
            events: Vec::new(),
            numbered: Vec::new(),
            instructions: HashMap::from([(EVENT_INSTRUCTION.to_vec(), event_call)]),
        }
    }

    /// A program whose first byte of data is a position among `names`.
    pub(super) fn numbered(
        surface: &'static str,
        title: &'static str,
        version: &'static str,
        id: Pubkey,
        log_prefixes: &'static [&'static str],
        names: &'static str,
    ) -> Self {
        let (numbered, instructions) = (names.split_whitespace().collect(), HashMap::new());
        let base = Self::anchor(surface, title, version, id);
        Self { width: 1, log_prefixes, numbered, instructions, ..base }.others(names)
    }

    /// Says that it has instructions that are not declared.
    pub(super) fn incomplete(self) -> Self {
        Self { is_complete: false, ..self }
    }

    /// Says that its vaults serve several pools, or hold traders' deposits.
    pub(super) fn with_shared_vaults(self) -> Self {
        Self { has_own_vaults: false, ..self }
    }

    /// Declares swaps whose arguments and account names are not read. All of a venue's tags are of one kind.
    pub(super) fn tagged_swap(mut self, tag: Tag, kind: SwapKind) -> Self {
        let variant =
            || SwapSpec { accounts: Vec::new(), args: Layout { required: &[], appended: &[] }, kind };
        let (name, bytes) = match tag {
            Tag::Anchor(names) => {
                names.split_whitespace().for_each(|name| self.declare(name).variants.push(variant()));
                return self;
            }
            Tag::Byte(byte, name) => (name, vec![byte]),
            Tag::Hidden => ("swap", Vec::new()),
        };
        self.width = bytes.len();
        self.instructions.insert(bytes, InstructionSpec { name, variants: vec![variant()] });
        self
    }

    /// Declares swaps or routes of one shape. One that has several is declared with the most accounts first.
    pub(super) fn swap(
        mut self,
        names: &'static str,
        accounts: &[&'static str],
        args: Layout,
        kind: SwapKind,
    ) -> Self {
        for name in names.split_whitespace() {
            let accounts = accounts.iter().flat_map(|part| part.split_whitespace()).collect();
            self.declare(name).variants.push(SwapSpec { accounts, args, kind });
        }
        self
    }

    /// Declares instructions that are no swaps, whatever they move.
    pub(super) fn others(mut self, names: &'static str) -> Self {
        for name in names.split_whitespace() {
            self.declare(name);
        }
        self
    }

    /// Declares an Anchor event. One that has several layouts is declared with the longest first.
    pub(super) fn event(self, name: &'static str, layout: Layout, amounts: Option<AmountReader>) -> Self {
        self.tagged_event(name, &anchor_discriminator("event", name), layout, amounts)
    }

    pub(super) fn tagged_event(
        mut self,
        name: &'static str,
        tag: &[u8],
        layout: Layout,
        amounts: Option<AmountReader>,
    ) -> Self {
        let rank =
            self.events.iter().find(|event| event.name == name).map_or(self.events.len(), |same| same.rank);
        self.events.push(EventSpec { name, tag: tag.to_vec(), layout, amounts, rank });
        self
    }

    fn declare(&mut self, name: &'static str) -> &mut InstructionSpec {
        let position = self.numbered.iter().position(|listed| *listed == name);
        let tag = position
            .map_or_else(|| anchor_discriminator("global", name).to_vec(), |position| vec![position as u8]);
        self.instructions.entry(tag).or_insert(InstructionSpec { name, variants: Vec::new() })
    }

    pub(super) fn lookup(&self, instruction: &Instruction) -> Option<&InstructionSpec> {
        self.instructions.get(instruction.data.get(..self.width)?)
    }

    /// The declared events of `call`, given the calls under it.
    pub(super) fn events_of(&self, call: Call<'_>, under: &[Instruction]) -> Vec<EmittedEvent<'_>> {
        events::emitted(&self.events, self.log_prefixes, call, under)
    }
}

/// The declaration of `instruction`, if it is a swap or a route of one of `venues`.
pub(super) fn find_swap<'v>(venues: &'v [VenueSpec], instruction: &Instruction) -> Option<&'v SwapSpec> {
    venues.iter().find(|venue| venue.id == instruction.program_id)?.lookup(instruction)?.variant(instruction)
}

impl InstructionSpec {
    /// The first variant whose accounts are all there, else the last: older versions took fewer accounts.
    pub(super) fn variant(&self, instruction: &Instruction) -> Option<&SwapSpec> {
        let fits = |variant: &&SwapSpec| variant.accounts.len() <= instruction.account_indexes.len();
        self.variants.iter().find(fits).or(self.variants.last())
    }
}
