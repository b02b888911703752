//! Swap venues. `programs/` declares each one, and the other modules are the logic that they share.

mod context;
mod curve;
mod custom;
mod decoder;
mod error;
mod events;
mod exchange;
mod fees;
mod inference;
mod multi_hop;
mod order_book;
mod pools;
mod programs;
mod purpose;
mod record;
mod request;
mod reserves;
mod rfq;
mod route;
mod spec;
mod swap_kind;
mod venue;

use kb_sol_engine::materialize::Venue;
use kb_sol_engine::{Decoder, Pubkey};

pub(crate) use context::calls_under;
pub use custom::{PoolSwap, TokenTransfer, token_held_by, token_transfers};
pub use inference::TransferInference;
pub(crate) use programs::raydium_amm_v4::ID as RAYDIUM_AMM_V4;

/// The covered venues.
pub fn venues() -> Vec<Box<dyn Venue>> {
    programs::ALL.iter().map(|spec| Box::new(spec) as Box<dyn Venue>).collect()
}

pub(crate) fn decoders() -> impl Iterator<Item = Box<dyn Decoder>> {
    programs::ALL.iter().map(|spec| Box::new(spec) as Box<dyn Decoder>)
}

pub(crate) fn title(id: &Pubkey) -> Option<&'static str> {
    programs::ALL.iter().find(|spec| spec.id == *id).map(|spec| spec.title)
}

pub(crate) fn program_of(surface: &str) -> Option<Pubkey> {
    programs::ALL.iter().find(|spec| spec.surface == surface).map(|spec| spec.id)
}
