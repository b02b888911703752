//! Meteora's constant-product pools.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::Record;
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("cpamdpZCGKUy5JxQXB4dcpGPiikHawvSWAd6mEn1sGG");
const VERSION: &str = "3";

const SWAP: SwapKind = SwapKind::Pools(&[PoolAccounts {
    pool: "pool",
    user: "payer",
    flow: ["input_token_account", "token_a_vault", "token_b_vault", "output_token_account"],
    direction: Direction::EitherVault,
}]);

pub(super) fn spec() -> VenueSpec {
    let accounts =
        ["pool_authority pool input_token_account output_token_account token_a_vault token_b_vault
        token_a_mint token_b_mint payer token_a_program token_b_program referral_token_account event_authority
        program"];
    VenueSpec::anchor("meteora_damm_v2", "Meteora DAMM v2", VERSION, ID)
        .swap("swap", &accounts, fields! { amount_in: U64, minimum_amount_out: U64 }, SWAP)
        .swap("swap2", &accounts, fields! { amount_0: U64, amount_1: U64, swap_mode: U8 }, SWAP)
        .event("EvtSwap2", SWAPPED_2, Some(report_with_fees))
        .event("EvtSwap", SWAPPED, Some(early_report))
        .others(OTHERS)
}

fn report(event: Record<'_>, input: &str, output: &str) -> Option<ReportedAmounts> {
    Some(ReportedAmounts {
        is_reversed: event.flag("trade_direction"),
        ..ReportedAmounts::of(event, input, output)?
    })
}

/// A swap from A to B pays its fees in the output. The other way that depends on the pool, and this event does not say.
fn early_report(event: Record<'_>) -> Option<ReportedAmounts> {
    let report = report(event, "amount_in", "output_amount")?;
    let fees = Fees::of(event, ["lp_fee", "protocol_fee partner_fee referral_fee", ""], false);
    Some(ReportedAmounts { fees: Some(fees).filter(|_| report.is_reversed == Some(false)), ..report })
}

fn report_with_fees(event: Record<'_>) -> Option<ReportedAmounts> {
    let report = report(event, "included_transfer_fee_amount_in", "included_transfer_fee_amount_out")?;
    let input_fee = report.input.checked_sub(event.number("included_fee_input_amount")?);
    let output_fee = report.output.checked_sub(event.number("excluded_transfer_fee_amount_out")?);
    let on_input = event.number("excluded_fee_input_amount")? < event.number("included_fee_input_amount")?;
    let fees = Fees::of(event, ["claiming_fee compounding_fee", "protocol_fee referral_fee", ""], on_input);
    Some(ReportedAmounts { withheld: input_fee.zip(output_fee).map(Into::into), fees: Some(fees), ..report })
}

// The program nests the parameters and the result. Here they are flat.
const SWAPPED: Layout = fields! {
    pool: Key, trade_direction: U8, has_referral: Bool, amount_in: U64, minimum_amount_out: U64,
    output_amount: U64, next_sqrt_price: U128, lp_fee: U64, protocol_fee: U64, partner_fee: U64,
    referral_fee: U64, actual_amount_in: U64, current_timestamp: U64
};
const SWAPPED_2: Layout = fields! {
    pool: Key, trade_direction: U8, collect_fee_mode: U8, has_referral: Bool, amount_0: U64, amount_1: U64,
    swap_mode: U8, included_fee_input_amount: U64, excluded_fee_input_amount: U64, amount_left: U64,
    output_amount: U64, next_sqrt_price: U128, claiming_fee: U64, protocol_fee: U64, compounding_fee: U64,
    referral_fee: U64, included_transfer_fee_amount_in: U64, included_transfer_fee_amount_out: U64,
    excluded_transfer_fee_amount_out: U64, current_timestamp: U64;
    reserve_a_amount: U64, reserve_b_amount: U64
};

const OTHERS: &str = "
    add_liquidity claim_partner_fee claim_position_fee claim_protocol_fee claim_protocol_fee2 claim_reward
    close_config close_operator_account close_position close_token_badge create_config create_dynamic_config
    create_operator_account create_position create_token_badge dummy_ix fix_config_fee_params
    fix_pool_fee_params fix_pool_layout_version fund_reward initialize_customizable_pool initialize_pool
    initialize_pool_with_dynamic_config initialize_reward lock_inner_position lock_position
    permanent_lock_position refresh_vesting remove_all_liquidity remove_liquidity set_pool_status
    split_position split_position2 update_pool_fees update_reward_duration update_reward_funder
    withdraw_ineligible_reward zap_protocol_fee";
