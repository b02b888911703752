//! Raydium's concentrated-liquidity pools.

use kb_sol_engine::Pubkey;

use super::raydium_cpmm::SWAP;
use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::SwapKind;

const ID: Pubkey = Pubkey::constant("CAMMCzo5YL8w4VFF8KVHrK22GGUsp5VTaW7grrKgrWqK");
const VERSION: &str = "3";

pub(super) fn spec() -> VenueSpec {
    fork(VenueSpec::anchor("raydium_clmm", "Raydium CLMM", VERSION, ID))
}

/// Gives `venue` this program's instructions.
pub(super) fn fork(venue: VenueSpec) -> VenueSpec {
    let head = "payer amm_config pool_state input_token_account output_token_account input_vault output_vault
        observation_state token_program";
    let v2 = [head, "token_program_2022 memo_program input_vault_mint output_vault_mint"];
    let router = ["payer input_token_account input_token_mint token_program token_program_2022 memo_program"];
    let args =
        fields! { amount: U64, other_amount_threshold: U64, sqrt_price_limit_x64: U128, is_base_input: Bool };
    let router_args = fields! { amount_in: U64, amount_out_minimum: U64 };
    venue
        .swap("swap", &[head, "tick_array"], args, SWAP)
        .swap("swap_v2", &v2, args, SWAP)
        .swap("swap_router_base_in", &router, router_args, SwapKind::ListedPools)
        .event("SwapEvent", SWAPPED, Some(report))
        .others(OTHERS)
}

/// Both amounts are given without their transfer fees.
fn report(event: Record<'_>) -> Option<ReportedAmounts> {
    let mut sides = [["amount_0", "transfer_fee_0"], ["amount_1", "transfer_fee_1"]];
    let mut fees = ["trade_fee_0", "trade_fee_1"];
    if !event.flag("zero_for_one")? {
        sides.reverse();
        fees.reverse();
    }
    let fees = match fees.map(|name| event.number(name)) {
        [Some(fee), Some(0)] => Some((fee, true)),
        [Some(0), Some(fee)] => Some((fee, false)),
        _ => None,
    };
    let [[input, input_fee], [output, output_fee]] = sides.map(|side| side.map(|name| event.number(name)));
    Some(ReportedAmounts {
        input: input?.checked_add(input_fee?)?,
        output: output?.checked_add(output_fee?)?,
        withheld: Some([input_fee?, output_fee?]),
        is_reversed: None,
        fees: fees.map(|(fee, on_input)| Fees::new([Some(fee), None, Some(0)], on_input)),
    })
}

const SWAPPED: Layout = fields! {
    pool_state: Key, sender: Key, token_account_0: Key, token_account_1: Key, amount_0: U64,
    transfer_fee_0: U64, amount_1: U64, transfer_fee_1: U64, zero_for_one: Bool, sqrt_price_x64: U128,
    liquidity: U128, tick: I32;
    trade_fee_0: U64, trade_fee_1: U64
};

const OTHERS: &str = "
    close_limit_order close_position close_protocol_position collect_fund_fee collect_protocol_fee
    collect_remaining_rewards create_amm_config create_customizable_pool create_dynamic_fee_config
    create_operation_account create_pool create_support_mint_associated decrease_limit_order
    decrease_liquidity decrease_liquidity_v2 increase_limit_order increase_liquidity increase_liquidity_v2
    initialize_reward open_limit_order open_position open_position_v2 open_position_with_token22_nft
    set_reward_params settle_limit_order transfer_reward_owner update_amm_config update_dynamic_fee_config
    update_operation_account update_pool_status update_reward_infos";
