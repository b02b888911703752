//! Anchor's discriminators, for the venues and for IDLs alike.

use kb_sol_engine::Digest;

/// In bytes.
pub(crate) const WIDTH: usize = 8;

/// Starts the call to itself by which `emit_cpi!` puts an event beyond the reach of log truncation. It is the
/// discriminator of `anchor:event`, reversed.
pub(crate) const EVENT_INSTRUCTION: [u8; WIDTH] = 0x1d9a_cb51_2ea5_45e4_u64.to_le_bytes();

/// The first bytes of SHA-256 of `namespace:name`.
pub(crate) fn discriminator(namespace: &str, name: &str) -> Vec<u8> {
    Digest::of(format!("{namespace}:{name}")).as_bytes()[..WIDTH].to_vec()
}
