//! The System program, whose data is bincode.

use kb_sol_engine::internal::programs;

use super::Program;
use super::field::Field::{Key, Text, U64};
use super::layout::{Arg, Layout, layout};

pub(super) const PROGRAM: Program = Program {
    name: "system",
    version: "1",
    ids: &[programs::SYSTEM],
    discriminator_width: 4,
    tables: &[LAYOUTS],
    batch_tag: None,
};

const LAMPORTS: Arg = ("lamports", U64);
const SPACE: Arg = ("space", U64);
const OWNER: Arg = ("owner", Key);
const BASE: Arg = ("base", Key);
const SEED: Arg = ("seed", Text(8));

const LAYOUTS: &[Layout] = &[
    layout(&[0, 0, 0, 0], "create_account", &["source", "new_account"], &[LAMPORTS, SPACE, OWNER]),
    layout(&[1, 0, 0, 0], "assign", &["account"], &[OWNER]),
    layout(&[2, 0, 0, 0], "transfer", &["source", "destination"], &[LAMPORTS]),
    layout(
        &[3, 0, 0, 0],
        "create_account_with_seed",
        &["source", "new_account", "base?"],
        &[BASE, SEED, LAMPORTS, SPACE, OWNER],
    ),
    layout(
        &[4, 0, 0, 0],
        "advance_nonce_account",
        &["nonce_account", "recent_blockhashes_sysvar", "authority?"],
        &[],
    ),
    layout(
        &[5, 0, 0, 0],
        "withdraw_nonce_account",
        &["nonce_account", "destination", "recent_blockhashes_sysvar", "rent_sysvar", "authority?"],
        &[LAMPORTS],
    ),
    layout(
        &[6, 0, 0, 0],
        "initialize_nonce_account",
        &["nonce_account", "recent_blockhashes_sysvar", "rent_sysvar"],
        &[("authority", Key)],
    ),
    layout(
        &[7, 0, 0, 0],
        "authorize_nonce_account",
        &["nonce_account", "authority?"],
        &[("new_authority", Key)],
    ),
    layout(&[8, 0, 0, 0], "allocate", &["account"], &[SPACE]),
    layout(&[9, 0, 0, 0], "allocate_with_seed", &["account", "base"], &[BASE, SEED, SPACE, OWNER]),
    layout(&[10, 0, 0, 0], "assign_with_seed", &["account", "base"], &[BASE, SEED, OWNER]),
    layout(
        &[11, 0, 0, 0],
        "transfer_with_seed",
        &["source", "base", "destination"],
        &[LAMPORTS, SEED, OWNER],
    ),
    layout(&[12, 0, 0, 0], "upgrade_nonce_account", &["nonce_account"], &[]),
    layout(
        &[13, 0, 0, 0],
        "create_account_allow_prefund",
        &["new_account", "source?"],
        &[LAMPORTS, SPACE, OWNER],
    ),
];
