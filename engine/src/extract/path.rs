//! Where an instruction sits in its transaction's call tree.

use std::cmp::Ordering;
use std::str::FromStr;

use smol_str::{SmolStr, SmolStrBuilder};

use crate::ParseError;
use crate::codec::parse_plain;

/// A zero-based, dotted position: `2` is the third top-level instruction, and `2.0` its first call.
///
/// Paths sort in call order, so `2` comes before `10`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InstructionPath(SmolStr);

impl InstructionPath {
    pub(crate) fn top_level(position: usize) -> Self {
        Self(itoa::Buffer::new().format(position).into())
    }

    pub(crate) fn child(&self, position: usize) -> Self {
        let mut text = SmolStrBuilder::new();
        text.push_str(self.as_str());
        text.push('.');
        text.push_str(itoa::Buffer::new().format(position));
        Self(text.finish())
    }

    /// The dotted text.
    #[inline]
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The caller's path, or `None` for a top-level instruction.
    pub fn parent(&self) -> Option<Self> {
        self.parent_text().map(|parent| Self(parent.into()))
    }

    /// The text of the caller's path.
    pub(crate) fn parent_text(&self) -> Option<&str> {
        self.0.bytes().rposition(|byte| byte == b'.').map(|dot| &self.0[..dot])
    }

    /// How many positions it has: 1 for a top-level instruction.
    pub fn depth(&self) -> usize {
        1 + self.0.bytes().filter(|byte| *byte == b'.').count()
    }

    /// Whether it is a call that `caller` made, at any depth.
    #[inline]
    pub(crate) fn is_under(&self, caller: &Self) -> bool {
        self.as_str().strip_prefix(caller.as_str()).is_some_and(|rest| rest.starts_with('.'))
    }

    fn positions(&self) -> impl Iterator<Item = (usize, &[u8])> {
        self.0.as_bytes().split(|byte| *byte == b'.').map(|digits| (digits.len(), digits))
    }
}

impl Ord for InstructionPath {
    fn cmp(&self, other: &Self) -> Ordering {
        self.positions().cmp(other.positions())
    }
}

impl PartialOrd for InstructionPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl FromStr for InstructionPath {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.split('.').all(|digits| parse_plain::<u16>(digits).is_some()) {
            Ok(Self(text.into()))
        } else {
            Err(ParseError::expected("an instruction path such as 2.0.1"))
        }
    }
}

text_value!(InstructionPath, "an instruction path");
