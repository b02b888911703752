//! Pump.fun's bonding curves.

use kb_sol_engine::Pubkey;

use crate::layout::{Layout, Type};
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{CurveAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("6EF8rrecthR5Dkzon8Nwu78hRvfCKubJ14M5uBEwF6P");
const VERSION: &str = "3";

pub(super) fn spec() -> VenueSpec {
    let head = "global fee_recipient mint bonding_curve associated_bonding_curve associated_user user
        system_program";
    let buy = [
        head,
        "token_program creator_vault event_authority program global_volume_accumulator
        user_volume_accumulator fee_config fee_program",
    ];
    let sell = [head, "creator_vault token_program event_authority program fee_config fee_program"];
    let coin = ["mint", "associated_bonding_curve", "associated_user"];
    let v1 = |is_buy| SwapKind::Curve(CurveAccounts { is_buy, keeps_fees: false, coin, quote: None });

    let head = "global base_mint quote_mint base_token_program quote_token_program associated_token_program
        fee_recipient associated_quote_fee_recipient buyback_fee_recipient
        associated_quote_buyback_fee_recipient bonding_curve associated_base_bonding_curve
        associated_quote_bonding_curve user associated_base_user associated_quote_user creator_vault
        associated_creator_vault sharing_config";
    let tail = "user_volume_accumulator associated_user_volume_accumulator fee_config fee_program
        system_program event_authority program";
    let buy_v2 = [head, "global_volume_accumulator", tail];
    let coin = ["base_mint", "associated_base_bonding_curve", "associated_base_user"];
    let quote = Some(["quote_mint", "associated_quote_bonding_curve", "associated_quote_user"]);
    let v2 = |is_buy| SwapKind::Curve(CurveAccounts { is_buy, keeps_fees: false, coin, quote });

    let lean = ["global base_mint quote_mint base_token_program quote_token_program bonding_curve
        associated_base_bonding_curve associated_quote_bonding_curve user associated_base_user
        associated_quote_user user_volume_accumulator fee_config buyback_fee_recipient system_program
        event_authority program"];
    let v3 = |is_buy| SwapKind::Curve(CurveAccounts { is_buy, keeps_fees: true, coin, quote });
    let hops = ["global fee_config pump_amm_global_config user source_authority source destination
        buyback_fee_recipient token_program token_2022_program system_program event_authority program"];

    let exact_out = fields! { amount: U64, max_sol_cost: U64; track_volume: Bool, partial_fill: Bool };
    let exact_sol =
        fields! { spendable_sol_in: U64, min_tokens_out: U64; track_volume: Bool, partial_fill: Bool };
    let exact_quote = fields! { spendable_quote_in: U64, min_tokens_out: U64; partial_fill: Bool };
    let exact_coins = fields! { amount: U64, max_sol_cost: U64; partial_fill: Bool };
    let sale = fields! { amount: U64, min_sol_output: U64 };
    VenueSpec::anchor("pump_fun", "Pump.fun", VERSION, ID)
        .swap("buy", &buy, exact_out, v1(true))
        .swap("buy_exact_sol_in", &buy, exact_sol, v1(true))
        .swap("sell", &sell, sale, v1(false))
        .swap("buy_v2", &buy_v2, exact_coins, v2(true))
        .swap("buy_exact_quote_in_v2", &buy_v2, exact_quote, v2(true))
        .swap("sell_v2", &[head, tail], sale, v2(false))
        .swap("buy_v3", &lean, exact_coins, v3(true))
        .swap("buy_exact_quote_in_v3", &lean, exact_quote, v3(true))
        .swap("sell_v3", &lean, sale, v3(false))
        .swap("multi_hop_curve_swap", &hops, fields! { amount_in: U64 }, SwapKind::CurveHops)
        .event("TradeEvent", TRADE, None)
        .event("PostCompleteBuyEvent", PAST_THE_END, None)
        .others(OTHERS)
}

const SHAREHOLDERS: Type = list_of! { address: Key, share_bps: U16 };
const TRADE: Layout = fields! {
    mint: Key, sol_amount: U64, token_amount: U64, is_buy: Bool, user: Key, timestamp: I64;
    virtual_sol_reserves: U64, virtual_token_reserves: U64, real_sol_reserves: U64, real_token_reserves: U64,
    fee_recipient: Key, fee_basis_points: U64, fee: U64, creator: Key, creator_fee_basis_points: U64,
    creator_fee: U64, track_volume: Bool, total_unclaimed_tokens: U64, total_claimed_tokens: U64,
    current_sol_volume: U64, last_update_timestamp: I64, ix_name: Text(4), mayhem_mode: Bool,
    cashback_fee_basis_points: U64, cashback: U64, buyback_fee_basis_points: U64, buyback_fee: U64,
    shareholders: SHAREHOLDERS, quote_mint: Key, quote_amount: U64, virtual_quote_reserves: U64,
    real_quote_reserves: U64, holder_rewards_bps: U64, holder_rewards: U64, creator_fee_unclaimed: U64,
    quote_transfer_fee: U64
};
const PAST_THE_END: Layout = fields! {
    user: Key, mint: Key, bonding_curve: Key, quote_mint: Key, timestamp: I64, base_out: U64, quote_in: U64,
    fee_basis_points: U64, fee: U64, creator_fee_basis_points: U64, creator_fee: U64;
    buyback_fee: U64, pool_base_reserves_before: U64, pool_quote_reserves_before: U64,
    pool_base_reserves_after: U64, pool_quote_reserves_after: U64
};

const OTHERS: &str = "
    add_quote_control_mint add_quote_mint admin_cto admin_set_creator admin_set_idl_authority
    admin_update_token_incentives claim_cashback claim_cashback_v2 claim_token_incentives
    close_user_volume_accumulator collect_creator_fee collect_creator_fee_v2 create create_v2
    distribute_creator_fees distribute_creator_fees_v2 distribute_fee_to_holders extend_account
    get_minimum_distributable_fee init_user_volume_accumulator initialize initialize_quote_control migrate
    migrate_bonding_curve_creator migrate_v2 remove_quote_control_mint remove_quote_mint set_creator
    set_max_curve_depth set_mayhem_virtual_params set_metaplex_creator set_params set_quote_control_admin
    set_quote_control_mint_reserves set_quote_control_reserves_admin set_reserved_fee_recipients
    set_virtual_quote_reserves sweep_creator_fee sweep_protocol_fee sync_user_volume_accumulator
    toggle_cashback_enabled toggle_create_v2 toggle_mayhem_mode update_buyback_config
    update_creator_fee_config update_global_authority update_holder_reward_config withdraw";
