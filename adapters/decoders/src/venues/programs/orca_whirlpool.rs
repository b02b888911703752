//! Orca's concentrated-liquidity pools.

use kb_sol_engine::Pubkey;

use crate::layout::{Layout, Type};
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("whirLbMiicVdio4qvUfM5KAg6Ct8VwpYzGff3uctyCc");
const VERSION: &str = "3";

const SWAP: SwapKind = SwapKind::Pools(&[pool_accounts(
    "whirlpool",
    ["token_owner_account_a", "token_vault_a", "token_vault_b", "token_owner_account_b"],
    Direction::EitherWay,
)]);
const TWO_HOPS: SwapKind = SwapKind::Pools(&[
    pool_accounts(
        "whirlpool_one",
        ["token_owner_account_one_a", "token_vault_one_a", "token_vault_one_b", "token_owner_account_one_b"],
        Direction::EitherWay,
    ),
    pool_accounts(
        "whirlpool_two",
        ["token_owner_account_two_a", "token_vault_two_a", "token_vault_two_b", "token_owner_account_two_b"],
        Direction::EitherWay,
    ),
]);
/// The intermediate token goes from vault to vault.
pub(super) const TWO_HOPS_V2: SwapKind = SwapKind::Pools(&[
    pool_accounts(
        "whirlpool_one",
        ["token_owner_account_input", "token_vault_one_input", BETWEEN[0], BETWEEN[1]],
        Direction::Fixed,
    ),
    pool_accounts(
        "whirlpool_two",
        [BETWEEN[0], BETWEEN[1], "token_vault_two_output", "token_owner_account_output"],
        Direction::Fixed,
    ),
]);
pub(super) const TWO_HOP_V2_ACCOUNTS: &str = "
    whirlpool_one whirlpool_two token_mint_input token_mint_intermediate token_mint_output token_program_input
    token_program_intermediate token_program_output token_owner_account_input token_vault_one_input
    token_vault_one_intermediate token_vault_two_intermediate token_vault_two_output token_owner_account_output
    token_authority";
const BETWEEN: [&str; 2] = ["token_vault_one_intermediate", "token_vault_two_intermediate"];

const fn pool_accounts(pool: &'static str, flow: [&'static str; 4], direction: Direction) -> PoolAccounts {
    PoolAccounts { pool, user: "token_authority", flow, direction }
}

pub(super) fn spec() -> VenueSpec {
    let tail = "token_owner_account_a token_vault_a token_owner_account_b token_vault_b tick_array_0
        tick_array_1 tick_array_2 oracle";
    let v2 =
        "token_program_a token_program_b memo_program token_authority whirlpool token_mint_a token_mint_b";
    let two_hops = "token_program token_authority whirlpool_one whirlpool_two token_owner_account_one_a
        token_vault_one_a token_owner_account_one_b token_vault_one_b token_owner_account_two_a
        token_vault_two_a token_owner_account_two_b token_vault_two_b";
    let ticks = "tick_array_one_0 tick_array_one_1 tick_array_one_2 tick_array_two_0 tick_array_two_1
        tick_array_two_2 oracle_one oracle_two";
    VenueSpec::anchor("orca_whirlpool", "Orca Whirlpool", VERSION, ID)
        .swap(
            "swap",
            &["token_program token_authority whirlpool", tail],
            Layout { appended: &[], ..ARGS },
            SWAP,
        )
        .swap("swap_v2", &[v2, tail], ARGS, SWAP)
        .swap("two_hop_swap", &[two_hops, ticks], Layout { appended: &[], ..TWO_HOP_ARGS }, TWO_HOPS)
        .swap("two_hop_swap_v2", &[TWO_HOP_V2_ACCOUNTS, ticks, "memo_program"], TWO_HOP_ARGS, TWO_HOPS_V2)
        .event("Traded", TRADED, Some(report))
        .others(OTHERS)
}

fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    Some(ReportedAmounts {
        withheld: Some([event.number("input_transfer_fee")?, event.number("output_transfer_fee")?]),
        is_reversed: Some(!event.flag("a_to_b")?),
        fees: Some(Fees::of(event, ["lp_fee", "protocol_fee", ""], true)),
        ..ReportedAmounts::of(event, "input_amount", "output_amount")?
    })
}

/// Which of the remaining accounts serve a transfer hook.
const ACCOUNT_SLICES: Type = list_of! { accounts_type: U8, length: U8 };
const ARGS: Layout = fields! {
    amount: U64, other_amount_threshold: U64, sqrt_price_limit: U128, amount_specified_is_input: Bool,
    a_to_b: Bool;
    remaining_accounts_info: optional(&ACCOUNT_SLICES)
};
pub(super) const TWO_HOP_ARGS: Layout = fields! {
    amount: U64, other_amount_threshold: U64, amount_specified_is_input: Bool, a_to_b_one: Bool,
    a_to_b_two: Bool, sqrt_price_limit_one: U128, sqrt_price_limit_two: U128;
    remaining_accounts_info: optional(&ACCOUNT_SLICES)
};
const TRADED: Layout = fields! {
    whirlpool: Key, a_to_b: Bool, pre_sqrt_price: U128, post_sqrt_price: U128, input_amount: U64,
    output_amount: U64, input_transfer_fee: U64, output_transfer_fee: U64, lp_fee: U64, protocol_fee: U64
};

const OTHERS: &str = "
    admin_increase_liquidity close_bundled_position close_position close_position_with_token_extensions
    collect_fees collect_fees_v2 collect_protocol_fees collect_protocol_fees_v2 collect_reward
    collect_reward_v2 decrease_liquidity decrease_liquidity_v2 delete_position_bundle delete_token_badge
    increase_liquidity increase_liquidity_by_token_amounts_v2 increase_liquidity_v2
    initialize_adaptive_fee_tier initialize_config initialize_config_extension initialize_dynamic_tick_array
    initialize_fee_tier initialize_pool initialize_pool_v2 initialize_pool_with_adaptive_fee
    initialize_position_bundle initialize_position_bundle_with_metadata initialize_reward
    initialize_reward_v2 initialize_tick_array initialize_token_badge lock_position
    migrate_repurpose_reward_authority_space open_bundled_position open_position open_position_with_metadata
    open_position_with_token_extensions reposition_liquidity_v2 reset_position_range
    set_adaptive_fee_constants set_collect_protocol_fees_authority set_config_extension_authority
    set_config_feature_flag set_default_base_fee_rate set_default_fee_rate set_default_protocol_fee_rate
    set_delegated_fee_authority set_fee_authority set_fee_rate set_fee_rate_by_delegated_fee_authority
    set_initialize_pool_authority set_preset_adaptive_fee_constants set_protocol_fee_rate
    set_reward_authority set_reward_authority_by_super_authority set_reward_emissions
    set_reward_emissions_super_authority set_reward_emissions_v2 set_token_badge_attribute
    set_token_badge_authority transfer_locked_position update_fees_and_rewards";
