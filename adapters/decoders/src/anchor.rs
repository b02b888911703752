//! Anchor's discriminators, for the venues and for IDLs alike.

use kb_sol_engine::Digest;
pub(crate) use kb_sol_engine::internal::programs::EVENT_INSTRUCTION;

/// In bytes.
pub(crate) const WIDTH: usize = 8;

/// The first bytes of SHA-256 of `namespace:name`.
pub(crate) fn discriminator(namespace: &str, name: &str) -> Vec<u8> {
    Digest::of(format!("{namespace}:{name}")).as_bytes()[..WIDTH].to_vec()
}
