//! The Associated Token Account program.

use kb_sol_engine::Pubkey;

use super::Program;
use super::layout::{Layout, layout};

pub(super) const PROGRAM: Program = Program {
    name: "associated_token_account",
    version: "1",
    ids: &[Pubkey::constant("ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL")],
    discriminator_width: 1,
    tables: &[LAYOUTS],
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

const LAYOUTS: &[Layout] = &[
    // The first release had one instruction, and no tag.
    layout(&[], "create", CREATE, &[]),
    layout(&[0], "create", CREATE, &[]),
    layout(&[1], "create_idempotent", CREATE, &[]),
    layout(&[2], "recover_nested", RECOVER, &[]),
];
