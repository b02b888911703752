//! The events in which a venue reports its own swaps.

use kb_sol_engine::programs::EVENT_INSTRUCTION;
use kb_sol_engine::{Call, Instruction};
use serde_json::Value;

use super::fees::Fees;
use super::record::Record;
use crate::anchor::logged_bytes;
use crate::layout::{self, Layout};

pub(super) type AmountReader = fn(Record<'_>) -> Option<ReportedAmounts>;

pub(super) struct EventSpec {
    pub(super) name: &'static str,
    pub(super) tag: Vec<u8>,
    pub(super) layout: Layout,
    pub(super) amounts: Option<AmountReader>,
    /// Of two events that report one swap, the lower counts. The layouts of one event share a rank.
    pub(super) rank: usize,
}

/// What an event says of one swap in one pool. Both amounts are as sent, before any Token-2022 fee is
/// withheld.
#[derive(Clone, Copy, Default)]
pub(super) struct ReportedAmounts {
    pub(super) input: u64,
    pub(super) output: u64,
    /// The Token-2022 fees on input and output.
    pub(super) withheld: Option<[u64; 2]>,
    /// Whether the input went to the second of the pool's vaults, if it says.
    pub(super) is_reversed: Option<bool>,
    pub(super) fees: Option<Fees>,
}

impl ReportedAmounts {
    pub(super) fn of(event: Record<'_>, input: &str, output: &str) -> Option<Self> {
        Some(Self { input: event.number(input)?, output: event.number(output)?, ..Self::default() })
    }
}

pub(super) struct EmittedEvent<'a> {
    pub(super) spec: &'a EventSpec,
    pub(super) fields: Value,
    /// The execution index of the call that carried it, unless it was logged.
    pub(super) carrier: Option<u32>,
}

impl EmittedEvent<'_> {
    pub(super) fn record(&self) -> Record<'_> {
        Record(&self.fields)
    }

    pub(super) fn amounts(&self) -> Option<ReportedAmounts> {
        self.spec.amounts?(self.record())
    }
}

/// The declared events of `call`, in order. Some programs emit each in two ways, so only the first way that gives
/// any counts: calls, then the log lines of each prefix.
pub(super) fn emitted<'s>(
    specs: &'s [EventSpec],
    log_prefixes: &[&str],
    call: Call<'_>,
    under: &[Instruction],
) -> Vec<EmittedEvent<'s>> {
    let parse = |bytes: &[u8], carrier| {
        specs.iter().find_map(|spec| {
            let body = layout::read(spec.layout, bytes.strip_prefix(spec.tag.as_slice())?).ok()?;
            Some(EmittedEvent { spec, fields: body.fields, carrier })
        })
    };
    let own = under.iter().filter(|callee| callee.program_id == *call.program_id());
    let sent = own.filter_map(|callee| {
        parse(callee.data.strip_prefix(&EVENT_INSTRUCTION)?, Some(callee.execution_index))
    });
    let logged =
        |prefix: &&str| call.logs().filter_map(|log| parse(&logged_bytes(log, prefix)?, None)).collect();
    let mut ways = std::iter::once(sent.collect::<Vec<_>>()).chain(log_prefixes.iter().map(logged));
    ways.find(|events| !events.is_empty()).unwrap_or_default()
}

/// The amounts of each pool's swap, as far as the events go. A program may report a swap in two types of event.
pub(super) fn reports(events: &[EmittedEvent<'_>]) -> Vec<Option<ReportedAmounts>> {
    let preferred = events.iter().map(|event| event.spec.rank).min();
    let chosen = events.iter().filter(|event| Some(event.spec.rank) == preferred);
    let mut reports: Vec<_> = chosen.map(EmittedEvent::amounts).collect();
    // The later type of event is emitted last, and says more of the fees.
    if let [Some(report)] = reports.as_mut_slice() {
        report.fees = events.iter().rev().find_map(|event| event.amounts()?.fees);
    }
    reports
}
