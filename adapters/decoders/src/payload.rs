//! The shape of a payload, which core programs and IDLs share.

use base64::prelude::{BASE64_STANDARD, Engine};
use kb_sol_engine::{DecodedEvent, Pubkey};
use serde_json::{Map, Value};

pub(crate) type Object = Map<String, Value>;

/// What was read from the data after a discriminator.
pub(crate) struct Body<'a> {
    pub(crate) fields: Value,
    pub(crate) trailing: &'a [u8],
    /// Declared fields or accounts are missing.
    pub(crate) is_partial: bool,
}

impl Body<'_> {
    pub(crate) fn into_instruction<'k>(
        self,
        name: &str,
        accounts: Object,
        extra_accounts: impl Iterator<Item = &'k Pubkey>,
    ) -> DecodedEvent {
        let mut payload = Object::new();
        payload.insert("accounts".into(), accounts.into());
        let extra_accounts: Vec<_> = extra_accounts.map(address).collect();
        if !extra_accounts.is_empty() {
            payload.insert("extra_accounts".into(), extra_accounts.into());
        }
        self.finish(name, "args", payload)
    }

    pub(crate) fn into_event(self, name: &str) -> DecodedEvent {
        self.finish(name, "fields", Object::new())
    }

    fn finish(self, name: &str, key: &str, mut payload: Object) -> DecodedEvent {
        payload.insert(key.into(), self.fields);
        if !self.trailing.is_empty() {
            payload.insert("trailing".into(), binary(self.trailing));
        }
        if self.is_partial {
            payload.insert("partial".into(), true.into());
        }
        DecodedEvent::new(name, payload.into())
    }
}

pub(crate) fn address(key: &Pubkey) -> Value {
    key.as_str().into()
}

pub(crate) fn binary(bytes: &[u8]) -> Value {
    BASE64_STANDARD.encode(bytes).into()
}
