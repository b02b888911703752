//! Token-2022's own instructions, apart from the confidential ones.

use super::accounts::{CHECKED_TRANSFER, MINT, ON_ACCOUNT, ON_MINT};
use super::names::{ACCOUNT_STATES, EXTENSION_TYPES};
use crate::layout::Type;
use crate::native::instruction::{CoreInstruction, NO_ARGS, instruction};

const EXTENSIONS: Type = Type::Repeated(&Type::Named(2, EXTENSION_TYPES));

const WITHDRAW: &[&str] = &["mint", "destination", "authority"];
const BURN: &[&str] = &["account", "mint", "burn_authority", "authority"];

pub(super) const INSTRUCTIONS: &[CoreInstruction] = &[
    instruction(&[21], "get_account_data_size", MINT, fields! { extension_types: EXTENSIONS }),
    instruction(&[25], "initialize_mint_close_authority", MINT, fields! { close_authority: optional(&Key) }),
    instruction(
        &[26, 0],
        "initialize_transfer_fee_config",
        MINT,
        fields! {
            transfer_fee_config_authority: optional(&Key), withdraw_withheld_authority: optional(&Key),
            transfer_fee_basis_points: U16, maximum_fee: U64
        },
    ),
    instruction(
        &[26, 1],
        "transfer_checked_with_fee",
        CHECKED_TRANSFER,
        fields! { amount: U64, decimals: U8, fee: U64 },
    ),
    instruction(&[26, 2], "withdraw_withheld_tokens_from_mint", WITHDRAW, NO_ARGS),
    instruction(
        &[26, 3],
        "withdraw_withheld_tokens_from_accounts",
        WITHDRAW,
        fields! { num_token_accounts: U8 },
    ),
    instruction(&[26, 4], "harvest_withheld_tokens_to_mint", MINT, NO_ARGS),
    instruction(
        &[26, 5],
        "set_transfer_fee",
        ON_MINT,
        fields! { transfer_fee_basis_points: U16, maximum_fee: U64 },
    ),
    instruction(
        &[28, 0],
        "initialize_default_account_state",
        MINT,
        fields! { state: Named(1, ACCOUNT_STATES) },
    ),
    instruction(
        &[28, 1],
        "update_default_account_state",
        ON_MINT,
        fields! { state: Named(1, ACCOUNT_STATES) },
    ),
    instruction(
        &[29],
        "reallocate",
        &["account", "payer", "system_program", "authority"],
        fields! { extension_types: EXTENSIONS },
    ),
    instruction(&[30, 0], "enable_required_transfer_memos", ON_ACCOUNT, NO_ARGS),
    instruction(&[30, 1], "disable_required_transfer_memos", ON_ACCOUNT, NO_ARGS),
    instruction(&[31], "create_native_mint", &["payer", "mint", "system_program"], NO_ARGS),
    instruction(&[32], "initialize_non_transferable_mint", MINT, NO_ARGS),
    instruction(
        &[33, 0],
        "initialize_interest_bearing_mint",
        MINT,
        fields! { rate_authority: ZeroableKey, rate: I16 },
    ),
    instruction(&[33, 1], "update_interest_rate", ON_MINT, fields! { rate: I16 }),
    instruction(&[34, 0], "enable_cpi_guard", ON_ACCOUNT, NO_ARGS),
    instruction(&[34, 1], "disable_cpi_guard", ON_ACCOUNT, NO_ARGS),
    instruction(&[35], "initialize_permanent_delegate", MINT, fields! { delegate: Key }),
    instruction(
        &[36, 0],
        "initialize_transfer_hook",
        MINT,
        fields! { authority: ZeroableKey, program_id: ZeroableKey },
    ),
    instruction(&[36, 1], "update_transfer_hook", ON_MINT, fields! { program_id: ZeroableKey }),
    instruction(
        &[39, 0],
        "initialize_metadata_pointer",
        MINT,
        fields! { authority: ZeroableKey, metadata_address: ZeroableKey },
    ),
    instruction(&[39, 1], "update_metadata_pointer", ON_MINT, fields! { metadata_address: ZeroableKey }),
    instruction(
        &[40, 0],
        "initialize_group_pointer",
        MINT,
        fields! { authority: ZeroableKey, group_address: ZeroableKey },
    ),
    instruction(&[40, 1], "update_group_pointer", ON_MINT, fields! { group_address: ZeroableKey }),
    instruction(
        &[41, 0],
        "initialize_group_member_pointer",
        MINT,
        fields! { authority: ZeroableKey, member_address: ZeroableKey },
    ),
    instruction(&[41, 1], "update_group_member_pointer", ON_MINT, fields! { member_address: ZeroableKey }),
    instruction(
        &[43, 0],
        "initialize_scaled_ui_amount",
        MINT,
        fields! { authority: ZeroableKey, multiplier: F64 },
    ),
    instruction(
        &[43, 1],
        "update_multiplier",
        ON_MINT,
        fields! { multiplier: F64, effective_timestamp: I64 },
    ),
    instruction(&[44, 0], "initialize_pausable", MINT, fields! { authority: Key }),
    instruction(&[44, 1], "pause", ON_MINT, NO_ARGS),
    instruction(&[44, 2], "resume", ON_MINT, NO_ARGS),
    instruction(&[46, 0], "initialize_permissioned_burn", MINT, fields! { authority: Key }),
    instruction(&[46, 1], "permissioned_burn", BURN, fields! { amount: U64 }),
    instruction(&[46, 2], "permissioned_burn_checked", BURN, fields! { amount: U64, decimals: U8 }),
];
