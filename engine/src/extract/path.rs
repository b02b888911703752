//! Where an instruction sits in its transaction's call tree.

use std::cmp::Ordering;
use std::str::FromStr;
use std::sync::Arc;

use crate::ParseError;
use crate::codec::parse_plain;

/// A zero-based, dotted position: `2` is the third top-level instruction, and `2.0` its first call.
///
/// Paths sort in call order, so `2` comes before `10`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct InstructionPath(Arc<str>);

impl InstructionPath {
    pub(crate) fn top_level(position: usize) -> Self {
        Self(itoa::Buffer::new().format(position).into())
    }

    pub(crate) fn child(&self, position: usize) -> Self {
        Self([self.as_str(), ".", itoa::Buffer::new().format(position)].concat().into())
    }

    /// The dotted text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The caller's path, or `None` for a top-level instruction.
    pub fn parent(&self) -> Option<Self> {
        self.0.rsplit_once('.').map(|(parent, _)| Self(parent.into()))
    }

    /// How many positions it has: 1 for a top-level instruction.
    pub fn depth(&self) -> usize {
        self.0.split('.').count()
    }

    /// Whether it is a call that `caller` made, at any depth.
    pub(crate) fn is_under(&self, caller: &Self) -> bool {
        self.as_str().strip_prefix(caller.as_str()).is_some_and(|rest| rest.starts_with('.'))
    }

    fn positions(&self) -> impl Iterator<Item = (usize, &str)> {
        self.0.split('.').map(|digits| (digits.len(), digits))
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
