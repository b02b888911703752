//! What is declared of a venue, and how an instruction is looked up in it.

use std::collections::HashMap;

use kb_sol_engine::{Instruction, Pubkey};

use super::curve::Curve;
use super::events::{EventType, Reporter};
use super::layout::Layout;
use super::pools::Crossing;
use super::route::Ends;
use crate::anchor::{self, EVENT_INSTRUCTION};

pub(super) struct Program {
    pub(super) surface: &'static str,
    pub(super) id: Pubkey,
    /// The length of a discriminator, of instructions and events alike.
    pub(super) width: usize,
    /// What comes before an event's base64 in a log line.
    pub(super) log_prefix: &'static str,
    /// In order of preference.
    pub(super) events: Vec<EventType>,
    /// For a program whose discriminator is a position in a list, that list.
    numbered: Vec<&'static str>,
    instructions: HashMap<Vec<u8>, Known>,
}

pub(super) struct Known {
    pub(super) name: &'static str,
    /// None, unless it is a swap or a route.
    forms: Vec<Form>,
}

/// The shape of a swap or a route.
pub(super) struct Form {
    pub(super) accounts: Vec<&'static str>,
    pub(super) args: Layout,
    pub(super) action: Action,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    /// It crosses these pools, in order.
    Pools(&'static [Crossing]),
    /// It crosses any number of Raydium CLMM pools, which its remaining accounts list.
    ListedPools,
    Curve(Curve),
    /// It crosses those hops of a PumpSwap multi-hop swap that are in pools.
    PoolHops,
    /// It crosses hops of its caller, a PumpSwap multi-hop swap, that are on curves.
    CurveHops,
    Route(Ends),
}

impl Program {
    /// A program with Anchor's discriminators and events.
    pub(super) fn anchor(surface: &'static str, id: Pubkey) -> Self {
        let event = Known { name: "anchor_event", forms: Vec::new() };
        let instructions = HashMap::from([(EVENT_INSTRUCTION.to_vec(), event)]);
        let (events, numbered) = (Vec::new(), Vec::new());
        Self {
            surface,
            id,
            width: anchor::WIDTH,
            log_prefix: "Program data: ",
            events,
            numbered,
            instructions,
        }
    }

    /// A program whose first byte of data is a position among `names`.
    pub(super) fn numbered(
        surface: &'static str,
        id: Pubkey,
        log_prefix: &'static str,
        names: &'static str,
    ) -> Self {
        let numbered = names.split_whitespace().collect();
        let instructions = HashMap::new();
        Self { surface, id, width: 1, log_prefix, events: Vec::new(), numbered, instructions }.others(names)
    }

    /// Declares swaps or routes of one shape. One that has several is declared with the most accounts first.
    pub(super) fn swap(
        mut self,
        names: &'static str,
        accounts: &[&'static str],
        args: Layout,
        action: Action,
    ) -> Self {
        for name in names.split_whitespace() {
            let accounts = accounts.iter().flat_map(|part| part.split_whitespace()).collect();
            self.declare(name).forms.push(Form { accounts, args, action });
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
    pub(super) fn event(self, name: &'static str, layout: Layout, reporter: Option<Reporter>) -> Self {
        self.tagged_event(name, &anchor::discriminator("event", name), layout, reporter)
    }

    pub(super) fn tagged_event(
        mut self,
        name: &'static str,
        tag: &[u8],
        layout: Layout,
        reporter: Option<Reporter>,
    ) -> Self {
        self.events.push(EventType { name, tag: tag.to_vec(), layout, reporter });
        self
    }

    fn declare(&mut self, name: &'static str) -> &mut Known {
        let position = self.numbered.iter().position(|listed| *listed == name);
        let tag =
            position.map_or_else(|| anchor::discriminator("global", name), |position| vec![position as u8]);
        self.instructions.entry(tag).or_insert(Known { name, forms: Vec::new() })
    }

    pub(super) fn lookup(&self, instruction: &Instruction) -> Option<&Known> {
        self.instructions.get(instruction.data.get(..self.width)?)
    }

    /// The shape of `instruction`, if it is a swap or a route of this program.
    pub(super) fn form_of(&self, instruction: &Instruction) -> Option<&Form> {
        if instruction.program_id == self.id { self.lookup(instruction)?.form(instruction) } else { None }
    }
}

impl Known {
    /// The first form whose accounts are all there, else the last: older versions took fewer accounts.
    pub(super) fn form(&self, instruction: &Instruction) -> Option<&Form> {
        let fits = |form: &&Form| form.accounts.len() <= instruction.account_indexes.len();
        self.forms.iter().find(fits).or(self.forms.last())
    }
}

impl Form {
    /// The position among the transaction's keys of the account that has this name.
    pub(super) fn account(&self, instruction: &Instruction, name: &str) -> Option<u8> {
        instruction.account_indexes.get(self.accounts.iter().position(|named| *named == name)?).copied()
    }
}
