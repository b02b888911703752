//! One instruction of a core program.

use kb_sol_engine::{DecodedEvent, Pubkey};

use crate::layout::{self, DataError, Layout};
use crate::payload::{Object, address};

pub(super) const NO_ARGS: Layout = fields! {};

pub(super) struct CoreInstruction {
    pub(super) tag: &'static [u8],
    name: &'static str,
    /// The last ones may end in `?`: the program runs without them.
    accounts: &'static [&'static str],
    args: Layout,
}

pub(super) const fn instruction(
    tag: &'static [u8],
    name: &'static str,
    accounts: &'static [&'static str],
    args: Layout,
) -> CoreInstruction {
    CoreInstruction { tag, name, accounts, args }
}

impl CoreInstruction {
    /// `data` starts with the tag.
    pub(super) fn read<'k>(
        &self,
        data: &[u8],
        mut keys: impl Iterator<Item = &'k Pubkey>,
    ) -> Result<DecodedEvent, DataError> {
        let mut body =
            layout::read(self.args, &data[self.tag.len()..]).map_err(|error| error.within(self.name))?;
        let mut accounts = Object::new();
        for (name, key) in self.accounts.iter().zip(&mut keys) {
            accounts.insert(name.trim_end_matches('?').into(), address(key));
        }
        body.is_partial = self.accounts.get(accounts.len()).is_some_and(|missing| !missing.ends_with('?'));
        Ok(body.into_instruction(self.name, accounts, keys))
    }
}
