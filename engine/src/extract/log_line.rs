//! Recognises the runtime's forms of log line.
//!
//! A program's own text always has a prefix that no program id can spell, so it cannot pass for a frame line.

use super::bundle::LogKind;
use crate::canonical::LogText;
use crate::codec::{UNSAFE_INTEGER, parse_plain};

pub(super) enum Line<'a> {
    /// A line about the frame of `program`, which is not yet known to be a valid id.
    Frame {
        program: &'a str,
        event: FrameLine<'a>,
    },
    Text(LogKind),
}

#[derive(Clone, Copy)]
pub(super) enum FrameLine<'a> {
    Invoke { height: u8 },
    Consumed { units: u64 },
    Return { base64: &'a str },
    Success,
    Failed,
}

impl FrameLine<'_> {
    pub(super) fn kind(self) -> LogKind {
        match self {
            Self::Invoke { .. } => LogKind::Invoke,
            Self::Consumed { .. } => LogKind::Consumed,
            Self::Return { .. } => LogKind::Return,
            Self::Success => LogKind::Success,
            Self::Failed => LogKind::Failed,
        }
    }
}

#[inline]
pub(super) fn parse(line: &str) -> Line<'_> {
    let Some(rest) = line.strip_prefix("Program ") else {
        return Line::Text(if line == LogText::TRUNCATED { LogKind::Truncated } else { LogKind::Other });
    };
    let (word, rest) = rest.strip_prefix("log: ").map_or_else(|| first_word(rest), |text| ("log:", text));
    match word {
        "log:" => Line::Text(LogKind::Log),
        "data:" => Line::Text(LogKind::Data),
        "consumption:" => Line::Text(LogKind::Consumption),
        "return:" => {
            let (program, base64) = first_word(rest);
            Line::Frame { program, event: FrameLine::Return { base64 } }
        }
        program => event(rest).map_or(Line::Text(LogKind::Other), |event| Line::Frame { program, event }),
    }
}

/// The text before the first space, and that after it.
fn first_word(text: &str) -> (&str, &str) {
    memchr::memchr(b' ', text.as_bytes()).map_or((text, ""), |space| (&text[..space], &text[space + 1..]))
}

fn event(text: &str) -> Option<FrameLine<'_>> {
    if text == "success" {
        Some(FrameLine::Success)
    } else if let Some(rest) = text.strip_prefix("invoke [") {
        Some(FrameLine::Invoke { height: parse_plain(rest.strip_suffix(']')?)? })
    } else if let Some(rest) = text.strip_prefix("consumed ") {
        let (units, rest) = first_word(rest.strip_suffix(" compute units")?);
        parse_plain::<u64>(rest.strip_prefix("of ")?)?;
        Some(FrameLine::Consumed { units: parse_plain(units).filter(|units| *units < UNSAFE_INTEGER)? })
    } else {
        text.starts_with("failed: ").then_some(FrameLine::Failed)
    }
}
