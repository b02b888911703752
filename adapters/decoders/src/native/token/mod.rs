//! SPL Token, and Token-2022, which extends it.

mod accounts;
mod base;
mod confidential;
mod extensions;
mod interfaces;
mod names;

use kb_sol_engine::programs;
use kb_sol_engine::token::opcodes::BATCH;

use super::program::CoreProgram;

pub(crate) use interfaces::{INITIALIZE_TOKEN_METADATA, UPDATE_TOKEN_METADATA_FIELD};

pub(super) const SPL_TOKEN: CoreProgram = CoreProgram {
    name: "spl_token",
    title: "SPL Token",
    version: "1",
    ids: &[programs::SPL_TOKEN],
    discriminator_width: 1,
    tables: &[base::SHARED, base::SPL_TOKEN_ONLY],
    batch_tag: Some(BATCH),
};

pub(super) const TOKEN_2022: CoreProgram = CoreProgram {
    name: "token_2022",
    title: "Token-2022",
    version: "1",
    ids: &[programs::TOKEN_2022],
    // An extension's tag is longer, but after any other instruction's first byte come its arguments.
    discriminator_width: 1,
    tables: &[base::SHARED, extensions::INSTRUCTIONS, interfaces::INSTRUCTIONS, confidential::INSTRUCTIONS],
    batch_tag: Some(BATCH),
};
