//! The core programs.

use kb_sol_engine::Decoder;

pub(crate) fn decoders() -> Vec<Box<dyn Decoder>> {
    Vec::new()
}
