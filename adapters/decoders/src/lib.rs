//! Pure knowledge of Solana programs, behind the [`Decoder`] port.

mod anchor;
mod idl;
mod native;
mod payload;
mod venues;

use kb_sol_engine::Decoder;

pub use idl::{IdlDecoder, IdlError};
pub use venues::venues;

/// The decoders of the core programs and of the covered swap venues.
pub fn built_in() -> Vec<Box<dyn Decoder>> {
    native::decoders().into_iter().chain(venues::decoders()).collect()
}
