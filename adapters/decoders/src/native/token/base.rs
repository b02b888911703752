//! The instructions that both token programs have. A multisig's signers follow the named accounts.

use super::accounts::{CHECKED_TRANSFER, MINT, ON_ACCOUNT_OF_MINT};
use super::names::AUTHORITY_TYPES;
use crate::layout::Layout;
use crate::native::instruction::{CoreInstruction, NO_ARGS, instruction};

const NEW_MINT: Layout = fields! { decimals: U8, mint_authority: Key, freeze_authority: optional(&Key) };
const TRANSFER: &[&str] = &["source", "destination", "authority"];
const MINT_TO: &[&str] = &["mint", "account", "authority"];

pub(super) const SHARED: &[CoreInstruction] = &[
    instruction(&[0], "initialize_mint", &["mint", "rent_sysvar"], NEW_MINT),
    instruction(&[1], "initialize_account", &["account", "mint", "owner", "rent_sysvar"], NO_ARGS),
    instruction(&[2], "initialize_multisig", &["multisig", "rent_sysvar"], fields! { m: U8 }),
    instruction(&[3], "transfer", TRANSFER, fields! { amount: U64 }),
    instruction(&[4], "approve", &["source", "delegate", "authority"], fields! { amount: U64 }),
    instruction(&[5], "revoke", &["source", "authority"], NO_ARGS),
    instruction(
        &[6],
        "set_authority",
        &["account", "authority"],
        fields! { authority_type: Named(1, AUTHORITY_TYPES), new_authority: optional(&Key) },
    ),
    instruction(&[7], "mint_to", MINT_TO, fields! { amount: U64 }),
    instruction(&[8], "burn", ON_ACCOUNT_OF_MINT, fields! { amount: U64 }),
    instruction(&[9], "close_account", &["account", "destination", "authority"], NO_ARGS),
    instruction(&[10], "freeze_account", ON_ACCOUNT_OF_MINT, NO_ARGS),
    instruction(&[11], "thaw_account", ON_ACCOUNT_OF_MINT, NO_ARGS),
    instruction(&[12], "transfer_checked", CHECKED_TRANSFER, fields! { amount: U64, decimals: U8 }),
    instruction(
        &[13],
        "approve_checked",
        &["source", "mint", "delegate", "authority"],
        fields! { amount: U64, decimals: U8 },
    ),
    instruction(&[14], "mint_to_checked", MINT_TO, fields! { amount: U64, decimals: U8 }),
    instruction(&[15], "burn_checked", ON_ACCOUNT_OF_MINT, fields! { amount: U64, decimals: U8 }),
    instruction(&[16], "initialize_account2", &["account", "mint", "rent_sysvar"], fields! { owner: Key }),
    instruction(&[17], "sync_native", &["account", "rent_sysvar?"], NO_ARGS),
    instruction(&[18], "initialize_account3", &["account", "mint"], fields! { owner: Key }),
    instruction(&[19], "initialize_multisig2", &["multisig"], fields! { m: U8 }),
    instruction(&[20], "initialize_mint2", MINT, NEW_MINT),
    instruction(&[22], "initialize_immutable_owner", &["account"], NO_ARGS),
    instruction(&[23], "amount_to_ui_amount", MINT, fields! { amount: U64 }),
    instruction(&[24], "ui_amount_to_amount", MINT, fields! { ui_amount: RemainingText }),
    instruction(&[38], "withdraw_excess_lamports", TRANSFER, NO_ARGS),
    instruction(&[45], "unwrap_lamports", TRANSFER, fields! { amount: optional(&U64) }),
];

/// It ignores the extension types that Token-2022 reads here.
pub(super) const SPL_TOKEN_ONLY: &[CoreInstruction] =
    &[instruction(&[21], "get_account_data_size", MINT, NO_ARGS)];
