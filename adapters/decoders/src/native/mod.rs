//! The core programs. Each is a table of layouts, which [`Program`] reads.

mod associated_token_account;
mod compute_budget;
mod field;
mod layout;
mod lookup_table;
mod memo;
mod program;
mod system;
mod token;

use kb_sol_engine::Decoder;

use program::Program;

const PROGRAMS: [Program; 7] = [
    system::PROGRAM,
    token::SPL_TOKEN,
    token::TOKEN_2022,
    associated_token_account::PROGRAM,
    compute_budget::PROGRAM,
    memo::PROGRAM,
    lookup_table::PROGRAM,
];

pub(crate) fn decoders() -> Vec<Box<dyn Decoder>> {
    PROGRAMS.into_iter().map(|program| Box::new(program) as Box<dyn Decoder>).collect()
}
