//! Swap venues. `programs/` declares each one, and the other modules are the logic that they share.

#[macro_use]
mod layout;

mod curve;
mod events;
mod failure;
mod movement;
mod multi_hop;
mod pools;
mod ports;
mod program;
mod programs;
mod route;
mod scope;
mod tokens;
mod transfer_fee;

use kb_sol_engine::internal::Venue;

pub(crate) use programs::raydium_amm_v4::ID as RAYDIUM_AMM_V4;

pub(crate) fn decoders() -> impl Iterator<Item = Box<dyn kb_sol_engine::Decoder>> {
    programs::ALL.iter().map(|program| Box::new(program) as Box<dyn kb_sol_engine::Decoder>)
}

/// The covered venues.
pub fn venues() -> Vec<Box<dyn Venue>> {
    programs::ALL.iter().map(|program| Box::new(program) as Box<dyn Venue>).collect()
}
