//! The two ways in which an Anchor program announces an event.

use std::collections::HashMap;

use kb_sol_engine::internal::decode_base64;
use kb_sol_engine::{Call, LogKind};

use crate::anchor::EVENT_INSTRUCTION;

/// The event that `call` carries, if the program made that call to itself.
///
/// Anyone can send these bytes in a transaction that then fails, so another caller's are no event.
pub(super) fn sent(call: Call<'_>) -> Option<&[u8]> {
    let event = call.data().strip_prefix(&EVENT_INSTRUCTION)?;
    let is_caller_unknown = call.instruction().stack_height.is_none();
    (is_caller_unknown || call.parent()?.program_id() == call.program_id()).then_some(event)
}

/// The data that `call` logged, less one copy of each event that it also sent.
pub(super) fn only_logged(call: Call<'_>) -> impl Iterator<Item = Vec<u8>> {
    let mut copies = HashMap::<_, usize>::new();
    for event in call.children().filter(|child| child.program_id() == call.program_id()).filter_map(sent) {
        *copies.entry(event).or_default() += 1;
    }
    let lines = call.logs().filter(|log| log.kind == LogKind::Data);
    let logged = lines.filter_map(|log| decode_base64(log.text.strip_prefix("Program data: ")?).ok());
    logged.filter(move |event| match copies.get_mut(event.as_slice()) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    })
}
