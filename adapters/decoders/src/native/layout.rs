//! One instruction of a core program.

use kb_sol_engine::{DecodedEvent, Pubkey};

use super::field::Field;
use crate::payload::{Body, Misfit, Object, Reader, address};

pub(super) type Arg = (&'static str, Field);

pub(super) struct Layout {
    pub(super) tag: &'static [u8],
    name: &'static str,
    /// The last ones may end in `?`: the program runs without them.
    accounts: &'static [&'static str],
    args: &'static [Arg],
}

pub(super) const fn layout(
    tag: &'static [u8],
    name: &'static str,
    accounts: &'static [&'static str],
    args: &'static [Arg],
) -> Layout {
    Layout { tag, name, accounts, args }
}

impl Layout {
    /// `data` starts with the tag.
    pub(super) fn read<'k>(
        &self,
        data: &[u8],
        mut keys: impl Iterator<Item = &'k Pubkey>,
    ) -> Result<DecodedEvent, Misfit> {
        let mut data = Reader(&data[self.tag.len()..]);
        let mut args = Object::new();
        for &(name, field) in self.args {
            let value = field.read(&mut data).map_err(|misfit| misfit.within(name).within(self.name))?;
            args.insert(name.into(), value);
        }
        let mut accounts = Object::new();
        for (name, key) in self.accounts.iter().zip(&mut keys) {
            accounts.insert(name.trim_end_matches('?').into(), address(key));
        }
        let is_partial = self.accounts.get(accounts.len()).is_some_and(|missing| !missing.ends_with('?'));
        let body = Body { fields: args.into(), trailing: data.0, is_partial };
        Ok(body.into_instruction(self.name, accounts, keys))
    }
}
