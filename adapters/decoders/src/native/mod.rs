//! The core programs. Each is a table of instructions, which [`CoreProgram`] reads.

mod associated_token_account;
mod compute_budget;
mod instruction;
mod lookup_table;
mod memo;
mod program;
mod system;
mod token;

use kb_sol_engine::{Decoder, Pubkey};

use program::CoreProgram;
pub(crate) use token::{INITIALIZE_TOKEN_METADATA, UPDATE_TOKEN_METADATA_FIELD};

const PROGRAMS: [CoreProgram; 7] = [
    system::PROGRAM,
    token::SPL_TOKEN,
    token::TOKEN_2022,
    associated_token_account::PROGRAM,
    compute_budget::PROGRAM,
    memo::PROGRAM,
    lookup_table::PROGRAM,
];

pub(crate) fn decoders() -> impl Iterator<Item = Box<dyn Decoder>> {
    PROGRAMS.into_iter().map(|program| Box::new(program) as Box<dyn Decoder>)
}

pub(crate) fn title(id: &Pubkey) -> Option<&'static str> {
    PROGRAMS.iter().find(|program| program.ids.contains(id)).map(|program| program.title)
}
