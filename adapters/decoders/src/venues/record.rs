//! Typed access to decoded fields.

use kb_sol_engine::{Pubkey, programs};
use serde_json::Value;

/// Programs write 32 zeros for a key that is not set.
pub(super) const ZERO_KEY: Pubkey = programs::SYSTEM;

/// The arguments of an instruction or the fields of an event. A field that the data lacks gives `None`.
#[derive(Clone, Copy)]
pub(super) struct Record<'a>(pub(super) &'a Value);

impl<'a> Record<'a> {
    pub(super) fn number(self, name: &str) -> Option<u64> {
        let value = &self.0[name];
        value.as_u64().or_else(|| value.as_str()?.parse().ok())
    }

    /// An integer of any width, to the nearest float.
    pub(super) fn float(self, name: &str) -> Option<f64> {
        self.0[name].as_str()?.parse().ok()
    }

    /// The sum of the fields that spaces separate in `names`. Those that the data lacks count as 0, but not the first.
    pub(super) fn sum(self, names: &str) -> Option<u64> {
        let mut numbers = names.split_whitespace().map(|name| self.number(name));
        let first = numbers.next().unwrap_or(Some(0))?;
        numbers.flatten().try_fold(first, u64::checked_add)
    }

    /// A `bool`, or an enum of two variants.
    pub(super) fn flag(self, name: &str) -> Option<bool> {
        self.0[name].as_bool().or_else(|| Some(self.number(name)? == 1))
    }

    pub(super) fn key(self, name: &str) -> Option<Pubkey> {
        self.0[name].as_str()?.parse().ok()
    }

    pub(super) fn list(self, name: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.0[name].as_array().into_iter().flatten().map(Self)
    }
}
