//! Token-2022's own instructions, apart from the confidential ones.

use super::names::{ACCOUNT_STATES, EXTENSION_TYPES};
use super::{AMOUNT, CHECKED_TRANSFER, DECIMALS, MINT, ON_ACCOUNT, ON_MINT, OPTIONAL_KEY};
use crate::native::field::Field::{F64, I16, I64, Key, Named, Repeated, U8, U16, U64, ZeroableKey};
use crate::native::layout::{Arg, Layout, layout};

const EXTENSIONS: Arg = ("extension_types", Repeated(&Named(2, EXTENSION_TYPES)));
const BASIS_POINTS: Arg = ("transfer_fee_basis_points", U16);
const MAXIMUM_FEE: Arg = ("maximum_fee", U64);
const STATE: Arg = ("state", Named(1, ACCOUNT_STATES));
const RATE: Arg = ("rate", I16);
const MULTIPLIER: Arg = ("multiplier", F64);
const AUTHORITY: Arg = ("authority", ZeroableKey);
const HOOK: Arg = ("program_id", ZeroableKey);
const METADATA: Arg = ("metadata_address", ZeroableKey);
const GROUP: Arg = ("group_address", ZeroableKey);
const MEMBER: Arg = ("member_address", ZeroableKey);

const WITHDRAW: &[&str] = &["mint", "destination", "authority"];
const BURN: &[&str] = &["account", "mint", "burn_authority", "authority"];

pub(super) const LAYOUTS: &[Layout] = &[
    layout(&[21], "get_account_data_size", MINT, &[EXTENSIONS]),
    layout(&[25], "initialize_mint_close_authority", MINT, &[("close_authority", OPTIONAL_KEY)]),
    layout(
        &[26, 0],
        "initialize_transfer_fee_config",
        MINT,
        &[
            ("transfer_fee_config_authority", OPTIONAL_KEY),
            ("withdraw_withheld_authority", OPTIONAL_KEY),
            BASIS_POINTS,
            MAXIMUM_FEE,
        ],
    ),
    layout(&[26, 1], "transfer_checked_with_fee", CHECKED_TRANSFER, &[AMOUNT, DECIMALS, ("fee", U64)]),
    layout(&[26, 2], "withdraw_withheld_tokens_from_mint", WITHDRAW, &[]),
    layout(&[26, 3], "withdraw_withheld_tokens_from_accounts", WITHDRAW, &[("num_token_accounts", U8)]),
    layout(&[26, 4], "harvest_withheld_tokens_to_mint", MINT, &[]),
    layout(&[26, 5], "set_transfer_fee", ON_MINT, &[BASIS_POINTS, MAXIMUM_FEE]),
    layout(&[28, 0], "initialize_default_account_state", MINT, &[STATE]),
    layout(&[28, 1], "update_default_account_state", ON_MINT, &[STATE]),
    layout(&[29], "reallocate", &["account", "payer", "system_program", "authority"], &[EXTENSIONS]),
    layout(&[30, 0], "enable_required_transfer_memos", ON_ACCOUNT, &[]),
    layout(&[30, 1], "disable_required_transfer_memos", ON_ACCOUNT, &[]),
    layout(&[31], "create_native_mint", &["payer", "mint", "system_program"], &[]),
    layout(&[32], "initialize_non_transferable_mint", MINT, &[]),
    layout(&[33, 0], "initialize_interest_bearing_mint", MINT, &[("rate_authority", ZeroableKey), RATE]),
    layout(&[33, 1], "update_interest_rate", ON_MINT, &[RATE]),
    layout(&[34, 0], "enable_cpi_guard", ON_ACCOUNT, &[]),
    layout(&[34, 1], "disable_cpi_guard", ON_ACCOUNT, &[]),
    layout(&[35], "initialize_permanent_delegate", MINT, &[("delegate", Key)]),
    layout(&[36, 0], "initialize_transfer_hook", MINT, &[AUTHORITY, HOOK]),
    layout(&[36, 1], "update_transfer_hook", ON_MINT, &[HOOK]),
    layout(&[39, 0], "initialize_metadata_pointer", MINT, &[AUTHORITY, METADATA]),
    layout(&[39, 1], "update_metadata_pointer", ON_MINT, &[METADATA]),
    layout(&[40, 0], "initialize_group_pointer", MINT, &[AUTHORITY, GROUP]),
    layout(&[40, 1], "update_group_pointer", ON_MINT, &[GROUP]),
    layout(&[41, 0], "initialize_group_member_pointer", MINT, &[AUTHORITY, MEMBER]),
    layout(&[41, 1], "update_group_member_pointer", ON_MINT, &[MEMBER]),
    layout(&[43, 0], "initialize_scaled_ui_amount", MINT, &[AUTHORITY, MULTIPLIER]),
    layout(&[43, 1], "update_multiplier", ON_MINT, &[MULTIPLIER, ("effective_timestamp", I64)]),
    layout(&[44, 0], "initialize_pausable", MINT, &[("authority", Key)]),
    layout(&[44, 1], "pause", ON_MINT, &[]),
    layout(&[44, 2], "resume", ON_MINT, &[]),
    layout(&[46, 0], "initialize_permissioned_burn", MINT, &[("authority", Key)]),
    layout(&[46, 1], "permissioned_burn", BURN, &[AMOUNT]),
    layout(&[46, 2], "permissioned_burn_checked", BURN, &[AMOUNT, DECIMALS]),
];
