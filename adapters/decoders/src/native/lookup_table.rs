//! The Address Lookup Table program, whose data is bincode.

use kb_sol_engine::programs;

use super::instruction::{CoreInstruction, NO_ARGS, instruction};
use super::program::CoreProgram;

pub(super) const PROGRAM: CoreProgram = CoreProgram {
    name: "address_lookup_table",
    title: "Address Lookup Table",
    version: "1",
    ids: &[programs::LOOKUP_TABLE],
    discriminator_width: 4,
    tables: &[INSTRUCTIONS],
    batch_tag: None,
};

const INSTRUCTIONS: &[CoreInstruction] = &[
    instruction(
        &[0, 0, 0, 0],
        "create_lookup_table",
        &["table", "authority", "payer", "system_program"],
        fields! { recent_slot: U64, bump_seed: U8 },
    ),
    instruction(&[1, 0, 0, 0], "freeze_lookup_table", &["table", "authority"], NO_ARGS),
    instruction(
        &[2, 0, 0, 0],
        "extend_lookup_table",
        &["table", "authority", "payer?", "system_program?"],
        fields! { new_addresses: List(8, Static(&Key)) },
    ),
    instruction(&[3, 0, 0, 0], "deactivate_lookup_table", &["table", "authority"], NO_ARGS),
    instruction(&[4, 0, 0, 0], "close_lookup_table", &["table", "authority", "recipient"], NO_ARGS),
];
