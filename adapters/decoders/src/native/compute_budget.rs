//! The Compute Budget program.

use kb_sol_engine::internal::programs;

use super::Program;
use super::field::Field::{U32, U64};
use super::layout::{Layout, layout};

pub(super) const PROGRAM: Program = Program {
    name: "compute_budget",
    version: "1",
    ids: &[programs::COMPUTE_BUDGET],
    discriminator_width: 1,
    tables: &[LAYOUTS],
    batch_tag: None,
};

const LAYOUTS: &[Layout] = &[
    // Retired, but in history.
    layout(&[0], "request_units", &[], &[("units", U32), ("additional_fee", U32)]),
    layout(&[1], "request_heap_frame", &[], &[("bytes", U32)]),
    layout(&[2], "set_compute_unit_limit", &[], &[("units", U32)]),
    layout(&[3], "set_compute_unit_price", &[], &[("micro_lamports", U64)]),
    layout(&[4], "set_loaded_accounts_data_size_limit", &[], &[("bytes", U32)]),
];
