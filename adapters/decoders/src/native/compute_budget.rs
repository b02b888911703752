//! The Compute Budget program.

use kb_sol_engine::programs;

use super::instruction::{CoreInstruction, instruction};
use super::program::CoreProgram;

pub(super) const PROGRAM: CoreProgram = CoreProgram {
    name: "compute_budget",
    title: "Compute Budget",
    version: "1",
    ids: &[programs::COMPUTE_BUDGET],
    discriminator_width: 1,
    tables: &[INSTRUCTIONS],
    batch_tag: None,
};

const INSTRUCTIONS: &[CoreInstruction] = &[
    // Retired, but in history.
    instruction(&[0], "request_units", &[], fields! { units: U32, additional_fee: U32 }),
    instruction(&[1], "request_heap_frame", &[], fields! { bytes: U32 }),
    instruction(&[2], "set_compute_unit_limit", &[], fields! { units: U32 }),
    instruction(&[3], "set_compute_unit_price", &[], fields! { micro_lamports: U64 }),
    instruction(&[4], "set_loaded_accounts_data_size_limit", &[], fields! { bytes: U32 }),
];
