//! The instructions that both token programs have. A multisig's signers follow the named accounts.

use super::names::AUTHORITY_TYPES;
use super::{AMOUNT, CHECKED_TRANSFER, DECIMALS, MINT, ON_ACCOUNT_OF_MINT, OPTIONAL_KEY};
use crate::native::field::Field::{Key, Named, Optional, RemainingText, U8, U64};
use crate::native::layout::{Arg, Layout, layout};

const NEW_MINT: &[Arg] = &[DECIMALS, ("mint_authority", Key), ("freeze_authority", OPTIONAL_KEY)];
const TRANSFER: &[&str] = &["source", "destination", "authority"];
const MINT_TO: &[&str] = &["mint", "account", "authority"];

pub(super) const SHARED: &[Layout] = &[
    layout(&[0], "initialize_mint", &["mint", "rent_sysvar"], NEW_MINT),
    layout(&[1], "initialize_account", &["account", "mint", "owner", "rent_sysvar"], &[]),
    layout(&[2], "initialize_multisig", &["multisig", "rent_sysvar"], &[("m", U8)]),
    layout(&[3], "transfer", TRANSFER, &[AMOUNT]),
    layout(&[4], "approve", &["source", "delegate", "authority"], &[AMOUNT]),
    layout(&[5], "revoke", &["source", "authority"], &[]),
    layout(
        &[6],
        "set_authority",
        &["account", "authority"],
        &[("authority_type", Named(1, AUTHORITY_TYPES)), ("new_authority", OPTIONAL_KEY)],
    ),
    layout(&[7], "mint_to", MINT_TO, &[AMOUNT]),
    layout(&[8], "burn", ON_ACCOUNT_OF_MINT, &[AMOUNT]),
    layout(&[9], "close_account", &["account", "destination", "authority"], &[]),
    layout(&[10], "freeze_account", ON_ACCOUNT_OF_MINT, &[]),
    layout(&[11], "thaw_account", ON_ACCOUNT_OF_MINT, &[]),
    layout(&[12], "transfer_checked", CHECKED_TRANSFER, &[AMOUNT, DECIMALS]),
    layout(&[13], "approve_checked", &["source", "mint", "delegate", "authority"], &[AMOUNT, DECIMALS]),
    layout(&[14], "mint_to_checked", MINT_TO, &[AMOUNT, DECIMALS]),
    layout(&[15], "burn_checked", ON_ACCOUNT_OF_MINT, &[AMOUNT, DECIMALS]),
    layout(&[16], "initialize_account2", &["account", "mint", "rent_sysvar"], &[("owner", Key)]),
    layout(&[17], "sync_native", &["account", "rent_sysvar?"], &[]),
    layout(&[18], "initialize_account3", &["account", "mint"], &[("owner", Key)]),
    layout(&[19], "initialize_multisig2", &["multisig"], &[("m", U8)]),
    layout(&[20], "initialize_mint2", MINT, NEW_MINT),
    layout(&[22], "initialize_immutable_owner", &["account"], &[]),
    layout(&[23], "amount_to_ui_amount", MINT, &[AMOUNT]),
    layout(&[24], "ui_amount_to_amount", MINT, &[("ui_amount", RemainingText)]),
    layout(&[38], "withdraw_excess_lamports", TRANSFER, &[]),
    layout(&[45], "unwrap_lamports", TRANSFER, &[("amount", Optional(&U64))]),
];

/// It ignores the extension types that Token-2022 reads here.
pub(super) const SPL_TOKEN_ONLY: &[Layout] = &[layout(&[21], "get_account_data_size", MINT, &[])];
