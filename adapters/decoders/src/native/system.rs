//! The System program, whose data is bincode.

use kb_sol_engine::programs;

use super::instruction::{CoreInstruction, NO_ARGS, instruction};
use super::program::CoreProgram;

pub(super) const PROGRAM: CoreProgram = CoreProgram {
    name: "system",
    title: "System",
    version: "1",
    ids: &[programs::SYSTEM],
    discriminator_width: 4,
    tables: &[INSTRUCTIONS],
    batch_tag: None,
};

const INSTRUCTIONS: &[CoreInstruction] = &[
    instruction(
        &[0, 0, 0, 0],
        "create_account",
        &["source", "new_account"],
        fields! { lamports: U64, space: U64, owner: Key },
    ),
    instruction(&[1, 0, 0, 0], "assign", &["account"], fields! { owner: Key }),
    instruction(&[2, 0, 0, 0], "transfer", &["source", "destination"], fields! { lamports: U64 }),
    instruction(
        &[3, 0, 0, 0],
        "create_account_with_seed",
        &["source", "new_account", "base?"],
        fields! { base: Key, seed: Text(8), lamports: U64, space: U64, owner: Key },
    ),
    instruction(
        &[4, 0, 0, 0],
        "advance_nonce_account",
        &["nonce_account", "recent_blockhashes_sysvar", "authority?"],
        NO_ARGS,
    ),
    instruction(
        &[5, 0, 0, 0],
        "withdraw_nonce_account",
        &["nonce_account", "destination", "recent_blockhashes_sysvar", "rent_sysvar", "authority?"],
        fields! { lamports: U64 },
    ),
    instruction(
        &[6, 0, 0, 0],
        "initialize_nonce_account",
        &["nonce_account", "recent_blockhashes_sysvar", "rent_sysvar"],
        fields! { authority: Key },
    ),
    instruction(
        &[7, 0, 0, 0],
        "authorize_nonce_account",
        &["nonce_account", "authority?"],
        fields! { new_authority: Key },
    ),
    instruction(&[8, 0, 0, 0], "allocate", &["account"], fields! { space: U64 }),
    instruction(
        &[9, 0, 0, 0],
        "allocate_with_seed",
        &["account", "base"],
        fields! { base: Key, seed: Text(8), space: U64, owner: Key },
    ),
    instruction(
        &[10, 0, 0, 0],
        "assign_with_seed",
        &["account", "base"],
        fields! { base: Key, seed: Text(8), owner: Key },
    ),
    instruction(
        &[11, 0, 0, 0],
        "transfer_with_seed",
        &["source", "base", "destination"],
        fields! { lamports: U64, seed: Text(8), owner: Key },
    ),
    instruction(&[12, 0, 0, 0], "upgrade_nonce_account", &["nonce_account"], NO_ARGS),
    instruction(
        &[13, 0, 0, 0],
        "create_account_allow_prefund",
        &["new_account", "source?"],
        fields! { lamports: U64, space: U64, owner: Key },
    ),
];
