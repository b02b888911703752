//! What a venue announces about its own swaps.

use std::borrow::Cow;

use kb_sol_engine::internal::decode_base64;
use kb_sol_engine::{Call, Instruction};

use super::layout::{Layout, Record};
use super::program::Program;
use crate::anchor::EVENT_INSTRUCTION;

pub(super) type Reporter = fn(Record<'_>) -> Option<Report>;

pub(super) struct EventType {
    pub(super) name: &'static str,
    pub(super) tag: Vec<u8>,
    pub(super) layout: Layout,
    pub(super) reporter: Option<Reporter>,
}

/// A venue's account of one swap in one pool. Both amounts are as sent, before any Token-2022 fee is
/// withheld.
#[derive(Clone, Copy, Default)]
pub(super) struct Report {
    pub(super) input: u64,
    pub(super) output: u64,
    /// The Token-2022 fees on input and output.
    pub(super) withheld: Option<[u64; 2]>,
    /// Whether the input went to the second of the pool's vaults, if it says.
    pub(super) is_reversed: Option<bool>,
}

impl Report {
    pub(super) fn of(event: Record<'_>, input: &str, output: &str) -> Option<Self> {
        Some(Self { input: event.number(input)?, output: event.number(output)?, ..Self::default() })
    }
}

pub(super) struct Event<'a> {
    pub(super) kind: &'a EventType,
    bytes: Cow<'a, [u8]>,
}

impl Event<'_> {
    pub(super) fn record(&self) -> Record<'_> {
        self.kind.layout.over(&self.bytes[self.kind.tag.len()..])
    }
}

/// The declared events of `call`, in order. Some programs announce each both ways, so logs count only without
/// calls.
pub(super) fn announced<'a>(
    program: &'a Program,
    call: Call<'a>,
    under: &'a [Instruction],
) -> Vec<Event<'a>> {
    let recognise = |bytes: Cow<'a, [u8]>| {
        let fits = |kind: &&EventType| {
            bytes.strip_prefix(kind.tag.as_slice()).is_some_and(|fields| kind.layout.read(fields).is_ok())
        };
        Some(Event { kind: program.events.iter().find(fits)?, bytes })
    };
    let own = under.iter().filter(|callee| callee.program_id == program.id);
    let called = own.filter_map(|callee| callee.data.strip_prefix(&EVENT_INSTRUCTION));
    let events: Vec<_> = called.filter_map(|bytes| recognise(bytes.into())).collect();
    if !events.is_empty() {
        return events;
    }
    let logged = call.logs().filter_map(|log| decode_base64(log.text.strip_prefix(program.log_prefix)?).ok());
    logged.filter_map(|bytes| recognise(bytes.into())).collect()
}

/// One report for each pool crossed, as far as the events go. A program may announce a swap in two types of
/// event.
pub(super) fn reports(program: &Program, events: &[Event<'_>]) -> Vec<Option<Report>> {
    let is_present = |kind: &&EventType| events.iter().any(|event| event.kind.name == kind.name);
    let preferred = program.events.iter().find(is_present).map(|kind| kind.name);
    let chosen = events.iter().filter(|event| Some(event.kind.name) == preferred);
    chosen.map(|event| event.kind.reporter?(event.record())).collect()
}
