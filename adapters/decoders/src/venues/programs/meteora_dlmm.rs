//! Meteora's pools with liquidity in price bins.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("LBUZKhRxPF3XUpBCjp4YzTKgLccjZhTSDM9YuVaPwxo");
const VERSION: &str = "3";

const SWAP: SwapKind = SwapKind::Pools(&[PoolAccounts {
    pool: "lb_pair",
    user: "user",
    flow: ["user_token_in", "reserve_x", "reserve_y", "user_token_out"],
    direction: Direction::EitherVault,
}]);

pub(super) fn spec() -> VenueSpec {
    let head =
        "lb_pair bin_array_bitmap_extension reserve_x reserve_y user_token_in user_token_out token_x_mint
        token_y_mint oracle host_fee_in user token_x_program token_y_program";
    let (v1, v2) = ([head, "event_authority program"], [head, "memo_program event_authority program"]);
    let exact_in = fields! { amount_in: U64, min_amount_out: U64 };
    let exact_out = fields! { max_in_amount: U64, out_amount: U64 };
    let by_impact = fields! { amount_in: U64, active_id: optional(&I32), max_price_impact_bps: U16 };
    let with_hooks = |args| Layout { appended: HOOK_ACCOUNTS.required, ..args };
    VenueSpec::anchor("meteora_dlmm", "Meteora DLMM", VERSION, ID)
        .swap("swap", &v1, exact_in, SWAP)
        .swap("swap2", &v2, with_hooks(exact_in), SWAP)
        .swap("swap_exact_out", &v1, exact_out, SWAP)
        .swap("swap_exact_out2", &v2, with_hooks(exact_out), SWAP)
        .swap("swap_with_price_impact", &v1, by_impact, SWAP)
        .swap("swap_with_price_impact2", &v2, with_hooks(by_impact), SWAP)
        .event("Swap", SWAPPED, Some(report))
        .event("Swap2Evt", SWAPPED_2, Some(report))
        .others(OTHERS)
}

fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    Some(ReportedAmounts {
        is_reversed: Some(!event.flag("swap_for_y")?),
        fees: fees(event),
        ..ReportedAmounts::of(event, "amount_in", "amount_out")?
    })
}

/// The first event gives the whole fee, which was always on the input. The trader pays the host's part of that directly.
fn fees(event: Record<'_>) -> Option<Fees> {
    let (protocol, on_input) =
        (event.sum("protocol_fee host_fee")?, event.flag("fees_on_input").unwrap_or(true));
    let lp = event.sum("mm_fee limit_order_fee").or_else(|| event.number("fee")?.checked_sub(protocol))?;
    let apart = event.number("host_fee").filter(|_| on_input).unwrap_or(0);
    Some(Fees { apart, ..Fees::new([lp, protocol, 0].map(Some), on_input) })
}

/// Which of the remaining accounts serve a transfer hook.
const HOOK_ACCOUNTS: Layout = fields! { remaining_accounts_info: list_of! { accounts_type: U8, length: U8 } };
const SWAPPED: Layout = fields! {
    lb_pair: Key, from: Key, start_bin_id: I32, end_bin_id: I32, amount_in: U64, amount_out: U64,
    swap_for_y: Bool, fee: U64, protocol_fee: U64, fee_bps: U128;
    host_fee: U64
};
const SWAPPED_2: Layout = fields! {
    lb_pair: Key, from: Key, start_bin_id: I32, end_bin_id: I32, swap_for_y: Bool, fee_bps: U128,
    amount_in: U64, amount_left: U64, amount_out: U64, mm_fee: U64, protocol_fee: U64, limit_order_fee: U64,
    host_fee: U64, fees_on_input: Bool, fees_on_token_x: Bool
};

const OTHERS: &str = "
    add_liquidity add_liquidity2 add_liquidity_by_strategy add_liquidity_by_strategy2
    add_liquidity_by_strategy_one_side add_liquidity_by_weight add_liquidity_by_weight2
    add_liquidity_one_side add_liquidity_one_side_precise add_liquidity_one_side_precise2 cancel_limit_order
    claim_fee claim_fee2 claim_reward claim_reward2 close_bin_array close_claim_fee_operator_account
    close_claim_protocol_fee_operator close_limit_order_if_empty close_operator_account close_position
    close_position2 close_position_if_empty close_preset_parameter close_preset_parameter2 close_token_badge
    create_claim_protocol_fee_operator create_operator_account decrease_position_length
    for_idl_type_generation_do_not_call fund_reward go_to_a_bin increase_oracle_length
    increase_position_length increase_position_length2 initialize_bin_array
    initialize_bin_array_bitmap_extension initialize_customizable_permissionless_lb_pair
    initialize_customizable_permissionless_lb_pair2 initialize_lb_pair initialize_lb_pair2
    initialize_permission_lb_pair initialize_position initialize_position2 initialize_position_by_operator
    initialize_position_pda initialize_preset_parameter initialize_preset_parameter2 initialize_reward
    initialize_token_badge migrate_bin_array migrate_position place_limit_order rebalance_liquidity
    remove_all_liquidity remove_liquidity remove_liquidity2 remove_liquidity_by_range
    remove_liquidity_by_range2 set_activation_point set_pair_status set_pair_status_permissionless
    set_permissionless_operation_bits set_pre_activation_duration set_pre_activation_swap_address
    toggle_pair_status update_base_fee_parameters update_dynamic_fee_parameters update_fee_parameters
    update_fees_and_reward2 update_fees_and_rewards update_position_operator update_reward_duration
    update_reward_funder withdraw_ineligible_reward withdraw_protocol_fee zap_protocol_fee";
