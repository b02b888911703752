//! Pure knowledge of Solana programs, behind the [`Decoder`] and [`Venue`](kb_sol_engine::materialize::Venue) ports.
//!
//! [`pipeline`] has all that kb-sol covers, and [`IdlDecoder`] decodes any Anchor program.
//! For a venue of your own, [`PoolSwap`] reads an ordinary swap, and [`token_transfers`], [`token_held_by`] and
//! [`anchor_events`] give the parts of any other.

#[macro_use]
mod layout;

mod anchor;
mod datasets;
mod error_names;
mod idl;
mod native;
mod payload;
mod venues;

use kb_sol_engine::store::Storage;
use kb_sol_engine::{Decoder, Pipeline, Pubkey, StoreError, read};

pub use anchor::{anchor_discriminator, anchor_events};
pub use datasets::with_datasets;
pub use idl::{IdlDecoder, IdlError};
pub use venues::{PoolSwap, TokenTransfer, TransferInference, token_held_by, token_transfers, venues};

/// The decoders of the core programs and of the covered swap venues.
pub fn built_in() -> Vec<Box<dyn Decoder>> {
    native::decoders().chain(venues::decoders()).collect()
}

/// A pipeline with every built-in decoder, venue and dataset, and with inference for the other programs.
pub fn pipeline() -> Pipeline {
    let with_venues = Pipeline::new().with_decoders(built_in()).with_venues(venues());
    with_datasets(with_venues.with_inference(TransferInference))
}

/// Adds a decoder for each IDL that the store keeps. The work of one that cannot be read stays queued.
pub fn with_stored_idls(pipeline: Pipeline, storage: &dyn Storage) -> Result<Pipeline, StoreError> {
    let idls = read::idls(storage)?;
    let decoders = idls.iter().filter_map(|(program, text)| IdlDecoder::from_json(text, Some(*program)).ok());
    Ok(pipeline.with_decoders(decoders.map(|decoder| Box::new(decoder) as Box<dyn Decoder>)))
}

/// The name for people, such as `Pump.fun`, of a program that has a built-in decoder.
pub fn program_title(program: &Pubkey) -> Option<&'static str> {
    native::title(program).or_else(|| venues::title(program))
}
