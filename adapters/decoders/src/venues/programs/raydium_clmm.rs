//! Raydium's concentrated-liquidity pools.

use kb_sol_engine::Pubkey;

use super::raydium_cpmm::SWAP;
use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::{Fees, concentrated_fee};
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
    if !event.flag("zero_for_one")? {
        sides.reverse();
    }
    let [[input, input_fee], [output, output_fee]] = sides.map(|side| side.map(|name| event.number(name)));
    let output = output?.checked_add(output_fee?)?;
    Some(ReportedAmounts {
        input: input?.checked_add(input_fee?)?,
        output,
        withheld: Some([input_fee?, output_fee?]),
        is_reversed: None,
        fees: fees(event, [input?, output]),
    })
}

/// Early events give no fee, and later ones may give 0 for both tokens.
fn fees(event: Record<'_>, amounts: [u64; 2]) -> Option<Fees> {
    let sells_first = event.flag("zero_for_one")?;
    let (fee, on_input) = match ["trade_fee_0", "trade_fee_1"].map(|name| event.number(name)) {
        [Some(fee @ 1..), Some(0)] => (fee, sells_first),
        [Some(0), Some(fee @ 1..)] => (fee, !sells_first),
        _ => {
            let root = event.float("sqrt_price_x64")? / 2_f64.powi(64);
            let root = if sells_first { root } else { root.recip() };
            (concentrated_fee(amounts, root, event.float("liquidity")?)?, true)
        }
    };
    Some(Fees::new([Some(fee), None, Some(0)], on_input))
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
