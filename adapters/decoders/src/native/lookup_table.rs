//! The Address Lookup Table program, whose data is bincode.

use kb_sol_engine::internal::programs;

use super::Program;
use super::field::Field::{Keys, U8, U64};
use super::layout::{Layout, layout};

pub(super) const PROGRAM: Program = Program {
    name: "address_lookup_table",
    version: "1",
    ids: &[programs::LOOKUP_TABLE],
    discriminator_width: 4,
    tables: &[LAYOUTS],
    batch_tag: None,
};

const LAYOUTS: &[Layout] = &[
    layout(
        &[0, 0, 0, 0],
        "create_lookup_table",
        &["table", "authority", "payer", "system_program"],
        &[("recent_slot", U64), ("bump_seed", U8)],
    ),
    layout(&[1, 0, 0, 0], "freeze_lookup_table", &["table", "authority"], &[]),
    layout(
        &[2, 0, 0, 0],
        "extend_lookup_table",
        &["table", "authority", "payer?", "system_program?"],
        &[("new_addresses", Keys)],
    ),
    layout(&[3, 0, 0, 0], "deactivate_lookup_table", &["table", "authority"], &[]),
    layout(&[4, 0, 0, 0], "close_lookup_table", &["table", "authority", "recipient"], &[]),
];
