//! PumpSwap, where Pump.fun's coins trade once their curve is complete.

use kb_sol_engine::Pubkey;

use crate::layout::Layout;
use crate::venues::events::ReportedAmounts;
use crate::venues::fees::Fees;
use crate::venues::record::{Record, ZERO_KEY};
use crate::venues::spec::VenueSpec;
use crate::venues::swap_kind::{Direction, PoolAccounts, SwapKind};

const ID: Pubkey = Pubkey::constant("pAMMBay6oceH9fJKBRHGP5D4bD4sWpmSwMn52FMfXEA");
const VERSION: &str = "3";

const BASE: &str = "pool_base_token_account";
const QUOTE: &str = "pool_quote_token_account";
const BUY: SwapKind = SwapKind::Pools(&[pool_accounts(
    "user",
    ["user_quote_token_account", QUOTE, BASE, "user_base_token_account"],
    Direction::Buy,
)]);
const SELL: SwapKind = SwapKind::Pools(&[pool_accounts(
    "user",
    ["user_base_token_account", BASE, QUOTE, "user_quote_token_account"],
    Direction::Sell,
)]);
/// What it buys is burnt, which is a movement to the mint.
const BOOST: SwapKind =
    SwapKind::Pools(&[pool_accounts("authority", ["boost_vault", QUOTE, BASE, "base_mint"], Direction::Buy)]);

const fn pool_accounts(user: &'static str, flow: [&'static str; 4], direction: Direction) -> PoolAccounts {
    PoolAccounts { pool: "pool", user, flow, direction }
}

pub(super) fn spec() -> VenueSpec {
    let head = "pool user global_config base_mint quote_mint user_base_token_account user_quote_token_account
        pool_base_token_account pool_quote_token_account protocol_fee_recipient
        protocol_fee_recipient_token_account base_token_program quote_token_program system_program
        associated_token_program event_authority program coin_creator_vault_ata coin_creator_vault_authority";
    let buy = [head, "global_volume_accumulator user_volume_accumulator fee_config fee_program"];
    let sell = [head, "fee_config fee_program"];
    let boost = ["pool authority global_config base_mint quote_mint pool_base_token_account
        pool_quote_token_account boost_vault_authority boost_vault base_token_program quote_token_program
        event_authority program"];
    let lean =
        ["pool user global_config base_mint quote_mint user_base_token_account user_quote_token_account
        pool_base_token_account pool_quote_token_account base_token_program quote_token_program system_program
        user_volume_accumulator fee_config buyback_fee_recipient event_authority program"];
    let hops = ["user user_in_token_account user_out_token_account global_config fee_config
        user_volume_accumulator buyback_fee_recipient token_program token_2022_program system_program
        event_authority program pump_program pump_global pump_fee_config pump_event_authority"];
    let sale = fields! { base_amount_in: U64, min_quote_amount_out: U64 };
    let exact_out = fields! { base_amount_out: U64, max_quote_amount_in: U64; track_volume: Bool };
    let exact_in = fields! { spendable_quote_in: U64, min_base_amount_out: U64; track_volume: Bool };
    VenueSpec::anchor("pump_swap", "PumpSwap", VERSION, ID)
        .swap("buy", &buy, exact_out, BUY)
        .swap("buy_exact_quote_in", &buy, exact_in, BUY)
        .swap("sell", &sell, sale, SELL)
        .swap("buy_v2", &lean, fields! { base_amount_out: U64, max_quote_amount_in: U64 }, BUY)
        .swap(
            "buy_exact_quote_in_v2",
            &lean,
            fields! { spendable_quote_in: U64, min_base_amount_out: U64 },
            BUY,
        )
        .swap("sell_v2", &lean, sale, SELL)
        .swap("multi_hop_swap", &hops, fields! { amount_in: U64, min_amount_out: U64 }, SwapKind::PoolHops)
        .swap(
            "boost_buy_and_burn",
            &boost,
            fields! { quote_amount_in: U64, min_base_amount_burned: U64 },
            BOOST,
        )
        .event("BuyEvent", BOUGHT, Some(bought))
        .event("SellEvent", SOLD, Some(sold))
        .event(
            "BoostBuyAndBurnEvent",
            BURNT,
            Some(|event| ReportedAmounts::of(event, "quote_amount_in_used", "base_amount_burned")),
        )
        .others(OTHERS)
}

/// An event that names no fee recipient is of a swap whose fees are paid into the vault.
fn bought(event: Record<'_>) -> Option<ReportedAmounts> {
    let report = ReportedAmounts::of(event, "quote_amount_in_with_lp_fee", "base_amount_out")?;
    let is_kept = event.key("protocol_fee_recipient") == Some(ZERO_KEY);
    let kept = if is_kept { event.sum("protocol_fee coin_creator_fee")? } else { 0 };
    // Which fees pass through the vault differs from one instruction to the next.
    let priced_input = report.input.checked_sub(event.number("lp_fee")?);
    let fees = Some(Fees { priced_input, ..fees(event, true) });
    Some(ReportedAmounts { input: report.input.checked_add(kept)?, fees, ..report })
}

fn sold(event: Record<'_>) -> Option<ReportedAmounts> {
    let report = ReportedAmounts::of(event, "base_amount_in", "user_quote_amount_out")?;
    Some(ReportedAmounts { fees: Some(fees(event, false)), ..report })
}

/// All are in the quote. Cashback is the creator's fee, kept for the trader to claim.
fn fees(event: Record<'_>, is_buy: bool) -> Fees {
    let fees = Fees::of(event, ["lp_fee", "protocol_fee", "coin_creator_fee cashback"], is_buy);
    Fees { creator: fees.creator.or(Some(0)), ..fees }
}

const BOUGHT: Layout = fields! {
    timestamp: I64, base_amount_out: U64, max_quote_amount_in: U64, user_base_token_reserves: U64,
    user_quote_token_reserves: U64, pool_base_token_reserves: U64, pool_quote_token_reserves: U64,
    quote_amount_in: U64, lp_fee_basis_points: U64, lp_fee: U64, protocol_fee_basis_points: U64,
    protocol_fee: U64, quote_amount_in_with_lp_fee: U64, user_quote_amount_in: U64;
    pool: Key, user: Key, user_base_token_account: Key, user_quote_token_account: Key,
    protocol_fee_recipient: Key, protocol_fee_recipient_token_account: Key, coin_creator: Key,
    coin_creator_fee_basis_points: U64, coin_creator_fee: U64, track_volume: Bool,
    total_unclaimed_tokens: U64, total_claimed_tokens: U64, current_sol_volume: U64,
    last_update_timestamp: I64, min_base_amount_out: U64, ix_name: Text(4), cashback_fee_basis_points: U64,
    cashback: U64, buyback_fee_basis_points: U64, buyback_fee: U64, virtual_quote_reserves: I128,
    can_boost: Bool, base_supply: U64, holder_rewards_bps: U64, holder_rewards: U64,
    creator_fee_unclaimed: U64, quote_transfer_fee: U64
};
const SOLD: Layout = fields! {
    timestamp: I64, base_amount_in: U64, min_quote_amount_out: U64, user_base_token_reserves: U64,
    user_quote_token_reserves: U64, pool_base_token_reserves: U64, pool_quote_token_reserves: U64,
    quote_amount_out: U64, lp_fee_basis_points: U64, lp_fee: U64, protocol_fee_basis_points: U64,
    protocol_fee: U64, quote_amount_out_without_lp_fee: U64, user_quote_amount_out: U64;
    pool: Key, user: Key, user_base_token_account: Key, user_quote_token_account: Key,
    protocol_fee_recipient: Key, protocol_fee_recipient_token_account: Key, coin_creator: Key,
    coin_creator_fee_basis_points: U64, coin_creator_fee: U64, cashback_fee_basis_points: U64, cashback: U64,
    buyback_fee_basis_points: U64, buyback_fee: U64, virtual_quote_reserves: I128, can_boost: Bool,
    base_supply: U64, holder_rewards_bps: U64, holder_rewards: U64,
    creator_fee_unclaimed: U64, quote_transfer_fee: U64
};
const BURNT: Layout = fields! {
    timestamp: I64, mint: Key, bonding_curve: Key, pool: Key, authority: Key, quote_amount_in_requested: U64,
    quote_amount_in_used: U64, base_amount_burned: U64;
    virtual_quote_reserves: I128, real_quote_reserves_after: U64, base_reserves_after: U64,
    boost_vault_remaining: U64
};

const OTHERS: &str = "
    admin_cto_pool admin_set_coin_creator admin_set_coin_creator_fee_editable admin_update_token_incentives
    claim_cashback claim_token_incentives close_user_volume_accumulator collect_coin_creator_fee
    create_config create_pool deposit disable extend_account init_boost init_user_volume_accumulator
    migrate_pool_coin_creator set_boost_authority set_coin_creator set_coin_creator_fee_bps
    set_reserved_fee_recipients sweep_creator_fee sweep_protocol_fee sync_user_volume_accumulator
    toggle_boost toggle_cashback_enabled toggle_mayhem_mode transfer_creator_fees_to_pump
    transfer_creator_fees_to_pump_v2 update_admin update_buyback_config update_creator_fee_config
    update_fee_config withdraw";
