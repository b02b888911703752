//! Anchor's discriminators, and the three ways in which a program emits an event.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_engine::programs::EVENT_INSTRUCTION;
use kb_sol_engine::{Call, Digest, Log};

/// Of a discriminator, in bytes.
pub(crate) const WIDTH: usize = 8;

/// Starts the line that `emit!` logs.
pub(crate) const DATA_PREFIX: &str = "Program data: ";
/// Starts a line of any text. Before Anchor 0.23 `emit!` wrote these, and some programs still do.
pub(crate) const TEXT_PREFIX: &str = "Program log: ";

/// The bytes that start an Anchor program's instruction, in the namespace `global`, or its event, in `event`.
///
/// ```
/// let swap = kb_sol_decoders::anchor_discriminator("global", "swap");
/// assert_eq!(swap, [248, 198, 158, 145, 225, 117, 135, 200]);
/// ```
pub fn anchor_discriminator(namespace: &str, name: &str) -> [u8; WIDTH] {
    let hash = Digest::of(format!("{namespace}:{name}"));
    std::array::from_fn(|position| hash.as_bytes()[position])
}

/// The Borsh fields of each event named `name` that `call` emitted: first those that it sent in calls to itself,
/// then those that it only logged.
pub fn anchor_events(call: Call<'_>, name: &str) -> Vec<Vec<u8>> {
    let discriminator = anchor_discriminator("event", name);
    let all = sent_by(call).map(<[u8]>::to_vec).chain(only_logged(call).map(|line| line.bytes));
    all.filter_map(|bytes| Some(bytes.strip_prefix(&discriminator)?.to_vec())).collect()
}

/// The event that `call` carries, if the program made that call to itself.
///
/// Anyone can send these bytes in a transaction that then fails, so another caller's are no event.
pub(crate) fn sent_event(call: Call<'_>) -> Option<&[u8]> {
    let event = call.data().strip_prefix(&EVENT_INSTRUCTION)?;
    let is_caller_unknown = call.instruction().stack_height.is_none();
    (is_caller_unknown || call.parent()?.program_id() == call.program_id()).then_some(event)
}

fn sent_by(call: Call<'_>) -> impl Iterator<Item = &[u8]> {
    call.children().filter(move |child| child.program_id() == call.program_id()).filter_map(sent_event)
}

/// The bytes of a line that is `prefix` and then nothing but padded base64.
pub(crate) fn logged_bytes(log: &Log, prefix: &str) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(log.text.strip_prefix(prefix)?).ok()
}

/// A log line that may be an event.
pub(crate) struct LoggedData {
    pub(crate) bytes: Vec<u8>,
    /// Whether it has [`TEXT_PREFIX`], and so may be a word that happens to be base64.
    pub(crate) is_text: bool,
}

/// How often the same bytes were emitted in each way.
#[derive(Default)]
struct Copies {
    sent: usize,
    data: usize,
    text: usize,
}

impl Copies {
    /// A program may emit one event in several ways, and may emit two equal events.
    fn distinct(&self) -> usize {
        self.sent.max(self.data).max(self.text)
    }
}

/// The data that `call` logged, in order, without the lines that repeat an event of another way.
pub(crate) fn only_logged(call: Call<'_>) -> impl Iterator<Item = LoggedData> {
    let mut seen = HashMap::<Vec<u8>, Copies>::new();
    for event in sent_by(call) {
        seen.entry(event.to_vec()).or_default().sent += 1;
    }
    call.logs().filter_map(move |log| {
        let is_text = log.text.starts_with(TEXT_PREFIX);
        let bytes = logged_bytes(log, if is_text { TEXT_PREFIX } else { DATA_PREFIX })?;
        let copies = seen.entry(bytes.clone()).or_default();
        let before = copies.distinct();
        *if is_text { &mut copies.text } else { &mut copies.data } += 1;
        (copies.distinct() > before).then_some(LoggedData { bytes, is_text })
    })
}
