//! Token-2022's confidential extensions.
//!
//! Ciphertexts and proof offsets are left as trailing bytes. Which proof accounts follow depends on those
//! offsets, so only the accounts before them have names.

use super::accounts::{MINT, ON_ACCOUNT, ON_ACCOUNT_OF_MINT, ON_MINT};
use crate::native::instruction::{CoreInstruction, NO_ARGS, instruction};

const ACCOUNT_AND_MINT: &[&str] = &["account", "mint"];
const TRANSFER: &[&str] = &["source", "mint", "destination"];
const WITHDRAW: &[&str] = &["mint", "destination"];

pub(super) const INSTRUCTIONS: &[CoreInstruction] = &[
    instruction(&[27, 0], "initialize_confidential_transfer_mint", MINT, NO_ARGS),
    instruction(&[27, 1], "update_confidential_transfer_mint", ON_MINT, NO_ARGS),
    instruction(&[27, 2], "configure_confidential_account", ACCOUNT_AND_MINT, NO_ARGS),
    instruction(&[27, 3], "approve_confidential_account", ON_ACCOUNT_OF_MINT, NO_ARGS),
    instruction(&[27, 4], "empty_confidential_account", &["account"], NO_ARGS),
    instruction(&[27, 5], "confidential_deposit", ON_ACCOUNT_OF_MINT, fields! { amount: U64, decimals: U8 }),
    instruction(&[27, 6], "confidential_withdraw", ACCOUNT_AND_MINT, fields! { amount: U64, decimals: U8 }),
    instruction(&[27, 7], "confidential_transfer", TRANSFER, NO_ARGS),
    instruction(&[27, 8], "apply_pending_confidential_balance", ON_ACCOUNT, NO_ARGS),
    instruction(&[27, 9], "enable_confidential_credits", ON_ACCOUNT, NO_ARGS),
    instruction(&[27, 10], "disable_confidential_credits", ON_ACCOUNT, NO_ARGS),
    instruction(&[27, 11], "enable_non_confidential_credits", ON_ACCOUNT, NO_ARGS),
    instruction(&[27, 12], "disable_non_confidential_credits", ON_ACCOUNT, NO_ARGS),
    instruction(&[27, 13], "confidential_transfer_with_fee", TRANSFER, NO_ARGS),
    instruction(
        &[27, 14],
        "configure_confidential_account_with_registry",
        &["account", "mint", "registry", "payer?", "system_program?"],
        NO_ARGS,
    ),
    instruction(&[37, 0], "initialize_confidential_transfer_fee_config", MINT, NO_ARGS),
    instruction(&[37, 1], "withdraw_confidential_withheld_tokens_from_mint", WITHDRAW, NO_ARGS),
    instruction(&[37, 2], "withdraw_confidential_withheld_tokens_from_accounts", WITHDRAW, NO_ARGS),
    instruction(&[37, 3], "harvest_confidential_withheld_tokens_to_mint", MINT, NO_ARGS),
    instruction(&[37, 4], "enable_confidential_harvest_to_mint", ON_MINT, NO_ARGS),
    instruction(&[37, 5], "disable_confidential_harvest_to_mint", ON_MINT, NO_ARGS),
    instruction(&[42, 0], "initialize_confidential_mint_burn", MINT, NO_ARGS),
    instruction(&[42, 1], "rotate_confidential_supply_el_gamal_pubkey", MINT, NO_ARGS),
    instruction(&[42, 2], "update_confidential_decryptable_supply", ON_MINT, NO_ARGS),
    instruction(&[42, 3], "confidential_mint", ACCOUNT_AND_MINT, NO_ARGS),
    instruction(&[42, 4], "confidential_burn", ACCOUNT_AND_MINT, NO_ARGS),
    instruction(&[42, 5], "apply_pending_confidential_burn", ON_MINT, NO_ARGS),
    instruction(&[46, 3], "permissioned_confidential_burn", ACCOUNT_AND_MINT, NO_ARGS),
];
