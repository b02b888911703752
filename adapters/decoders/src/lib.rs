//! Pure knowledge of Solana programs, behind the [`Decoder`] and [`Venue`](kb_sol_engine::materialize::Venue) ports.
//!
//! [`built_in`] and [`venues`] give what kb-sol covers, and [`IdlDecoder`] decodes any Anchor program. The rest is
//! for a venue of your own: [`PoolSwap`] reads an ordinary swap, and [`token_transfers`], [`token_held_by`] and
//! [`anchor_events`] give the parts of any other.

#[macro_use]
mod layout;

mod anchor;
mod idl;
mod native;
mod payload;
mod token_opcodes;
mod venues;

use kb_sol_engine::{Decoder, Pubkey};

pub use anchor::{anchor_discriminator, anchor_events};
pub use idl::{IdlDecoder, IdlError};
pub use venues::{PoolSwap, TokenTransfer, token_held_by, token_transfers, venues};

/// The decoders of the core programs and of the covered swap venues.
pub fn built_in() -> Vec<Box<dyn Decoder>> {
    native::decoders().chain(venues::decoders()).collect()
}

/// The name for people, such as `Pump.fun`, of a program that has a built-in decoder.
pub fn program_title(program: &Pubkey) -> Option<&'static str> {
    native::title(program).or_else(|| venues::title(program))
}
