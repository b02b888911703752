//! The Associated Token Account program.

use kb_sol_engine::Pubkey;

use super::instruction::{CoreInstruction, NO_ARGS, instruction};
use super::program::CoreProgram;

pub(super) const PROGRAM: CoreProgram = CoreProgram {
    name: "associated_token_account",
    title: "Associated Token Account",
    version: "1",
    ids: &[Pubkey::constant("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL")],
    discriminator_width: 1,
    tables: &[INSTRUCTIONS],
    batch_tag: None,
};

const CREATE: &[&str] =
    &["payer", "account", "owner", "mint", "system_program", "token_program", "rent_sysvar?"];
const RECOVER: &[&str] = &[
    "nested_account",
    "nested_mint",
    "destination",
    "owner_account",
    "owner_mint",
    "owner",
    "token_program",
];

const INSTRUCTIONS: &[CoreInstruction] = &[
    // The first release had one instruction, and no tag.
    instruction(&[], "create", CREATE, NO_ARGS),
    instruction(&[0], "create", CREATE, NO_ARGS),
    instruction(&[1], "create_idempotent", CREATE, NO_ARGS),
    instruction(&[2], "recover_nested", RECOVER, NO_ARGS),
];
